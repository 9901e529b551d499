"""What runs inside the harness, on every tool call.

These modules keep to `os`, `json` and plain values, as pathlib, dataclasses or pydantic would each cost more
than all of the work.
"""
