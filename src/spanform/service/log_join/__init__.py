"""Content that arrives as log records, held until its span comes."""
