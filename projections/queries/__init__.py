"""Reads of the projections."""
