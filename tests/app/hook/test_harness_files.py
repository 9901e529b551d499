"""What the background process takes from a harness's own file, with the ids of an import."""

import json
import time

import pytest

from probanda.app.hook.config import LiveConfig
from probanda.app.hook.fast import entry, mailbox
from probanda.app.hook.fast.folder import Folder
from probanda.app.hook.relay import relay as relaying
from probanda.app.hook.relay import translator
from probanda.app.hook.relay.relay import Relay
from probanda.models.rules.block import Rule, edit_rules
from support.dsh_logs import DshLog, text
from support.importing import Importer
from support.rollouts import Rollout, exited
from support.transcripts import Transcript

RULES = edit_rules("PRIVATE notes\n", [Rule("h-1", "Look first.")])


class Live:
    """Both halves of the hook in this process, with a new background process for each run."""

    def __init__(self, home):
        self.home, self.events, self.config = home, [], LiveConfig()

    def publish(self, events):
        self.events += events

    def hook(self, harness, event, **fields):
        entry.run(harness, harness, {"hook_event_name": event, "session_id": "s1", **fields})

    def relay(self, harness):
        relay = Relay(Folder.of(harness), harness, self.config, self)
        relay.gather()
        relay.publish()

    def __call__(self, harness, event, **fields):
        self.hook(harness, event, **fields)
        self.relay(harness)

    def of(self, kind):
        return [event for event in self.events if event.type == kind]


