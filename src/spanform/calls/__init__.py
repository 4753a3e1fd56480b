"""The model calls in trace files, each once, with its cost and on whose account."""
