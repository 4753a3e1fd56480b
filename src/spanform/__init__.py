"""spanform: one normalized form for the spans of every LLM instrumentation."""
