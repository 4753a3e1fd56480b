"""The reading that all dialects share. It goes by shape alone: no provider or framework label selects a parser."""
