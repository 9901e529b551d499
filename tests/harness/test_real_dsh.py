"""The whole loop inside the real DSH, through the plugin."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.dsh import Dsh
from support.hooks import broken_server, free_port, reply, serving
from support.scripted_model import Call, Say, text_of
from support.stores import Store, eventually

pytestmark = pytest.mark.harness

RULE = "List the folder before printing a file from it."
CLAIM = {"statement": "My commands rarely fail", "prediction": "Under 30% do", "kind": "tool-failure-rate"}
QUESTION = {"questions": [{"id": "colour", "question": "Which colour?"}]}
# DSH's sandbox for writing hides /tmp, and with it a Probanda that is installed there.
WRITING = "danger-full-access" if Path(sys.prefix).is_relative_to("/tmp") else "workspace-write"


def installed(hooks, ports=(), **options):
    """`options` are the plugin's. The long deadline is for a busy machine."""
    dsh = Dsh(hooks.store.folder, hooks.store.environment, ports)
    dsh.probanda("install", "dsh")
    config = {"command": [str(Path(sys.executable).with_name("probanda"))], "timeoutMs": 60_000, **options}
    dsh.patches.append({"id": "probanda", "config": config})
    return dsh


def once_a_notice_is_ready(hooks, words, step):
    """It goes out with the first step after that, which may be the one before."""

    def wait(request):
        if words not in text_of(request):
            eventually(hooks.ready, what="a prepared notice")
        return step

    return wait


def test_an_agent_states_a_hypothesis_hears_its_finding_and_gives_itself_a_rule(hooks):
    dsh, store = Dsh(hooks.store.folder, hooks.store.environment), hooks.store
    dsh.probanda("install", "dsh")

    def confirm(request):
        [name] = re.findall(
            r'Hypothesis (\S+) \("My commands rarely fail"\) is now a finding', text_of(request)
        )
        return Call("selftest_review", {"id": name, "verdict": "confirm", "ruleDraft": RULE})

    first = dsh.run(
        "Print the notes",
        [
            Call("selftest_add", {**CLAIM, "threshold": 2, "tool": "bash"}),
            [dsh.shell("cat missing-1"), dsh.shell("cat missing-2")],
            once_a_notice_is_ready(hooks, "is now a finding", dsh.shell("ls")),
            confirm,
            Say("Confirmed."),
        ],
    )
    assert RULE not in text_of(first.requests[0])
    [hypothesis] = store("list")
    assert (hypothesis["status"], hypothesis["agent"]) == ("confirmed", "dsh")
    assert RULE in (dsh.workspace / "AGENTS.md").read_text()

    second = dsh.run("Again", [Say("Done.")])
    assert RULE in text_of(second.requests[0])
    assert "is now a finding" not in second.heard
    starts = [event["rules"] for event in hooks.events() if "rules" in event]
    # DSH loads the changed file within the first session too.
    assert [[rule["hypothesis"] for rule in rules] for rules in starts] == [[], *[[hypothesis["id"]]] * 2]

    dsh.probanda("uninstall", "dsh")
    assert "selftest_add" not in dsh.run("Once more", [Say("Done.")]).heard


def test_the_plugin_and_the_reader_of_the_log_see_the_same_events(hooks, tmp_path):
    dsh = installed(hooks)
    (dsh.workspace / "notes").write_text("one\ntwo\nthree\n")
    (dsh.workspace / "sub").mkdir()
    secret = "ghp_" + "a1B2" * 9
    childs_steps = [dsh.shell("ls"), Say("Nothing.")]

    def parent_or_child(request):
        """A subagent runs beside its parent, which waits here for its reply."""
        if "Look around" not in text_of(request["messages"]):
            return childs_steps.pop(0)
        eventually(lambda: hooks.store.sql("SELECT id FROM event_rows WHERE depth = 1 AND type = 'message'"))
        return Say("All tests pass.")

    dsh.run(
        "Look around",
        [
            [
                Call("read", {"file_path": "notes"}),
                Call("read", {"file_path": "notes", "offset": 2, "limit": 1}),
            ],
            Call("read", {"file_path": "missing"}),
            Call("write", {"file_path": "new", "content": "private words"}),
            dsh.shell("grep four notes"),
            dsh.shell(f"GITHUB_TOKEN={secret} cat missing"),
            Call("bash", {"command": "exit 3", "description": "Fail", "workdir": "sub"}),
            Call("bash", {"command": "sleep 0", "description": "Start", "run_in_background": True}),
            Call("no_such_tool", {}),
            Call("subagent", {"description": "Look", "prompt": "List the folder"}),
            *[parent_or_child] * 3,
        ],
    )
    live, read = hooks.events(), Store(tmp_path / "from the log")
    read("ingest", *dsh.logs())
    logged = [json.loads(body) for (body,) in read.sql("SELECT body FROM event_rows")]

    def facts(events):
        varying = ("labels", "duration_ms", "transcript", "line")
        return {
            event["id"]: {name: value for name, value in event.items() if name not in varying}
            for event in events
            if "rules" in event or not event["type"].startswith("session_")
        }

    # The news of the subagent's end may start one more turn, which the shutdown cuts at some point.
    logged.sort(key=lambda event: event["at"])
    last_reply = next(event["at"] for event in logged if event["type"] == "claim")
    wanted = facts(event for event in logged if event["at"] <= last_reply)
    assert {"usage", "session_start"} <= {event["type"] for event in wanted.values()}
    assert {name: facts(live).get(name) for name in wanted} == wanted
    assert [event["type"] for event in wanted.values()].count("tool_call") == 11
    outcomes = [(event["ok"], event["depth"]) for event in live if event.get("tool") == "bash"]
    assert outcomes == [(True, 0), (False, 0), (False, 0), (True, 0), (True, 1)]
    assert secret not in json.dumps(live)
    assert "private words" not in json.dumps(live)
    assert hooks.store("ingest", *dsh.logs())["calls"] == 0


