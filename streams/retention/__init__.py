"""Drops the detail past the horizon, and reads it back from the log where a result needs it."""
