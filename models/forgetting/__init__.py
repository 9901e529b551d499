"""Erasing data: what to remove, and how it is known again without its names."""
