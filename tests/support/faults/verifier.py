"""Counts from the published lines alone, and compares with what an analyst reads. No Probanda code."""

import json
from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Expected:
    ids: set = field(default_factory=set)
    tools: Counter = field(default_factory=Counter)
    asks: int = 0
    verdicts: Counter = field(default_factory=Counter)
    """Of a fleet-wide tool-failure-rate hypothesis with the default parameters."""


def count_published(path):
    expected, known, failed = Expected(), Counter(), Counter()
    with path.open() as lines:
        for event in map(json.loads, lines):
            if (key := (event["agent"], event["id"])) in expected.ids:
                continue
            expected.ids.add(key)
            if event["type"] != "tool_call":
                continue
            tool, ok = (event["agent"], event["tool"]), event.get("ok")
            expected.tools[*tool, "calls"] += 1
            expected.tools[*tool, "failures"] += ok is False
            expected.asks += event["tool"] == "ask_user_question"
            if ok is None or event.get("depth", 0):
                continue
            known[tool] += 1
            failed[tool] += not ok
            if 10 * failed[tool] >= 3 * known[tool]:
                expected.verdicts["violated"] += not ok
            else:
                expected.verdicts["survived"] += known[tool] % 20 == 0
    return expected


def compare(connection, expected, hypothesis):
    """How far each figure is off. All zero means that every event counted exactly once."""
    live = "generation = (SELECT generation FROM generations WHERE live = 1)"

    def rows(query):
        return connection.exec_driver_sql(query).all()

    # Workers add ends of their own to idle sessions.
    stored = Counter(
        map(tuple, rows(f"SELECT agent, id FROM event_rows WHERE {live} AND left(id, 4) <> 'end:'"))
    )
    tools = Counter()
    for agent, tool, calls, failures in rows(
        f"SELECT agent, tool, calls, failures FROM tool_totals WHERE {live}"
    ):
        tools[agent, tool, "calls"] += calls
        tools[agent, tool, "failures"] += failures
    [(survived, violated)] = rows(f"SELECT support, refute FROM hypotheses WHERE id = '{hypothesis}'")
    tallied = Counter(survived=survived, violated=violated)
    pieces = Counter(
        dict(rows(f"SELECT verdict, count(*) FROM evidence WHERE hypothesis = '{hypothesis}' GROUP BY 1"))
    )
    return {
        "events lost": len(expected.ids - stored.keys()),
        "events counted twice": stored.total() - len(stored),
        "events never published": len(stored.keys() - expected.ids),
        "tool totals off by": _distance(tools, expected.tools),
        "tallies off by": _distance(tallied, expected.verdicts),
        "evidence off by": _distance(pieces, expected.verdicts),
        "asks off by": abs(rows("SELECT count(*) FROM asks")[0][0] - expected.asks),
    }


def _distance(found, wanted):
    return (found - wanted).total() + (wanted - found).total()
