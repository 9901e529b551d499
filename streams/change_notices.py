"""One notice for each rate that has changed, and for each finding or verdict that has reversed."""

from ..models.decisions import NoticeRaised
from ..models.hypotheses.notices import FINDING, confirmed_reversed_notice, notice_id, reversed_notice
from ..models.hypotheses.standing import Standing
from ..models.rate_changes import CHANGE, RateChange
from ..projections import hypothesis_store, notices
from ..projections.db import checkpoints, generations
from ..projections.queries import detection, standings
from ..projections.queries.rate_changes import rate_changes, with_labels
from .builder import Backend


def due_change_notices(backend: Backend, now: int) -> list[NoticeRaised]:
    """It also stores how far it has searched, which keeps the next search, and every reading, short."""
    with backend.database.read() as connection:
        generation = generations.live(connection).number
        snapshot = connection, generation
        search = detection.Detection(*snapshot)
        collecting = [each for each in hypothesis_store.hypotheses(*snapshot) if each.current.until is None]
        found = [
            each for each in standings.standings(*snapshot, collecting, search) if not each.totals.catching_up
        ]
        ongoing = [each for each in rate_changes(search, found) if each.change.ongoing]
        told = notices.ids_of_kind(*snapshot, CHANGE) if ongoing else set[str]()
        untold = [with_labels(*snapshot, each) for each in ongoing if not each.is_among(told)]
        due = _reversals(search, found, now)
        points = checkpoints.read_all(*snapshot)
    if search.searched:
        with backend.database.write() as connection:
            if generations.live(connection).number == generation:
                detection.store(connection, generation, search.searched)
    return due + [each.notice(now) for each in _settled(backend, points, untold)]


def _settled(
    backend: Backend, points: dict[int, checkpoints.Checkpoint], changes: list[RateChange]
) -> list[RateChange]:
    """Those that no partition's backlog can undo: one that runs ahead shows only its own agents' sessions."""
    ends = backend.events.ends() if changes else {}
    behind = [
        points[part].high_at for part, end in ends.items() if part in points and points[part].position < end
    ]
    return [each for each in changes if all(each.change.noticed_at <= high_at for high_at in behind)]


def _reversals(search: detection.Detection, found: list[Standing], now: int) -> list[NoticeRaised]:
    snapshot = search.connection, search.generation
    findings = {notice_id(FINDING, each.revision): each for each in found if each.status == "finding"}
    first = notices.texts_of(*snapshot, list(findings))
    possible = [
        *(reversed_notice(each, first[key], now) for key, each in findings.items() if key in first),
        *(confirmed_reversed_notice(each, now) for each in found),
    ]
    due = [notice for notice in possible if notice]
    told = notices.raised(*snapshot, [notice.id for notice in due])
    return [notice for notice in due if notice.id not in told]
