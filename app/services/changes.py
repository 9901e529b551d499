"""What got worse, and what got better."""

from collections.abc import Sequence

from ...models.hypotheses.standing import Standing
from ...models.rate_changes import RateChange
from ...models.text.json_object import Json
from ...projections import hypothesis_store
from ...projections.queries import standings
from ...projections.queries.detection import Detection
from ...projections.queries.rate_changes import rate_changes, with_labels
from ..wiring import Snapshot
from .hypotheses.descriptions import change_json

MOST_LISTED = 200


def changes(snapshot: Snapshot, agent: str | None = None, since: int | None = None) -> list[Json]:
    """With an agent, in its own calls and its own hypotheses. `since` leaves out those noticed earlier."""
    search = Detection(*snapshot, exact=True)
    own = [each for each in hypothesis_store.hypotheses(*snapshot) if agent in (None, each.terms.agent)]
    found = rate_changes(search, standings.standings(*snapshot, own, search), agent)
    recent = [each for each in found if each.change.noticed_at >= (since or 0)]
    return [described(with_labels(*snapshot, each, agent)) for each in recent[:MOST_LISTED]]


def still_worse(snapshot: Snapshot, found: Sequence[Standing], agent: str | None = None) -> list[RateChange]:
    changed = rate_changes(Detection(*snapshot), found, agent)
    return [
        with_labels(*snapshot, each, agent) for each in changed if each.change.ongoing and each.change.rises
    ]


def described(found: RateChange) -> Json:
    labels = [each._asdict() for each in found.moved]
    return {
        "id": found.id,
        "tool": found.tool,
        "hypothesis": found.hypothesis,
        **change_json(found.change),
        "firstSession": {"agent": found.change.first.agent, "session": found.change.first.session},
        "label": labels[0] if len(labels) == 1 else None,
        "movedLabels": labels,
        "summary": found.in_words,
    }
