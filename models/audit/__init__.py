"""Reads the rules out of instruction files, and derives the checks that tool calls can judge."""
