"""A reading as records for other programs: one line for each span."""
