"""Model calls added up by any dimensions."""
