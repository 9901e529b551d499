"""Readers that turn a harness's files into events."""
