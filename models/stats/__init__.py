"""Rates and differences, with intervals that hold at every look."""
