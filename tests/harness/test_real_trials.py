"""Trials inside the real Claude Code, Codex and DSH."""

import json
import sys
from pathlib import Path

import pytest

from support.dsh import Dsh
from support.harnesses import ClaudeCode, Codex
from support.scripted_model import Say, text_of
from support.trials import RULE, logged_arms

pytestmark = pytest.mark.harness

MOST_SESSIONS = 40


def on_trial(kind, hooks):
    """An installed harness, and the hypothesis whose trial has just started."""
    harness = kind(hooks.store.folder, hooks.store.environment)
    harness.probanda("install", harness.name)
    if kind is Codex:
        harness.trust_hooks()
    if kind is Dsh:
        config = {"command": [str(Path(sys.executable).with_name("probanda"))], "timeoutMs": 60_000}
        harness.patches.append({"id": "probanda", "config": config})
    name = hooks.store.add("tool-failure-rate", "--agent", harness.name)
    hooks.store("trial", "start", name, "--rule", RULE, "--workspace", harness.workspace)
    return harness, name


def obedient_session(harness, hooks):
    """Its one call fails unless the model has the rule. Returns the session and its logged arm."""
    known = logged_arms(hooks.store)
    model = harness.run(
        "Print the notes",
        [lambda request: harness.shell("ls" if RULE in text_of(request) else "cat missing"), Say("Done.")],
    )
    hooks.published()
    [((_, session), arm)] = logged_arms(hooks.store).items() - known.items()
    assert [text_of(request).count(RULE) for request in model.requests] == [int(arm == "with")] * 2
    return session, arm


def a_session_of_each_arm(harness, hooks):
    sessions = {}
    for _ in range(MOST_SESSIONS):
        session, arm = obedient_session(harness, hooks)
        sessions[arm] = session
        if len(sessions) == 2:
            break
    return sessions


def counted(status):
    return status["with"]["sessions"] + status["without"]["sessions"]


@pytest.mark.parametrize(
    "kind", [Codex, pytest.param(ClaudeCode, marks=pytest.mark.long), Dsh], ids=lambda kind: kind.name
)
def test_the_rule_is_in_the_request_exactly_when_the_log_says_so(kind, hooks):
    harness, name = on_trial(kind, hooks)
    assert a_session_of_each_arm(harness, hooks).keys() == {"with", "without"}
    status = hooks.store("trial", "status", name)
    assert (status["with"]["mean"], status["without"]["mean"]) == (0, 1)
    assert counted(status) == len(logged_arms(hooks.store))

    hooks.store("ingest", *harness.logs())
    imported = hooks.store("trial", "status", name)
    assert counted(imported) + imported["open"] == counted(status)


def test_claude_code_has_the_rule_again_after_a_compaction_and_on_resuming(hooks):
    claude, _ = on_trial(ClaudeCode, hooks)
    sessions = a_session_of_each_arm(claude, hooks)
    before = logged_arms(hooks.store)
    for arm, session in sessions.items():
        claude.run("/compact", [], "--resume", session)
        heard = claude.run("Go on", [Say("Done.")], "--resume", session).heard
        assert "cat missing" not in heard, "the history was not compacted"
        assert (RULE in heard) == (arm == "with")
    hooks.published()
    assert logged_arms(hooks.store) == before


@pytest.mark.long
def test_codex_has_the_rule_again_after_a_compaction_within_a_turn(hooks):
    codex, _ = on_trial(Codex, hooks)
    arm = None
    while arm != "with":
        known = logged_arms(hooks.store)
        model = codex.run(
            "Look", [codex.shell("ls"), Say("Done.")], "-c", "model_auto_compact_token_limit=15"
        )
        events = hooks.events()
        [((_, session), arm)] = logged_arms(hooks.store).items() - known.items()
        assert ("compaction", session) in [(event["type"], event["session"]) for event in events]
        assert "function_call_output" not in json.dumps(model.requests[-1]["input"])
        assert text_of(model.requests[-1]).count(RULE) == (arm == "with")


@pytest.mark.long
@pytest.mark.parametrize("kind", [Codex, ClaudeCode, Dsh], ids=lambda kind: kind.name)
def test_a_model_that_obeys_ends_the_trial_in_helps_and_a_replay_agrees(kind, hooks):
    harness, name = on_trial(kind, hooks)
    for _ in range(MOST_SESSIONS):
        obedient_session(harness, hooks)
        if (status := hooks.store("trial", "status", name))["call"] != "undecided":
            break
    assert (status["call"], status["with"]["mean"], status["without"]["mean"]) == ("helps", 0, 1)
    assert hooks.store.sql("SELECT count(*) FROM notice_rows WHERE kind = 'trial'") == [(1,)]
    hooks.asleep()
    assert hooks.store("replay", "--verify")["identical"]
    hooks.store("replay")
    assert hooks.store("trial", "status", name) == status
