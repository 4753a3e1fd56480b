"""Token counts from raw provider responses, and what they cost."""
