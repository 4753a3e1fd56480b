"""The OTLP receivers. Each admits a request before reading it, and maps the outcome to its own wire."""
