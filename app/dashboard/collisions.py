"""The files and keys on which sessions collided."""

from ...models.text.json_object import Json
from ...models.text.times import DAY
from ...projections.queries import browsing
from ...projections.queries import collisions as queries
from ..services.collisions import window_of
from .periods import asked_period
from .view import Viewing

DAYS = 30
MOST_EDITS = 10_000  # They are matched as the page is read.


def collisions(view: Viewing) -> Json:
    """Days count back from the newest event, so that imported history is not an empty page."""
    filters, size = view.filters, browsing.PAGE_ROWS
    agents = browsing.agents(*view.snapshot, view.agent)
    latest, days = max((each.last_at for each in agents), default=view.now), filters.days or DAYS
    until = asked_period(view).until
    latest = min(latest, until)
    window = window_of(filters.window)
    since = max(latest - days * DAY, queries.time_of_edit(*view.snapshot, until, MOST_EDITS) or 0)
    asked = queries.Asked(window, since, view.agent, view.bound, filters.concurrent, until)
    rows = queries.by_target(*view.snapshot, asked, (filters.page - 1) * size, size)
    pages = -(-rows[0].targets // size) if rows else filters.page
    return {
        "listed": {"rows": rows, "number": filters.page, "pages": pages},
        "window": window,
        "days": days,
        "cut_at": since if since > max(0, latest - days * DAY) else None,
        "latest": latest,
        "any_events": bool(agents),
    }
