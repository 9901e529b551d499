"""Plugins for harnesses, shipped as data."""
