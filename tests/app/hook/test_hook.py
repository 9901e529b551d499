"""What a hook records, and what it leaves out."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from probanda.app.hook.fast import spool
from probanda.app.hook.fast.calls import claude_code_call
from probanda.app.hook.fast.folder import Folder, home
from probanda.app.settings import Settings
from probanda.models import limits
from probanda.sources.fields import digest
from support.hooks import PROGRAM, context_in
from support.stores import eventually

SECRET = "ghp_" + "a1B2" * 9


def calls(hooks):
    return {event["id"]: event for event in hooks.events() if event["type"] == "tool_call"}


def test_outcomes_are_judged_as_in_a_transcript(hooks):
    def failed(name, command, error, **more):
        hooks.call(name, "Bash", {"command": command}, "PostToolUseFailure", error=error, **more)

    lines = {"file": {"startLine": 10, "numLines": 5, "totalLines": 90}}
    hooks.call("read", "Read", {"file_path": "/r/a.py", "offset": 10}, tool_response=lines, duration_ms=25)
    failed("broke", "make", "Exit code 2\nbuilding\nerror: no rule")
    failed("no-match", "grep x a.py", "Exit code 1")
    failed("stopped", "sleep 99", "anything", is_interrupt=True)
    hooks.call("piped", "Bash", {"command": "pytest | tail"}, tool_response={"stdout": "1 failed in 2s"})
    hooks.call("child", "Grep", agent_id="a7")
    seen = calls(hooks)
    outcomes = {"read": True, "broke": False, "no-match": True, "stopped": None, "piped": True, "child": True}
    assert {name: call.get("ok") for name, call in seen.items()} == outcomes
    assert seen["read"]["args"] == {"file_path": "/r/a.py", "offset": 10, "limit": 5}
    assert (seen["broke"]["error"], seen["piped"]["output_ok"]) == ("error: no rule", False)
    assert (seen["child"]["session"], seen["child"]["depth"]) == ("s1/a7", 1)
    assert seen["read"]["labels"] == {"harness": "claude-code", "source": "hook", "project": "embedded"}


def test_prompts_contents_output_and_secrets_never_reach_the_disk(hooks):
    hooks.store.environment["PROBANDA_URL"] = "nonsense"  # So that the spool keeps what the hook wrote.
    command = f'curl -H "Authorization: {SECRET}" x && echo PRIVATE words > a.txt'
    hooks.send("UserPromptSubmit", prompt="PRIVATE")
    hooks.call("1", "Write", {"file_path": "/a", "content": "PRIVATE"}, tool_response={"content": "PRIVATE"})
    hooks.call("2", "Bash", {"command": command}, "PostToolUseFailure", error=f"denied: {SECRET}\nPRIVATE")
    hooks.call("3", "apply_patch", {"command": "*** Begin Patch\n*** Add File: b\n+PRIVATE"}, harness="codex")
    native = {"type": "tool_call", "id": "4", "tool": "bash", "args": {"command": command, "note": "PRIVATE"}}
    claim = {"type": "claim", "id": "5", "subject": "backup", "text": SECRET, "note": "PRIVATE"}
    hooks.send(
        "PostToolUse", "dsh", events=[native, claim, {"type": "message", "role": "user", "text": "PRIVATE"}]
    )
    hooks.send("Stop", last_assistant_message="PRIVATE thoughts here.\n\nAll tests pass.")
    written = b"".join(file.read_bytes() for file in hooks.store.home.glob("hooks/*/spool/*"))
    assert written.count(b'"sightings"') == 6
    assert b"All tests pass" in written
    assert b"PRIVATE" not in written
    assert SECRET.encode() not in written


def test_a_codex_call_takes_its_outcome_and_name_from_the_rollout_and_is_unknown_without(hooks, tmp_path):
    def record(kind, **payload):
        return json.dumps({"timestamp": "2026-03-02T09:00:00Z", "type": kind, "payload": payload}) + "\n"

    rollout = tmp_path / "rollout.jsonl"
    rollout.write_text(
        record("session_meta", id="s1", cwd="/r")
        + record(
            "response_item",
            type="function_call",
            name="shell_command",
            call_id="c1",
            arguments='{"command":"make"}',
        )
        + record(
            "event_msg", type="item_completed", item={"type": "CommandExecution", "id": "c1", "exit_code": 2}
        )
    )
    for name, path in (("c1", rollout), ("c2", rollout), ("c3", None), ("c4", tmp_path)):
        hooks.call(name, "Bash", {"command": "make"}, harness="codex", transcript_path=path and str(path))
    seen = [(name, call["tool"], call.get("ok")) for name, call in calls(hooks).items()]
    assert seen == [("c1", "shell_command", False), *((f"c{n}", "exec_command", None) for n in (2, 3, 4))]
    assert hooks.store("ingest", rollout)["duplicates"] == 1


def test_prompts_replies_claims_compaction_and_the_end_are_events(hooks):
    hooks.send("UserPromptSubmit", prompt="Fix it")
    hooks.send("UserPromptSubmit", prompt="<task-notification>done</task-notification>")
    hooks.send("PostCompact")
    assert hooks.send("Stop", last_assistant_message="All tests pass.") == ""
    hooks.send("SessionEnd")
    seen = [event.get("role") or event["type"] for event in hooks.events()]
    assert seen == ["user", "compaction", "assistant", "claim", "session_end"]
    hooks.asleep()


def test_parallel_hooks_lose_nothing_and_a_repeat_counts_once(hooks):
    payloads = [hooks.payload("PostToolUse", tool_name="Read", tool_use_id=f"c{n % 8}") for n in range(10)]
    running = [hooks.start() for _ in payloads]
    for process, payload in zip(running, payloads, strict=True):
        process.stdin.write(json.dumps(payload))
        process.stdin.close()
    assert [process.wait() for process in running] == [0] * 10
    eventually(lambda: len(calls(hooks)) >= 8, what="the hooks that met their deadline")
    assert sorted(calls(hooks)) == [f"c{n}" for n in range(8)]


@pytest.mark.parametrize("is_on", [True, False])
def test_a_hook_that_is_held_up_past_its_deadline_returns_and_still_obeys_its_switch(hooks, is_on):
    config = hooks.store.home / "config.toml"
    config.unlink()
    os.mkfifo(config)  # Reading it lasts until this test writes.
    assert hooks.send("SessionEnd") == ""
    assert not list(hooks.store.home.glob("hooks/*/spool/*"))
    with config.open("w") as pipe:
        config.unlink()
        hooks.configure()
        pipe.write(f"[live]\nenabled = {json.dumps(is_on)}")
    eventually(lambda: list(hooks.store.home.glob("hooks/*/live-switches.json")))
    hooks.call("later")
    eventually(lambda: len(hooks.events()) > is_on)
    assert {event["type"] for event in hooks.events()} == {"tool_call", *["session_end"] * is_on}


@pytest.mark.parametrize(
    ("arguments", "given", "cause"),
    [
        (["claude-code"], b"", "not valid JSON"),
        (["codex"], b"\xff\x01{", "not valid JSON"),
        (["codex"], b"[1]", "no hook_event_name"),
        (["dsh"], b"[" * 100_000, "recursion"),
        (["emacs"], b"{}", "usage"),
        ([], b"{}", "usage"),
    ],
    ids=range(6),
)
def test_bad_input_exits_0_and_says_why(arguments, given, cause):
    ran = subprocess.run([PROGRAM, "hook", *arguments], input=given, capture_output=True)
    assert (ran.returncode, ran.stdout) == (0, b"")
    assert cause in ran.stderr.decode()


def test_the_agent_may_be_named_with_an_equals_sign(hooks):
    process = hooks.store.spawn("hook", "codex", "--agent=a=b", command=[PROGRAM], stdin=subprocess.PIPE)
    assert process.communicate(json.dumps(hooks.payload("PostCompact"))) == ("", "")
    assert {event["agent"] for event in hooks.events()} == {"a=b"}


def test_an_input_that_never_ends_meets_the_deadline(hooks):
    with hooks.start() as process:
        assert process.wait(60) == 0


def test_a_home_that_cannot_be_written_harms_nobody(hooks):
    hooks.store.environment["PROBANDA_HOME"] = str(hooks.store.home / "config.toml")
    process = hooks.start()
    out, err = process.communicate(json.dumps(hooks.payload("SessionStart")))
    assert (process.returncode, context_in(out, "")) == (0, "")
    assert "nothing was recorded" in err


def test_a_payload_with_a_mark_or_odd_text_reads_and_an_unusable_one_is_set_aside(hooks):
    payload = hooks.payload("PostToolUse", tool_name="Read", tool_input={"file_path": "/a\0\ud800"})
    for encoding in ("utf-8-sig", "utf-16"):
        given = json.dumps({**payload, "tool_use_id": encoding}).encode(encoding)
        subprocess.run([PROGRAM, "hook", "claude-code"], input=given, env=hooks.store.environment, check=True)
    hooks.call("nameless", tool=None)
    assert list(calls(hooks)) == ["utf-8-sig", "utf-16"]
    assert hooks.store.sql("SELECT reason FROM set_aside_rows") == [("tool: missing",)]


def test_an_ordinary_call_loads_nothing_heavy(hooks):
    hooks.call("first")  # This one reads the configuration.
    failure = {"tool_name": "Bash", "tool_use_id": "c", "error": "Exit code 1\nerror: x"}
    payload = hooks.payload("PostToolUseFailure", tool_input={"command": "pytest | tail"}, **failure)
    command = [sys.executable, "-X", "importtime", PROGRAM, "hook", "claude-code"]
    ran = subprocess.run(
        command, input=json.dumps(payload), env=hooks.store.environment, capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in ran.stderr.partition("| site\n")[2].splitlines()}
    assert "probanda.models.shell.logged_form" in loaded
    assert not loaded & {
        "pydantic",
        "typer",
        "sqlalchemy",
        "dataclasses",
        "typing",
        "orjson",
        "hashlib",
        "subprocess",
    }


@pytest.mark.parametrize("variables", [{}, {"XDG_DATA_HOME": "/data"}, {"PROBANDA_HOME": " ~/here "}])
def test_the_hook_finds_the_same_home_as_the_commands(variables, monkeypatch):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert Path(home()) == Settings.from_environment().home


def test_the_fingerprint_is_the_readers():
    given = {"z": [1, None, True], "a": {"é": 'x\n"\t\x1b😀'}}
    assert claude_code_call({"tool_input": given}, failed=False)["fingerprint"] == digest(given)


def test_a_full_spool_keeps_what_it_has_and_counts_the_rest(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SPOOL_ENTRIES", 2)
    folder = Folder(str(tmp_path))
    folder.make()
    names = [spool.put(folder, {"n": n}) for n in range(5)]
    assert (folder.names("spool"), names[2:], spool.dropped(folder)) == (names[:2], [None] * 3, 3)
