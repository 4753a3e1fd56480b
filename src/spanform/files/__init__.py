"""The forms in which people hold traces."""
