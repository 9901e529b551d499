"""Erasing data from the results, the log and the disk."""
