"""A rate over time, around its rule, and by agent and label, all from one read of its sessions."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import orjson

from ...models.hypotheses.hypothesis import Hypothesis, Revision
from ...models.limits import MAX_LABELS
from ...models.stats.comparison import NO_VALUE
from ...models.stats.rates import Shares, rate_of
from ...models.text.json_object import Json
from ...models.text.times import DAY, HOUR
from ...projections.queries import browsing
from .periods import FIRST_REAL_TIME, last_days
from .view import Viewing

MOST_SESSIONS = 5000
MOST_OF_ONE_AGENT = 1000  # These need not be split among agents.
_MOST_PERIODS, _SESSIONS_A_PERIOD, _GROUPS = 20, 20, 10
_PERIODS = {
    "hour": HOUR,
    "3 hours": 3 * HOUR,
    "6 hours": 6 * HOUR,
    "12 hours": 12 * HOUR,
    "day": DAY,
    "2 days": 2 * DAY,
    "4 days": 4 * DAY,
    "week": 7 * DAY,
    "2 weeks": 14 * DAY,
    "4 weeks": 28 * DAY,
    "13 weeks": 91 * DAY,
    "26 weeks": 182 * DAY,
    "52 weeks": 364 * DAY,
}
_MONDAY = 4 * DAY  # The first of 1970, so that weeks start on one.


class _Session(NamedTuple):
    agent: str
    started_at: int
    share: int
    trials: int
    hits: int
    labels: str | None


def trends(view: Viewing, hypothesis: Hypothesis, revision: Revision) -> Json:
    since = last_days(view, revision.terms.agent or view.agent).since
    agent = None if revision.terms.agent else view.agent
    most = MOST_OF_ONE_AGENT if revision.terms.agent or agent else MOST_SESSIONS
    rows = browsing.sampled_sessions(*view.snapshot, revision.key, agent, since, most + 1)
    sessions, bound = [*map(_Session._make, rows[:most])], revision.terms.bound
    written = sorted({rule.written_at for rule in hypothesis.rules if rule.written_at})
    dated = [each for each in sessions if each.started_at >= FIRST_REAL_TIME]
    splits = {"agent": _by_agent(sessions), **_by_label(sessions)}
    return {
        "revision": revision.number,
        "since": since,
        "sessions": len(sessions),
        "sampled": len(rows) > most,
        "undated": len(sessions) - len(dated),
        **(_over_time(dated, bound, written) if dated else {"period": None, "chart": None}),
        "around": _around(sessions, bound, written[-1]) if written and sessions else None,
        "splits": [
            _split(by, groups, bound, view.filters.all_groups)
            for by, groups in splits.items()
            if len(groups) > 1
        ],
    }


def _rate(sessions: Iterable[_Session], bound: float) -> Json:
    shares = Shares()
    for _, _, share, trials, hits, _ in sessions:
        shares.histogram[share] = shares.histogram.get(share, 0) + 1
        shares.trials += trials
        shares.hits += hits
    return rate_of(shares, bound).model_dump()


def _over_time(sessions: list[_Session], bound: float, written: list[int]) -> Json:
    starts = [each.started_at for each in sessions]
    wanted = min(_MOST_PERIODS, max(4, len(sessions) // _SESSIONS_A_PERIOD))
    hours = {at - at % HOUR for at in starts}
    few_enough = (
        name for name, length in _PERIODS.items() if len({(at - _MONDAY) // length for at in hours}) <= wanted
    )
    period = next(few_enough, "52 weeks")
    length = _PERIODS[period]
    periods: defaultdict[int, list[_Session]] = defaultdict(list)
    for at, each in zip(starts, sessions, strict=True):
        periods[at - (at - _MONDAY) % length].append(each)
    points = [{"at": at, **_rate(periods[at], bound)} for at in sorted(periods)]
    chart = {"kind": "rate", "points": points, "length": length, "bound": bound, "rules": written}
    return {"period": period, "chart": chart}


def _around(sessions: list[_Session], bound: float, moment: int) -> list[Json]:
    """An agent reads its rules when a session starts, so a session belongs wholly to one side."""
    return [
        {"group": name, "rate": _rate((s for s in sessions if (s.started_at >= moment) == since), bound)}
        for name, since in (("Before the rule", False), ("Since the rule", True))
    ]


def _by_agent(sessions: list[_Session]) -> dict[str, list[_Session]]:
    groups: defaultdict[str, list[_Session]] = defaultdict(list)
    for each in sessions:
        groups[each.agent].append(each)
    return groups


def _by_label(sessions: list[_Session]) -> dict[str, dict[str, list[_Session]]]:
    """Keyed as `probanda compare --by` spells it. A session has the labels of its first call."""
    alike: defaultdict[str | None, list[_Session]] = defaultdict(list)
    for each in sessions:
        alike[each.labels].append(each)
    parsed: list[tuple[dict[str, str], list[_Session]]] = [
        (orjson.loads(labels or "{}"), own) for labels, own in alike.items()
    ]
    splits: dict[str, dict[str, list[_Session]]] = {}
    for name in sorted({name for labels, _ in parsed for name in labels})[:MAX_LABELS]:
        groups = splits[f"label:{name}"] = defaultdict(list)
        for labels, own in parsed:
            groups[labels.get(name, NO_VALUE)] += own
    return splits


def _split(by: str, groups: dict[str, list[_Session]], bound: float, whole: bool) -> Json:
    """The largest groups, as picking the highest rates would pick the noisiest."""
    largest = sorted(groups, key=lambda name: (-len(groups[name]), name))[: None if whole else _GROUPS]
    rows: list[Json] = [{"group": name, "rate": _rate(groups[name], bound)} for name in largest]
    rows.sort(key=lambda row: (-row["rate"]["mean"], row["group"]))
    return {"by": by, "groups": rows, "left_out": len(groups) - len(rows)}
