"""The roles that a call can have."""

from typing import Literal

Role = Literal["read", "search", "probing", "mutating", "planning", "ask", "delegate", "neutral", "unknown"]
ToolRole = Role | Literal["shell"]
