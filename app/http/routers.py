"""What the server serves. A new group of routes is one line here."""

from fastapi import APIRouter

from ..dashboard import routes as dashboard
from .routes import agents, collisions, discoveries, events, figures, hypotheses, metrics, otlp, trials

ROUTERS: list[APIRouter] = [
    events.router,
    otlp.router,
    hypotheses.router,
    discoveries.router,
    figures.router,
    collisions.router,
    metrics.router,
    agents.router,
    trials.router,
    dashboard.router,
]
