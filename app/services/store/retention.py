"""What readers are told of expired detail."""

from ....models.text.json_object import Json
from ....models.text.times import format_time
from ....projections.horizon import expired_before
from ...wiring import Probanda, Snapshot

KEY = "detailExpiredBefore"
DETAIL_VIEWS = ("tool_calls", "claims", "evidence", "failures", "collisions", "usage")


def stamp(snapshot: Snapshot) -> Json:
    before = expired_before(*snapshot)
    return {KEY: None if before is None else format_time(before)}


def note(snapshot: Snapshot) -> str | None:
    return in_words(stamp(snapshot)[KEY])


def notes(app: Probanda) -> list[str]:
    with app.reading(partial=True) as snapshot:
        return [*filter(None, [note(snapshot)])]


def headers(snapshot: Snapshot) -> dict[str, str]:
    """For a reply that is a list, and so has no room for the key."""
    return {"Probanda-Detail-Expired-Before": before} if (before := stamp(snapshot)[KEY]) else {}


def in_words(before: str | None) -> str | None:
    return before and (
        f"Calls and evidence from before {before[:10]} have expired, and are not listed or searched. "
        "Totals and rates still count them."
    )
