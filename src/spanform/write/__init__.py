"""From a GenAiSpan to the attributes of a convention, or to a record. Each writer is a pure function."""