def test_a_question_to_the_user_gets_its_readout(hooks):
    dsh = installed(hooks)

    def once_it_is_running(_request):
        hooks.published()
        return dsh.shell("ls")

    model = dsh.run("Ask me", [once_it_is_running, Call("ask_user_question", QUESTION), Say("Red it is.")])
    line = "1 looking call (bash), 1 since the user's last message; the last was the call just before."
    assert line in text_of(model.requests[-1])
    assert line not in text_of(model.requests[-2])


def test_a_reflection_wakes_an_idle_agent_and_is_not_talk(hooks):
    dsh, store = installed(hooks, idlePollMs=300), hooks.store
    hooks.configure(rest="[reflection]\nquietMs = 0")
    dsh.turns = 2

    def set_for_a_time_that_has_passed(_request):
        store("reflection", "set", "--agent", "dsh", "--hour", "0", "--minute", "0")
        return Say("Done.")

    model = dsh.run(
        "Work", [Call("reflection_config", {"action": "get"}), set_for_a_time_that_has_passed, Say("Noted.")]
    )
    assert ["[Daily reflection]" in text_of(request) for request in model.requests] == [False, False, True]
    assert [event["role"] for event in hooks.events() if event["type"] == "message"].count("user") == 1


def test_experiments_run_inside_the_sandbox_and_reach_the_store(hooks):
    dsh = installed(hooks)
    subprocess.run(["git", "init", "-q", dsh.workspace], check=True)
    dsh.environment["DSH_PERMISSION_MODE"] = WRITING
    study = {"name": "Smaller", "metric": "size", "unit": "kB", "direction": "lower"}
    model = dsh.run(
        "Optimise",
        [
            Call("autoresearch", {"action": "init", **study}),
            Call("autoresearch", {"action": "run", "command": "echo METRIC size=7"}),
            Call("autoresearch", {"action": "log", "idea": "baseline"}),
            Say("Logged."),
        ],
    )
    assert '"kept":true' in text_of(model.requests[-1])
    hooks.published()
    assert hooks.store.sql("SELECT agent, idea, value FROM experiments") == [("dsh", "baseline", 7)]

    dsh.environment["DSH_PERMISSION_MODE"] = "read-only"
    model = dsh.run("Go on", [Call("autoresearch", {"action": "run", "command": "touch made"}), Say("No.")])
    assert "Charter: " in text_of(model.requests[0])
    assert "Read-only file system" in text_of(model.requests[1])
    assert not (dsh.workspace / "made").exists()


def test_tasks_finish_while_the_server_is_down_hung_or_babbling_and_the_events_arrive_once(hooks, tmp_path):
    port, remote = free_port(), Store(tmp_path / "server")
    hooks.store.environment["PROBANDA_URL"] = f"http://127.0.0.1:{port}"
    dsh = installed(hooks, [port])

    def task(name):
        model = dsh.run(name, [dsh.shell(f"touch {name}"), Say(f"Made {name}.")])
        assert (dsh.workspace / name).exists()
        assert json.loads(model.output) == {"reply": f"Made {name}.", "finish": "completed"}

    task("down")
    for name, answer in (("hung", None), ("garbage", reply('{"text": "<html>'))):
        with broken_server(port, answer) as connections:
            task(name)
            assert eventually(lambda: connections)
    with serving(remote, port):
        hooks.store("spool", "--flush")
    assert [(each["calls"], each["failures"]) for each in remote("tools")] == [(3, 0)]
    assert remote.sql("SELECT count(*) FROM event_rows WHERE type = 'message'") == [(6,)]


@pytest.mark.parametrize(
    "command",
    [
        ["/nowhere/probanda"],
        ["/bin/sh", "-c", "exec sleep 600"],
        [
            "/bin/sh",
            "-c",
            """echo '{"tools": [{"name": 7}, null], "hookSpecificOutput": {"additionalContext": {}}}'""",
        ],
    ],
    ids=["missing", "hung", "garbage"],
)
def test_a_task_finishes_when_the_command_itself_is_broken(hooks, command):
    dsh = installed(hooks, command=command, timeoutMs=500)
    model = dsh.run("Work", [dsh.shell("touch made"), Say("Made it.")])
    assert (dsh.workspace / "made").exists()
    assert json.loads(model.output) == {"reply": "Made it.", "finish": "completed"}
