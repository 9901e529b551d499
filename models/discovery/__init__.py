"""Finds recurring trouble in past calls, and the fixes that worked."""
