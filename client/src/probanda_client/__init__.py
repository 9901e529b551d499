"""Probanda's Python client, without the server. The build adds the modules that it imports."""

from .app.client import AsyncClient, Call, Client, Session

__all__ = ["AsyncClient", "Call", "Client", "Session"]
