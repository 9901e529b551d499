"""The log, and what carries it into the projections."""
