"""Reading what spanform itself wrote, in any convention."""
