"""`probanda hook`: a few milliseconds inside the harness, and a background process for the rest.

`entry` and what it imports run on every tool call. They keep to `os`, `json` and plain values, as pathlib,
dataclasses or pydantic would each cost more than all of the work.
"""
