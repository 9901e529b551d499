"""Use cases and their fronts."""
