"""What the server serves. A new group of routes is one line here."""

from fastapi import APIRouter

from . import agents, events, figures, hypotheses

ROUTERS: list[APIRouter] = [
    events.router,
    hypotheses.router,
    figures.router,
    agents.router,
]
