"""Totals that are kept as events come equal what the detailed views add up to."""

from probanda.app.services.hypotheses import lifecycle
from probanda.app.services.trials import lifecycle as trials
from probanda.models.text.times import HOUR
from support.probing import START, call, event

TOTALS = "SELECT session, untimed, calls, failures, tokens, violations, own_violations FROM session_totals"


def reads(session, *seconds):
    return [call("read", second, file_path="/a", session=session) for second in seconds]


def test_a_request_counts_once_and_may_come_before_its_session(store):
    store.ingest([event("usage", request="r", input=5, output=1)])
    store.ingest(
        [
            call("read", 1, labels={"project": "first"}),
            call("bash", 2, ok=False, error="no file a1.py", labels={"project": "second"}),
            event("usage", 3, request="r", input=2, output=7, session="fork"),
            event("usage", 3, request="r", input=2, output=9),
            event("usage", 4, cache_read=100, cache_write=1000),
        ]
    )
    store.ingest([call("bash", 5, ok=False, error="no file b2.py", untimed=True), call("bash", 6, ok=None)])
    assert store.sql(TOTALS) == [("s", 1, 4, 2, 5 + 9 + 1100, 0, 0)]
    assert store.sql("SELECT first_at, last_at, labels FROM session_totals") == [
        (START + 1000, START + 6000, '{"project":"first"}')
    ]
    assert store.sql("SELECT tool, cause, failures FROM cause_days") == [("bash", "no file …", 2)]


def test_violations_follow_the_evidence_that_stands(store):
    """Some is taken back by a refutation and some by a wrong date, and a trial repeats the rest."""
    fleets, own = store.add("read-repeat"), store.add("read-repeat", "--agent", "a")
    with store.open(clock=lambda: START - HOUR) as app:
        trials.start(app, fleets, "Read once.")
    store.ingest(reads("early", 0, 1, 2) + reads("late", 100, 101, 102, 103))
    claims, dates = store.add("claim-vs-evidence"), "SELECT at FROM evidence WHERE hypothesis = :name"
    store.ingest([event("claim", second, subject="x", session="leapt") for second in range(5)])
    store.ingest([call("bash", 3 * 3600, session="leapt")])
    [wrong] = store.sql(dates, name=claims)
    store.ingest([call("bash", 10, session="leapt")])
    assert wrong not in store.sql(dates, name=claims)
    with store.open(clock=lambda: START + 50_000) as app:
        lifecycle.review(app, own, "refute", by="test")
    store("list")

    counted = store.sql(
        "SELECT session, count(*), count(*) FILTER (WHERE hypothesis = :own) FROM evidence "
        "WHERE verdict = 'violated' GROUP BY session ORDER BY session",
        own=own,
    )
    kept = "SELECT session, violations, own_violations FROM session_totals WHERE violations <> 0 ORDER BY 1"
    assert store.sql(kept) == counted
    assert {("early", 4, 2), ("late", 3, 0)} <= set(counted)
