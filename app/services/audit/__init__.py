"""Judges the rules of a repository's instruction files against its sessions."""
