"""Where each instrumentation library puts things on a span. A new one is one file, and its lines in `precedence.py`."""
