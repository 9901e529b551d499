"""Connecting a harness."""
