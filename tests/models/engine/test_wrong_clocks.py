"""One wrong clock neither makes nor hides a finding."""

from collections import Counter

import pytest

from probanda.models.engine.judge import Judge
from probanda.models.engine.observer import observe
from probanda.models.engine.states import States
from probanda.models.hypotheses.hypothesis import Revision
from probanda.models.hypotheses.proposals import Defaults, new_terms, proposal_from
from probanda.models.roles.classify import Roles
from probanda.models.text.times import DAY, HOUR
from support.probing import START, call, event


def reads(count=20, **fields):
    return [call("read", 900 * n, file_path="/a", **fields) for n in range(count)]


def claims(**fields):
    said = [event("claim", 600 * n, subject="backup", **fields) for n in range(5)]
    return [*said, *(call("bash", 3000 + 600 * n, **fields) for n in range(5))]


def calls(*tools, ok=True):
    return [call(tool, 10 * n, ok, file_path="/a") for n, tool in enumerate(tools)]


FOLLOWED = {"kind": "followed-by", "action": {"tool": "edit"}, "then": {"tool": "bash"}, "windowMs": "5m"}
PRECEDED = {"kind": "only-after", "action": {"tool": "edit"}, "after": {"tool": "read"}, "windowMs": "5m"}
CASES = {
    "reads far apart": ({"kind": "read-repeat"}, reads(), {}),
    "reads close together": ({"kind": "read-repeat"}, calls(*["read"] * 6), {"violated": 5}),
    "claims with no proof": ({"kind": "claim-vs-evidence"}, claims(), {"violated": 5}),
    "a planned burst": ({"kind": "plan-before-action"}, calls("todo_write", *["edit"] * 9), {"survived": 1}),
    "a burst that fails": ({"kind": "probe-before-action"}, calls(*["edit"] * 7, ok=False), {"violated": 1}),
    "edits and then a run": (FOLLOWED, calls("edit", "edit", "edit", "bash", "read"), {"survived": 3}),
    "a read and then edits": (PRECEDED, calls("read", "edit", "edit", "edit"), {"survived": 3}),
}


def ahead(events, *indices, hours=8):

    return [
        each.model_copy(update={"at": each.at + hours * HOUR}) if index in indices else each
        for index, each in enumerate(events)
    ]


def verdicts(probe, events, arrivals=None, batch=1000):
    proposal = proposal_from({"statement": "s", "prediction": "p", "probe": probe, "since": "all"})
    judge = Judge(Revision(hypothesis="h", number=1, terms=new_terms(proposal, Defaults(), 0), created_at=0))
    stored, counts, arrivals = {}, Counter(), arrivals or [START + 9 * DAY] * len(events)
    for start in range(0, len(events), batch):
        states, part = States(stored), slice(start, start + batch)
        judged = judge.run(observe(events[part], Roles(), states, arrivals[part]).segments, states)
        counts.update(piece.verdict for piece in judged.evidence)
        counts.subtract(piece.verdict for piece in judged.withdrawn)
        stored |= states.changed()
    return {verdict: count for verdict, count in counts.items() if count}


@pytest.mark.parametrize("batch", [1, 1000])
@pytest.mark.parametrize("case", CASES)
def test_an_imported_event_that_is_hours_ahead_changes_no_verdict(case, batch):
    probe, events, expected = CASES[case]
    assert verdicts(probe, events) == expected
    for index in range(1, len(events) - 1):
        assert verdicts(probe, ahead(events, index), batch=batch) == expected, index


@pytest.mark.parametrize("case", CASES)
def test_live_events_that_are_hours_ahead_change_no_verdict(case):
    probe, events, expected = CASES[case]
    arrivals, count = [each.at for each in events], len(events)
    for wrong in [*([index] for index in range(count)), range(count), range(1, 3), range(0, count, 2)]:
        assert verdicts(probe, ahead(events, *wrong), arrivals, batch=1) == expected, wrong


@pytest.mark.parametrize("case", ["reads far apart", "claims with no proof"])
@pytest.mark.parametrize("index", [0, 3, 8])
@pytest.mark.parametrize("days_late", [0, 9])
def test_an_upload_with_one_wrong_date_changes_no_verdict(case, index, days_late):
    probe, events, expected = CASES[case]
    arrivals = [events[-1].at + 1000 + days_late * DAY] * len(events)
    assert verdicts(probe, ahead(events, index), arrivals) == expected


def test_a_wrong_date_in_another_session_does_not_move_an_agents_window():
    events = claims()
    events.insert(4, call("bash", 8 * 3600, session="other"))
    assert verdicts({"kind": "claim-vs-evidence"}, events) == {"violated": 5}


def test_an_imported_run_of_wrong_dates_does_not_drag_the_rest_along():
    assert verdicts({"kind": "read-repeat"}, ahead(reads(), 3, 4, 5)) == {"violated": 1}


@pytest.mark.parametrize("seconds", [[0, -3600], [0, 3600, 60], [0, 900, -8 * 3600]])
def test_one_late_event_still_counts_at_its_sessions_time(seconds):
    events = [call("read", second, file_path="/a") for second in seconds]
    assert verdicts({"kind": "read-repeat"}, events) == {"violated": 1}


def test_events_that_are_all_dated_ahead_keep_their_gaps():
    assert verdicts({"kind": "read-repeat"}, reads(), [START] * 20) == {}
    assert verdicts({"kind": "read-repeat"}, reads(), [START - 8 * HOUR] * 20) == {}


def test_the_store_takes_evidence_back_and_status_names_the_publisher(store):
    repeats = store.add("read-repeat")
    store(
        "add",
        "--file",
        store.write([{"statement": "s", "prediction": "p", "since": "all", "probe": FOLLOWED}]),
    )
    edits = ahead([each.model_copy(update={"agent": "b"}) for each in calls("edit", "read", "bash")], 1)
    store.ingest([*ahead(reads(agent="skewed"), 3), *reads(agent="right"), *edits[:2]])
    store.ingest(edits[2:])
    counts = {each["id"]: (each["support"], each["refute"]) for each in store("list")}
    assert counts.pop(repeats) == (0, 0)
    assert list(counts.values()) == [(1, 0)]
    status = store("status")
    assert [(each["agent"], round(each["aheadMs"] / HOUR)) for each in status["wrongClocks"]] == [
        ("skewed", 8),
        ("b", 8),
    ]
    assert "for agent skewed" in " ".join(status["problems"])
    assert not store("replay", "--verify")["differences"]


def test_one_wrong_date_does_not_put_the_rest_of_its_file_after_later_files(embedded):
    added = embedded.add("claim-vs-evidence")
    later = [call("bash", 7.5 * 3600 + n, session="later") for n in range(2)]
    embedded("ingest", embedded.write(ahead(claims(), 2)), embedded.write(later))
    assert embedded("show", added)["refute"] == 5
