"""Raises a notice for a session that has just broken a kept check.

It happens when the session asks for its notices, so neither an import nor a replay can raise one.
"""

from collections.abc import Iterator, Sequence

import orjson

from ....models.decisions import NoticeRaised
from ....models.hypotheses.hypothesis import Hypothesis
from ....models.hypotheses.kept_checks import broken_notice, broken_notice_id, is_kept, keywords_of
from ....models.sessions import PAUSE_MS
from ....projections import hypothesis_store, notices
from ....projections.queries import facts
from ...wiring import Probanda, Snapshot


def _kept(app: Probanda, snapshot: Snapshot, agent: str) -> list[Hypothesis]:
    live = app.config.live
    if not (live.enabled and live.notices and live.notify_on_broken):
        return []
    return [each for each in hypothesis_store.hypotheses(*snapshot) if is_kept(each, agent)]


def keywords(app: Probanda, agent: str) -> list[list[str]]:
    with app.reading() as snapshot:
        found = {tuple(words) for each in _kept(app, snapshot, agent) for words in keywords_of(each)}
    return sorted(map(list, found))


def raise_notices(app: Probanda, agent: str, sessions: Sequence[str]) -> None:
    if not sessions:
        return
    with app.reading() as snapshot:
        due = [
            notice
            for hypothesis in _kept(app, snapshot, agent)
            for notice in _due(snapshot, hypothesis, agent, sessions, app.now())
        ]
    if due:
        app.pipeline.decide(due)


def _due(
    snapshot: Snapshot, hypothesis: Hypothesis, agent: str, sessions: Sequence[str], now: int
) -> Iterator[NoticeRaised]:
    ids = {session: broken_notice_id(hypothesis, agent, session) for session in sessions}
    told = notices.raised(*snapshot, list(ids.values()))
    untold = {session for session in sessions if ids[session] not in told}
    since = max(hypothesis.current.created_at, now - PAUSE_MS)
    rows = facts.violations_since(*snapshot, hypothesis.current.key, since, agent, untold) if untold else []
    events = facts.events(*snapshot, [(agent, row.event) for row in rows])
    for row in rows:
        event = events.get((agent, row.event))
        if row.session in untold and event and event.labels.get("source") != "transcript":
            untold.remove(row.session)
            yield broken_notice(hypothesis, agent, row.session, orjson.loads(row.detail)["summary"], now)
