"""The Python client. It is light to import, and never raises into the agent. See docs/events.md."""

from .calls import Call
from .clients import AsyncClient, Client
from .session import Session

__all__ = ["AsyncClient", "Call", "Client", "Session"]
