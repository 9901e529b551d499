"""Logs that the real harnesses write while a scripted model drives them."""

import re
import time

import pytest

from support.dsh import Dsh
from support.harnesses import ClaudeCode, Codex
from support.importing import Importer
from support.scripted_model import Call, Say, text_of

pytestmark = pytest.mark.harness

PATCH = "apply_patch <<'END'\n*** Begin Patch\n{}\n*** End Patch\nEND"
WAIT = "until test -e done; do sleep 0.1; done"


def logged(harness):
    outcome = Importer()(*harness.logs(), now=time.time_ns() // 1_000_000)
    assert (outcome.faults, {file.format for file in outcome.run.files}) == ([], {harness.name})
    return outcome


def reading(harness, path):
    if harness.name == "codex":
        return harness.shell(f"cat {path.name}")
    return Call("Read" if harness.name == "claude-code" else "read", {"file_path": str(path)})


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Dsh])
def test_one_task_gives_the_same_failure_and_repeat_evidence_in_every_harness(kind, embedded, tmp_path):
    harness = kind(tmp_path)
    notes = harness.workspace / "notes.txt"
    notes.write_text("one\n")
    commands = "ls missing", "grep absent /dev/null", "sh -c 'exit 3'"
    steps = [reading(harness, notes), *map(harness.shell, commands), reading(harness, notes)]
    harness.run("Look around.", [*steps, Say("Done.")])
    failing = embedded.add("tool-failure-rate", "--set", "failureRateAbove=0.01")
    repeating = embedded.add("read-repeat")

    assert embedded("ingest", *harness.logs())["calls"] == 5

    def evidence(hypothesis):
        place = {step.id: number for number, step in enumerate(steps)}
        pieces = embedded("show", hypothesis)["evidence"]
        return [(place[piece["event"].rpartition(":")[2]], piece["verdict"]) for piece in pieces]

    assert evidence(failing) == [(1, "violated"), (3, "violated")]
    assert evidence(repeating) == [(4, "violated")]
    assert embedded("show", repeating)["evidence"][0]["detail"]["path"] == str(notes)


def test_codex_patches_long_commands_scripts_and_refusals(tmp_path):
    def poll(request):
        process = re.findall(r"running with session ID (\d+)", text_of(request["input"]))[-1]
        return Call("write_stdin", {"session_id": int(process), "chars": "\n", "yield_time_ms": 30_000})

    codex = Codex(tmp_path)
    steps = [
        codex.shell(PATCH.format("*** Add File: a.txt\n+x")),
        codex.shell(PATCH.format("*** Delete File: missing.txt")),
        Call("exec_command", {"cmd": "read x; exit 3", "login": False, "tty": True, "yield_time_ms": 250}),
        poll,
        Call("exec_command", {"cmd": "ls", "sandbox_permissions": "require_escalated", "justification": "x"}),
        Call("exec", 'await tools.exec_command({cmd: "cat missing.txt", login: false});'),
        Say("The tests pass."),
    ]
    codex.run("Go.", steps, "-c", "features.code_mode=true")
    outcome = logged(codex)
    assert [(call.tool, call.ok) for call in outcome.calls] == [
        *[("exec_command", ok) for ok in (True, False, False)],
        ("write_stdin", True),
        ("exec_command", None),
        ("exec", True),
        ("exec_command", False),
    ]
    assert "a.txt" in outcome.calls[0].args["command"]
    assert [event.type for event in outcome.events if event.type not in ("tool_call", "usage")] == [
        "session_start",
        "message",
        "message",
        "claim",
    ]


def test_a_codex_subagent_has_its_own_session(tmp_path):
    def wait(request):
        child = re.search(r'"agent_id":\s*"([^"]+)"', text_of(request["input"]))[1]
        return Call("wait_agent", {"targets": [child], "timeout_ms": 120_000}, namespace="multi_agent_v1")

    def step(request):
        """Parent and child ask in either order."""
        script = (
            child_steps
            if "CHILD TASK" in text_of([i for i in request["input"] if i.get("role")])
            else own_steps
        )
        following = script.pop(0)
        return following(request) if callable(following) else following

    codex = Codex(tmp_path)
    spawn = Call("spawn_agent", {"message": "CHILD TASK", "fork_context": True}, namespace="multi_agent_v1")
    own_steps, child_steps = (
        [codex.shell("true"), spawn, wait, Say("Done.")],
        [codex.shell("false"), Say("No.")],
    )
    codex.run("Go.", [step] * 6)
    calls = logged(codex).calls
    assert sorted((call.depth, call.tool, call.ok) for call in calls) == [
        (0, "exec_command", True),
        (0, "spawn_agent", True),
        (0, "wait_agent", True),
        (1, "exec_command", False),
    ]
    parent, child = sorted({call.session for call in calls})
    assert child.startswith(f"{parent}/")


def test_dsh_file_tools_background_jobs_and_subagents(tmp_path):
    dsh = Dsh(tmp_path)
    (dsh.workspace / "a.txt").write_text("one\ntwo\nthree\n")
    steps = [
        Call("edit", {"file_path": "a.txt", "old_string": "one", "new_string": "1"}),
        Call("read", {"file_path": "a.txt", "offset": 2, "limit": 1}),
        Call("bash", {"command": "sleep 600", "description": "A job", "run_in_background": True}),
        [Call("subagent", {"description": "A task", "prompt": "Fail."}), dsh.shell(WAIT)],
        [dsh.shell("false"), dsh.shell("touch done")],  # The subagent's, as its parent is waiting.
    ]
    dsh.run("Go.", steps)
    calls = logged(dsh).calls
    assert [(call.tool, call.ok, call.background) for call in calls if not call.depth] == [
        ("edit", False, None),
        ("read", True, None),
        ("bash", True, True),
        ("subagent", True, None),
        ("bash", True, None),
    ]
    delegated = next(call for call in calls if call.depth == 1)
    assert (delegated.args, delegated.ok) == ({"command": "false"}, False)
    assert delegated.session != calls[0].session
    assert calls[1].args == {"file_path": "a.txt", "offset": 2, "limit": 1}
    assert all(log.suffix == ".zstd" for log in dsh.logs())
