"""Pure functions of the normalized result. None of them knows a provider format."""
