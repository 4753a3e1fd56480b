"""The backends' own attributes: one pure function for each, from `Material` to `Changes`."""
