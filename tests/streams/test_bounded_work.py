"""Neither many hypotheses nor a large record makes a commit long or large."""

import sys
import tracemalloc
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probanda.models import limits
from probanda.models.engine.states import StateKey, States
from probanda.models.probes import read_repeat
from probanda.models.probes.read_repeat import ReadRepeat
from probanda.models.roles.classify import Roles
from probanda.models.roles.paths import contains, within
from probanda.models.sessions import SessionClock
from probanda.streams import budget, processor
from support.probing import call, event, run_probe


def many_paths(tool, folder, count=40_000):
    return event("tool_call", tool=tool, ok=True, args={"paths": [f"/{folder}/{n}" for n in range(count)]})


def test_rules_look_at_a_limited_number_of_paths_and_doubt_the_rest():
    read, edit = (Roles().classify(many_paths(tool, "a")) for tool in ("read", "edit"))
    assert (len(read.reads), len(edit.changes)) == (limits.MAX_PATHS, limits.MAX_PATHS)
    assert edit.may_change_anything
    assert len(Roles().classify(call("bash", command="cat " + " ".join(map(str, range(5000))))).reads) <= 1000


def test_calls_with_very_many_paths_are_kept_and_replay(store):
    added = store.add("read-repeat", "--set", "redundantOnly=true")
    calls = [many_paths("read", "a"), many_paths("edit", "b"), *(call("read", file_path="/c") for _ in "12")]
    assert store.ingest(calls)["accepted"] == 4
    assert store("show", added)["support"] == 1
    assert not store("replay", "--verify")["differences"]


def test_a_session_remembers_only_its_latest_files(monkeypatch):
    monkeypatch.setattr(read_repeat, "MAX_REMEMBERED_FILES", 3)
    reads = [call("read", file_path=f"/{name}") for name in "abcdac"]
    assert run_probe(ReadRepeat(), reads).verdicts == [(5, "violated")]


NAMES = st.sampled_from(["/", ".", "..", "a", "../a", "/a", "/a/b", "/a/b/c", "/a-b", "/a.b/c", "/ab", "c:/"])


@given(st.lists(NAMES), NAMES)
def test_within_agrees_with_trying_each_folder(folders, path):
    assert within(folders)(path) == any(contains(folder, path) for folder in folders)


@pytest.mark.parametrize("added_first", [True, False])
def test_a_commit_holds_a_bounded_number_of_judgements(embedded, monkeypatch, added_first):
    monkeypatch.setattr(budget, "JUDGEMENTS", 200)
    terms = {"statement": "s", "prediction": "p", "since": "all"}
    proposals = [{**terms, "probe": {"kind": "read-repeat", "windowMs": 1 + n}} for n in range(20)]
    steps = [
        lambda: embedded("add", "--file", embedded.write(proposals)),
        lambda: embedded.ingest([call("read", file_path="/a") for _ in range(100)]),
    ]
    with mock.patch.object(processor, "commit", wraps=processor.commit) as commit:
        for step in steps if added_first else reversed(steps):
            step()
    pieces = [
        sum(len(judged.evidence) for changes in each.args[2] for _, judged in changes.judged)
        for each in commit.call_args_list
    ]
    assert (sum(pieces), max(pieces)) == (20 * 99, 200)


def test_a_stored_state_takes_no_more_memory_than_its_length():
    states = States({})
    for number in range(1000):
        states.get(StateKey("sessions", "", "a", str(number)), SessionClock)
    tracemalloc.start()
    try:
        changed = states.changed()
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 2 * sum(map(sys.getsizeof, changed.values()))


@pytest.mark.parametrize("added_first", [True, False])
def test_a_commit_touches_only_as_many_states_as_fit(embedded, monkeypatch, added_first):
    monkeypatch.setattr(budget.Budget.__init__, "__defaults__", (30, 0, 0))
    monkeypatch.setattr(budget, "STATE_BYTES", 50_000)
    terms = {"statement": "s", "prediction": "p", "since": "all"}
    proposals = [{**terms, "probe": {"kind": "read-repeat", "windowMs": 9000 + n}} for n in range(10)]
    reads = [call("read", second, session=f"s{n}", file_path="/a") for second in (0, 1) for n in range(20)]
    steps = [
        lambda: embedded("add", "--file", embedded.write(proposals)),
        lambda: embedded.ingest([*reads[:10], b"{bad", *reads[10:]]),
    ]
    with mock.patch.object(processor, "commit", wraps=processor.commit) as commit:
        for step in steps if added_first else reversed(steps):
            step()
    commits = [changes for each in commit.call_args_list for changes in each.args[2]]
    assert 0 < max(sum(bool(key.revision) for key in changes.states) for changes in commits) <= 40
    assert {each["support"] for each in embedded("list")} == {20}
    assert len(embedded("rejected")) == 1
