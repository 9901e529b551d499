"""The changes in all tools' and hypotheses' rates, and the labels that moved with them."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from ...models.hypotheses.standing import Standing
from ...models.rate_changes import RateChange, worst_first
from ...models.stats.moved_labels import moved_labels
from .detection import Detection
from .series import Series

_SESSIONS_BEFORE = 200
_FEWEST_SESSIONS_SINCE = 30


def rate_changes(
    detection: Detection, found: Sequence[Standing], agent: str | None = None
) -> list[RateChange]:
    """Of the tools, as all agents or one used them, and of those hypotheses that still collect."""
    of_tools = [RateChange(tool, each) for tool, own in detection.of_tools(agent).items() for each in own]
    of_hypotheses = [
        RateChange(standing, each)
        for standing in found
        if standing.revision.until is None
        for each in standing.totals.changes
    ]
    return worst_first([*of_tools, *of_hypotheses])


def with_labels(
    connection: Connection, generation: int, found: RateChange, agent: str | None = None
) -> RateChange:
    """It looks near the change, as a label may have moved on again since."""
    subject, change = found.subject, found.change
    series = (
        Series.of_tool(generation, subject, agent)
        if isinstance(subject, str)
        else Series.of_revision(generation, subject.revision.key)
    )
    before = min(change.before.sessions, _SESSIONS_BEFORE)
    since = min(change.since.sessions, max(_FEWEST_SESSIONS_SINCE, 2 * change.noticed_after))
    return replace(found, moved=moved_labels(*series.around(connection, change.first, before, since)))
