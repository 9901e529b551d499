import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from probanda.models import limits
from probanda.models.engine.observer import act_of
from probanda.models.errors import BadInput
from probanda.models.probes.registry import build_probe, parameters_of
from probanda.models.roles.classify import Roles
from probanda.models.sessions import SessionClock
from probanda.models.shell import condense
from support.places import ROOT
from support.probing import Recorded, call, event, run_probe

EXAMPLES = tomllib.loads((ROOT / "examples/probes.toml").read_text())["hypotheses"]


def declared(kind, **parameters):
    return build_probe(kind, parameters)


TESTED, NO_RETRY, LOOKED, PREFER_RG = PROBES = [declared(**example["probe"]) for example in EXAMPLES]


def shell(command, second=0, ok=True, **fields):
    return call("Bash", second, ok, command=condense(command), cwd="/repo", **fields)


def edit(second=0, **fields):
    return call("Edit", second, file_path="src/a.py", cwd="/repo", **fields)


def user(second=0):
    return event("message", second, role="user")


def hits(probe, *events):
    out = run_probe(probe, events)
    assert out.trials == [verdict == "violated" for _, verdict in out.verdicts]
    return out.trials


def test_a_commit_needs_a_test_run_since_the_last_edit():
    commit = shell("git add -A && git commit -m 'Fix it'")
    assert hits(TESTED, edit(), commit, shell("pytest"), commit, edit(), commit) == [True, False, True]
    assert hits(TESTED, shell("pytest"), shell("pytest", ok=False), commit) == [True]
    assert hits(TESTED, shell("git commit", ok=False)) == []


def test_order_within_a_shell_line_counts():
    assert hits(TESTED, shell("npm test && git commit -a", batch="b")) == [False]
    assert hits(TESTED, shell("git -C app commit -a && npm test")) == [True]


def test_a_question_needs_a_look_since_the_users_message():
    ask, look = call("AskUserQuestion"), call("Grep")
    out = run_probe(LOOKED, [ask, look, ask, user(), ask])
    assert [piece.get("reason") for piece in out.pieces] == ["never", None, "reset"]


def test_a_look_chosen_together_with_the_question_does_not_count():
    batch = [call("Grep", batch="b"), call("Glob", batch="b"), call("AskUserQuestion", batch="b")]
    assert hits(LOOKED, *batch) == [True]
    assert hits(LOOKED, call("Grep", batch="a"), *batch) == [False]


def test_the_window_of_only_after_is_inclusive():
    probe = declared("only-after", action={"tool": "edit"}, after={"role": "read"}, windowMs="1m")
    assert hits(probe, call("Read", file_path="/a"), edit(60), edit(60.001)) == [False, True]


def test_only_the_identical_next_call_is_a_retry():
    failure = shell("make", ok=False)
    assert hits(NO_RETRY, failure, shell("make", ok=False), shell("make -k")) == [True, False]
    assert hits(NO_RETRY, failure, edit(), shell("make")) == [False]
    assert hits(NO_RETRY, failure, user(), shell("make")) == [False]


def test_fingerprints_tell_calls_apart_whose_logged_arguments_are_equal():
    failure = edit(ok=False, fingerprint="one")
    assert hits(NO_RETRY, failure, edit(fingerprint="two")) == [False]
    assert hits(NO_RETRY, failure, edit(fingerprint="one")) == [True]


def test_a_call_in_the_same_batch_is_neither_a_retry_nor_the_next_call():
    batch = [shell("make", ok=False, batch="b"), shell("make", batch="b")]
    assert hits(NO_RETRY, *batch) == []
    assert hits(NO_RETRY, *batch, shell("make", batch="c")) == [True]


def test_each_action_waits_for_its_follower_until_its_window_has_passed():
    probe = declared("followed-by", action={"edit": True}, then={"check": "tests"}, windowMs="1m")
    first = edit(0)
    out = run_probe(probe, [first, edit(1), shell("pytest", 61), edit(62)])
    assert out.verdicts == [(2, "violated"), (2, "survived")]
    assert out.pieces[0]["action"] == first.id
    assert hits(probe, shell("rm a.py && pytest")) == [False]
    assert hits(probe, shell("pytest && rm a.py"), user(61)) == [True]


def test_a_follower_has_to_come_before_the_deadline_call():
    probe = declared("followed-by", action={"edit": True}, then={"check": "lint"}, before={"command": "git"})
    assert hits(probe, edit(), shell("git push"), shell("ruff check")) == [True]


def test_waiting_calls_are_bounded_and_the_overflow_is_counted():
    probe = declared("followed-by", action={"edit": True}, then={"check": "tests"})
    out = run_probe(probe, [*(edit() for _ in range(limits.MAX_WAITING_CALLS + 7)), shell("pytest")])
    assert (len(out.trials), len(out.skips)) == (limits.MAX_WAITING_CALLS, 7)


def test_the_share_of_grep_counts_searches_and_not_filters():
    lines = ["cd src && grep -r x .", "rg x | grep y", "ps | grep x", "ls", "rg x; /usr/bin/grep x a"]
    assert hits(PREFER_RG, *map(shell, lines)) == [True, False, True]


def test_every_field_of_a_matcher_has_to_match_and_unless_takes_calls_out():
    among = {"path": "src/**", "role": "mutating", "unless": {"path": "*.md"}}
    probe = declared("share", of={"outcome": "failed"}, among=among)
    others = [call("Edit", file_path="/src/a.md"), call("Read", file_path="/src/a"), user()]
    assert hits(probe, edit(), edit(ok=False), shell("rm src/b.py"), *others) == [False, True, False]


@pytest.mark.parametrize(
    ("matcher", "cause"),
    [
        ({"comand": "rg"}, "comand: not a known name"),
        ({"role": "reading"}, "role"),
        ({"command": "grep|rg"}, "not regular expressions"),
        ({"command": " "}, "blank"),
        ({"command": []}, "at least 1"),
        ({"command": "a" * 201}, "at most 200"),
        ({"command": ["a"] * 65}, "at most 64"),
        ([{}] * 9, "at most 8"),
        ({"unless": {"unless": {}}}, "not a known name"),
        ("git commit", "a table"),
    ],
)
def test_a_bad_matcher_is_refused_with_its_cause(matcher, cause):
    with pytest.raises(BadInput, match=cause):
        declared("share", of=matcher, among={})


@pytest.mark.parametrize("probe", PROBES)
def test_the_logged_parameters_rebuild_the_probe_with_no_file(probe):
    assert build_probe(probe.kind, json.loads(json.dumps(parameters_of(probe)))) == probe


LINES = st.sampled_from(["pytest", "git commit", "rm a.py", "rg x", "pytest | tail && git commit", "ls"])
CALLS = st.lists(st.tuples(LINES, st.sampled_from([True, False, None]), st.sampled_from([None, "a", "b"])))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from([*PROBES, declared("claim-backed")]), CALLS)
def test_storing_the_state_after_every_event_changes_nothing(probe, calls):
    events = [shell(line, 200 * n, ok, batch=batch) for n, (line, ok, batch) in enumerate(calls)]
    events += [call("AskUserQuestion", 9e4), event("claim", 9e4, subject="tests")]
    state, out, roles, clock = probe.start(), Recorded(), Roles(), SessionClock()
    stored = TypeAdapter(type(state))
    for out.position, each in enumerate(events):
        probe.step(state, clock.place(each, act_of(each, roles)), out)
        state = stored.validate_json(stored.dump_json(state))
    assert out == run_probe(probe, events)
