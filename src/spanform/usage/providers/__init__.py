"""One reader for each provider: how its responses are recognised, and how it counts."""
