"""Keeps `probanda.app.client` working with the small client alone. The full package's folder shadows it."""

from probanda_client import AsyncClient, Call, Client, Session

__all__ = ["AsyncClient", "Call", "Client", "Session"]
