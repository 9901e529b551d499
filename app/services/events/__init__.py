"""Getting events into the log."""