@pytest.fixture
def live(tmp_path, monkeypatch):
    monkeypatch.setenv("PROBANDA_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(entry, "wake", lambda *_: None)
    monkeypatch.setattr(entry, "_WAIT_SECONDS", {})
    monkeypatch.setattr(translator, "_SCRIPT_PATIENCE_MS", 600_000)
    return Live(tmp_path / "home")


def a_moment_ago():
    return time.time_ns() // 1_000_000 - 20_000


def imported_from(file):
    return Importer()(file, now=time.time_ns() // 1_000_000)


def a_turn(live, file):
    log, given = Transcript(at=a_moment_ago()), {"command": "ls PRIVATE"}
    live("claude-code", "SessionStart", transcript_path=str(file))
    log.prompt()
    log.record("attachment", attachment={"type": "instructions", "files": [{"path": "/a", "content": RULES}]})
    call = log.call("Bash", given, gitBranch="fix")
    log.result(call, "seven..")
    log.call("Bash", given)
    log.reply("All tests pass.")
    for record in log.records:
        if record["type"] == "assistant":
            record["message"]["usage"] = {"input_tokens": 5, "output_tokens": 2}
    file.write_bytes(b"".join(log.to_bytes().splitlines(keepends=True)[:-1]))
    live("claude-code", "PostToolUse", transcript_path=str(file), tool_use_id=call, tool_name="Bash")
    log.write(file)
    live("claude-code", "Stop", transcript_path=str(file), last_assistant_message="All tests pass.")


def test_rules_tokens_and_a_calls_details_come_from_the_transcript_once(live, tmp_path):
    a_turn(live, file := tmp_path / "s1.jsonl")
    imported, (unknown, known) = imported_from(file), live.of("session_start")
    assert (unknown.rules, [rule.hypothesis for rule in known.rules]) == (None, ["h-1"])
    assert [known.id] == [start.id for start in imported.of("session_start")]
    assert [usage.id for usage in live.of("usage")] == [usage.id for usage in imported.of("usage")]
    [call], [claim] = live.of("tool_call"), live.of("claim")
    assert (call.branch, call.result_chars, call.batch) == ("fix", 7, live.of("usage")[0].request)
    assert (len(live.of("usage")), claim.transcript) == (3, str(file))
    assert not [each for each in live.home.rglob("*") if each.is_file() and b"PRIVATE" in each.read_bytes()]


def test_the_switches_cover_what_comes_from_the_transcript(live, tmp_path):
    live.config = LiveConfig(record_calls=False, record_rules=False)
    a_turn(live, tmp_path / "s1.jsonl")
    assert ([start.rules for start in live.of("session_start")], live.of("usage")) == ([None], [])


def test_tokens_from_while_recording_was_off_are_not_made_up_for(live, tmp_path):
    log, file = Transcript(at=a_moment_ago()), tmp_path / "s1.jsonl"
    live("claude-code", "PostToolUse", transcript_path=str(file), tool_use_id="c", tool_name="Read")
    (live.home / "config.toml").write_text("[live]\nenabled = true  # Again.")
    log.reply("Done.")
    log.records[-1]["message"]["usage"] = {"input_tokens": 5}
    live("claude-code", "SessionEnd", transcript_path=str(log.write(file)))
    assert [event.type for event in live.events] == ["tool_call", "session_end"]


def test_a_fork_and_a_subagent_say_where_they_come_from(live):
    live("claude-code", "SessionStart", source="fork")
    live(
        "claude-code",
        "PostToolUse",
        agent_id="a7",
        tool_use_id="c",
        tool_name="Bash",
        tool_response={"stdout": "hi"},
    )
    start, call = live.events
    assert (start.id, start.forked, call.parent_session, call.result_chars) == ("s1:forked", True, "s1", 2)


def test_a_hook_that_expects_a_notice_is_not_answered_before_codex_logs_its_call(live, tmp_path, monkeypatch):
    monkeypatch.setattr(translator, "PATIENCE_MS", 600_000)
    monkeypatch.setattr(relaying, "_AWAITS_ITS_CALL_MS", 600_000)
    monkeypatch.setattr(relaying, "_ANSWERED_WITHIN_MS", 600_000)
    log, file, folder = Rollout("s1", at=a_moment_ago()), tmp_path / "rollout.jsonl", Folder.of("codex")
    folder.make()
    mailbox.keep_keywords(folder, [["push"]])
    push = log.call("exec_command", {"cmd": "git push"})
    log.write(file)
    fields = {"tool_use_id": push, "tool_name": "Bash", "tool_input": {"command": "git push"}}
    live.hook("codex", "PostToolUse", transcript_path=str(file), **fields)

    relay = Relay(folder, "codex", live.config, live)
    relay.gather()
    assert not relay.is_awaited
    log.result(push, exited(0))
    log.write(file)
    relay.gather()
    assert relay.is_awaited


def test_a_scripts_calls_have_the_readers_ids_where_codex_logs_no_items(live, tmp_path):
    log, file = Rollout("s1", at=a_moment_ago()), tmp_path / "rollout.jsonl"
    commands = ("make", "ls", "make")
    script = log.call(
        "exec", "".join(f"text(await tools.exec_command({{cmd: '{each}'}}));\n" for each in commands)
    )
    log.write(file)
    for number, command in enumerate(commands):
        fields = {"tool_use_id": f"exec-{number}", "tool_name": "Bash", "tool_input": {"command": command}}
        live("codex", "PostToolUse", transcript_path=str(file), **fields)
    assert live.events == []  # Their outcomes come with the script's end.
    printed = [
        "Script completed\nOutput:\n",
        *(json.dumps({"exit_code": code, "output": ""}) for code in (2, 0, 0)),
    ]
    log.result(script, [{"type": "input_text", "text": each} for each in printed])
    log.write(file)
    live.relay("codex")
    imported = [(call.id, call.ok) for call in imported_from(file).calls if call.tool != "exec"]
    assert [(call.id, call.ok) for call in live.of("tool_call")] == imported
    assert [ok for _, ok in imported] == [False, True, True]


@pytest.mark.parametrize(
    ("output", "is_error", "ok", "error"),
    [
        ("[stderr]\nerror: no rule\n[exit code: 2]", False, False, "error: no rule"),
        ("[shell exited: code 3]\nA new shell was started.", False, False, "Exit code 3"),
        ("[timed out after 50ms]", False, False, "timed out after 50ms"),
        ("Error: tool call aborted before dispatch", True, None, "cancelled"),
        ("Error: The user rejected it", True, None, "refused"),
    ],
)
def test_the_dsh_plugins_raw_results_are_judged_as_in_the_log(live, tmp_path, output, is_error, ok, error):
    log, given = DshLog("s1"), {"command": "make", "workdir": "sub"}
    log.tool("bash", given, output, is_error=is_error)
    [logged] = Importer()(log.write(tmp_path / "session.jsonl")).calls
    raw = {"tool": "bash", "arguments": given, "result": {"isError": is_error, "content": text(output)}}
    live("dsh", "Stop", cwd="/repo", events=[{"type": "dsh/call", "id": logged.id, **raw}])
    fields = {"id", "ok", "error", "args", "cwd", "fingerprint", "result_chars"}
    assert [call.model_dump(include=fields) for call in live.events] == [logged.model_dump(include=fields)]
    assert (logged.ok, logged.error) == (ok, error)


def test_results_that_an_earlier_plugin_judged_itself_still_count(live):
    call = {"type": "tool_call", "tool": "bash", "args": {"command": "make"}, "ok": True, "background": False}
    events = [
        call | {"id": "1", "exit_code": 2, "output": "error: no rule"},
        call | {"id": "2", "ok": None, "error": "refused"},
    ]
    live("dsh", "SessionStart", events=events)
    assert [(call.ok, call.error) for call in live.of("tool_call")] == [
        (False, "error: no rule"),
        (None, "refused"),
    ]
