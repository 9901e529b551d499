"""The whole loop inside the real Claude Code and Codex."""

import json
import re
import sys
from collections import Counter

import pytest

from support import asker
from support.harnesses import ClaudeCode, Codex
from support.hooks import broken_server, free_port, reply, serving
from support.scripted_model import Call, Say, text_of
from support.stores import Store, eventually

pytestmark = pytest.mark.harness

RULE = "List the folder before printing a file from it."
both = pytest.mark.parametrize("kind", [ClaudeCode, Codex], ids=lambda kind: kind.name)


def installed(kind, hooks, ports=()):
    harness = kind(hooks.store.folder, hooks.store.environment, ports)
    harness.probanda("install", harness.name)
    if kind is Codex:
        assert harness.trust_hooks() == 7
    return harness


def kinds(events):
    return Counter(event["type"] for event in events)


@both
def test_an_agent_states_a_hypothesis_hears_its_finding_and_gives_itself_a_rule(kind, hooks):
    harness, store = installed(kind, hooks), hooks.store
    terms = {"statement": "My commands rarely fail", "prediction": "Under 30% do", "threshold": 2}

    def once_it_is_a_finding(request):
        if "is now a finding" not in text_of(request):
            eventually(hooks.ready, what="a prepared notice")
        return harness.shell("ls")

    def confirm(request):
        [name] = re.findall(
            r'Hypothesis (\S+) \("My commands rarely fail"\) is now a finding', text_of(request)
        )
        return harness.mcp("selftest_review", {"id": name, "verdict": "confirm", "ruleDraft": RULE})

    first = harness.run(
        "Print the notes",
        [
            harness.mcp("selftest_add", {"kind": "tool-failure-rate", **terms}),
            harness.shell("cat missing-1"),
            harness.shell("cat missing-2"),
            once_it_is_a_finding,
            confirm,
            Say("All tests pass."),
        ],
    )
    assert RULE not in text_of(first.requests[0])
    [hypothesis] = store("list")
    assert (hypothesis["status"], hypothesis["agent"]) == ("confirmed", harness.name)
    assert RULE in (harness.workspace / "AGENTS.md").read_text()

    second = harness.run("Again", [Say("Done.")])
    assert RULE in text_of(second.requests[0])
    assert "is now a finding" not in second.heard

    events = hooks.events()
    calls = [event for event in events if event["type"] == "tool_call"]
    assert [call["ok"] for call in calls] == [True, False, False, True, True]
    assert {(call["labels"]["harness"], call["labels"]["source"]) for call in calls} == {
        (harness.name, "hook")
    }
    starts = [event["rules"] for event in events if "rules" in event]
    assert [[rule["hypothesis"] for rule in rules] for rules in starts] == [[], [hypothesis["id"]]]
    assert all(call["batch"] and call["result_chars"] is not None for call in calls)
    assert (kinds(events)["message"], kinds(events)["claim"]) == (4, 1)

    imported = store("ingest", *harness.logs())
    assert (imported["accepted"], imported["rejected"]) == (0, 0)
    assert imported["duplicates"] == 10 + 2 + len(first.requests) + len(second.requests)


def test_a_subagents_calls_count_once_in_a_session_of_their_own(hooks):
    claude = installed(ClaudeCode, hooks)
    task = {
        "description": "Look",
        "prompt": "Look",
        "subagent_type": "general-purpose",
        "run_in_background": False,
    }
    claude.run("Delegate", [Call("Agent", task), claude.shell("ls"), Say("Nothing."), Say("Done.")])
    child, parent = (event for event in hooks.events() if event["type"] == "tool_call")
    assert (child["depth"], parent["depth"]) == (1, 0)
    assert child["session"].startswith(parent["session"] + "/")
    assert child["parent_session"] == parent["session"]
    assert kinds(hooks.events())["usage"] == 4
    assert hooks.store("ingest", *claude.logs())["calls"] == 0
    assert hooks.store.sql("SELECT count(*) FROM session_rows") == [(2,)]


def test_a_question_to_the_user_gets_its_readout(hooks):
    claude = installed(ClaudeCode, hooks)
    options = [{"label": label, "description": label} for label in ("Red", "Blue")]
    question = {"header": "Colour", "question": "Which colour?", "multiSelect": False, "options": options}
    person = {"mcpServers": {"asker": {"command": sys.executable, "args": [asker.__file__]}}}

    def once_it_is_running(_request):
        hooks.published()
        return claude.shell("ls")

    model = claude.run(
        "Ask me",
        [once_it_is_running, Call("AskUserQuestion", {"questions": [question]}), Say("Red it is.")],
        *("--mcp-config", json.dumps(person), "--permission-prompt-tool", "mcp__asker__answer"),
    )
    line = "1 looking call (Bash), 1 since the user's last message; the last was the call just before."
    assert line in text_of(model.requests[-1])
    hooks.published()
    assert [(ask["evidence_calls"], ask["calls_since_last"]) for ask in hooks.store("asks")] == [(1, 0)]


@both
def test_tasks_finish_while_the_server_is_down_hung_or_babbling_and_the_events_arrive_once(
    kind, hooks, tmp_path
):
    port, remote = free_port(), Store(tmp_path / "server")
    hooks.store.environment["PROBANDA_URL"] = f"http://127.0.0.1:{port}"
    harness = installed(kind, hooks, [port])

    def task(name):
        model = harness.run(name, [harness.shell(f"touch {name}"), Say(f"Made {name}.")])
        assert (harness.workspace / name).exists()
        assert f"Made {name}." in model.output

    task("down")
    for name, answer in (("hung", None), ("garbage", reply('{"text": "<html>'))):
        with broken_server(port, answer) as connections:
            task(name)
            assert eventually(lambda: connections)
    assert hooks.store("spool")[0]["waiting"] >= 12

    with serving(remote, port):
        task("back")
        hooks.store("spool", "--flush")
    assert [(each["calls"], each["failures"], each["unknown"]) for each in remote("tools")] == [(4, 0, 0)]
    assert remote.sql("SELECT count(*) FROM event_rows WHERE type = 'message'") == [(8,)]
    assert not (hooks.store.home / "log.sqlite").exists()
