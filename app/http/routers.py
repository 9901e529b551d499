"""What the server serves. A new group of routes is one line here."""

from fastapi import APIRouter

from . import events

ROUTERS: list[APIRouter] = [
    events.router,
]
