"""Worker processes, which own the CPU. What they import is kept small: no gRPC, no HTTP, no configuration."""
