"""The store's figures as Prometheus metrics. No label grows with the agents, sessions or events."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from prometheus_client import Metric, generate_latest

from ....models.hypotheses.hypothesis import Status
from ....models.hypotheses.standing import Standing
from ....models.rate_changes import RateChange
from ....models.text.json_object import Json
from ....projections.db import checkpoints, generations, heartbeats
from ....projections.queries import facts
from ....projections.queries.detection import MOST_TOOLS, Detection
from ....projections.queries.rate_changes import rate_changes
from ...wiring import Probanda, Snapshot
from ..hypotheses.lookup import standings_of

MEDIA_TYPE = "text/plain; version=0.0.4"
MOST_HYPOTHESES = 256
_STATEMENT_CHARS = 120

Sample = tuple[Mapping[str, str], float]


@dataclass
class _Collected:
    families: list[Metric]

    def collect(self) -> list[Metric]:
        return self.families


def exposition(app: Probanda, log_ends: Mapping[int, int] | None, agent: str | None = None) -> bytes:
    """`log_ends` is None while the log cannot be used. An agent gets only what its token may read."""
    with app.reading(partial=True) as snapshot:
        rebuilding = bool(checkpoints.unmet_goals(*snapshot))
        families = [
            _gauge("store_healthy", "1 while the log and the database can be used.", log_ends is not None),
            _gauge("rebuilding", "1 while a lost database is built again.", rebuilding),
        ]
        if agent is None:
            families += _pipeline(snapshot, log_ends or {}, app.pipeline.backend.has_workers)
        if not rebuilding:  # Counters that start again from zero would show all history as new.
            families += _figures(snapshot, agent)
    return generate_latest(_Collected(families))


def _pipeline(snapshot: Snapshot, ends: Mapping[int, int], has_workers: bool) -> Iterator[Metric]:
    offsets = {part: each.position for part, each in checkpoints.read_all(*snapshot).items() if part >= 0}
    yield _gauge(
        "log_lag_records",
        "Records that are logged and not yet processed.",
        [({"partition": str(part)}, max(0, ends[part] - at)) for part, at in offsets.items() if part in ends],
    )
    yield _gauge(
        "log_offset",
        "The next record to process.",
        [({"partition": str(p)}, at) for p, at in offsets.items()],
    )
    due = generations.live(snapshot.connection).replay_is_due
    yield _gauge("replay_due", "1 when an upgrade calls for a replay.", due)
    if has_workers:
        yield _gauge("workers", "Workers that are running.", len(heartbeats.alive(snapshot.connection)))


def _figures(snapshot: Snapshot, agent: str | None) -> Iterator[Metric]:
    tools, found = facts.tools(*snapshot, agent), standings_of(snapshot, agent=agent)
    collecting = [each for each in found if each.revision.until is None]
    listed = collecting[-MOST_HYPOTHESES:]
    if agent is None:
        yield _counter("set_aside", "Records that could not be used.", facts.count_set_aside(*snapshot))
    yield from _calls(tools)
    statuses = Counter(each.status for each in found)
    yield _gauge(
        "hypotheses",
        "Hypotheses that are not archived.",
        [({"status": status}, statuses[status]) for status in get_args(Status) if status != "archived"],
    )
    yield from _hypotheses(listed)
    yield from _worse(rate_changes(Detection(*snapshot), listed, agent))
    omitted = {"tools": len(tools[MOST_TOOLS:]), "hypotheses": len(collecting) - len(listed)}
    yield _gauge(
        "omitted",
        "Those that are over the limit, and have no series of their own.",
        [({"kind": kind}, count) for kind, count in omitted.items()],
    )


def _calls(tools: Sequence[Json]) -> Iterator[Metric]:
    """There is no series for the rest, as it would fall whenever a tool rose out of it."""
    outcomes = {
        each["tool"]: {
            "ok": each["calls"] - each["failures"] - each["unknown"],
            "failed": each["failures"],
            "unknown": each["unknown"],
        }
        for each in tools
    }
    yield _counter(
        "calls",
        "Calls of all tools.",
        [
            ({"outcome": name}, sum(own[name] for own in outcomes.values()))
            for name in ("ok", "failed", "unknown")
        ],
    )
    yield _counter(
        "tool_calls",
        "Calls of each of the most-called tools.",
        [
            ({"tool": tool, "outcome": name}, count)
            for tool, own in list(outcomes.items())[:MOST_TOOLS]
            for name, count in own.items()
        ],
    )


def _hypotheses(found: Sequence[Standing]) -> Iterator[Metric]:
    """Counts are gauges, as a session that goes on takes its sample back."""
    yield _gauge("hypothesis_info", "Where a hypothesis stands.", [(_about(each), 1) for each in found])
    rates = {each.hypothesis.id: each.rate for each in found if not each.totals.catching_up}
    measured = {name: rate for name, rate in rates.items() if rate.sessions}
    for name, field, meaning, own in (
        ("trials", "trials", "Trials in ended sessions.", rates),
        ("hits", "hits", "Those of them that were violations.", rates),
        ("bound", "bound", "The bound that its rate is set against.", rates),
        ("rate", "mean", "The mean share of hits in a session.", measured),
        ("rate_low", "low", "The lower end of its 95% interval.", measured),
        ("rate_high", "high", "The upper end of its 95% interval.", measured),
    ):
        samples = [({"hypothesis": key}, getattr(rate, field)) for key, rate in own.items()]
        yield _gauge(f"hypothesis_{name}", meaning, samples)


def _about(standing: Standing) -> dict[str, str]:
    return {
        "hypothesis": standing.hypothesis.id,
        "statement": standing.revision.terms.statement[:_STATEMENT_CHARS],
        "status": standing.status,
        "suggestion": (standing.status == "finding" and standing.suggestion) or "none",
    }


def _worse(changes: Iterable[RateChange]) -> Iterator[Metric]:
    worse = [each for each in changes if each.change.ongoing and each.change.rises]
    for kind in ("tool", "hypothesis"):
        yield _gauge(
            f"{kind}_worse_timestamp_seconds",
            "When its rate was found to have risen. Absent once it has gone back.",
            [
                ({kind: name}, each.change.noticed_at / 1000)
                for each in worse
                if (name := getattr(each, kind))
            ],
        )


def _gauge(name: str, meaning: str, samples: float | Sequence[Sample]) -> Metric:
    return _family(name, meaning, "gauge", "", samples)


def _counter(name: str, meaning: str, samples: float | Sequence[Sample]) -> Metric:
    return _family(name, meaning, "counter", "_total", samples)


def _family(name: str, meaning: str, kind: str, suffix: str, samples: float | Sequence[Sample]) -> Metric:
    family = Metric(f"probanda_{name}", meaning, kind)
    labelled: Sequence[Sample] = samples if isinstance(samples, Sequence) else [({}, samples)]
    for labels, value in labelled:
        family.add_sample(f"probanda_{name}{suffix}", dict(labels), float(value))
    return family
