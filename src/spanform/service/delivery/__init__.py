"""Getting batches to exporters: retrying, splitting, queueing, and deciding what the sender is told."""
