"""A read on the same machine does not miss what a hook has spooled."""

import json
import time

import pytest

from probanda.app.hook.fast import spool
from probanda.app.hook.fast.calls import claude_code_call
from probanda.app.hook.fast.folder import Folder
from probanda.app.hook.relay import catch_up


@pytest.fixture(autouse=True)
def _patience_for_a_busy_machine(monkeypatch):
    monkeypatch.setattr(catch_up, "WAIT_SECONDS", 120)


@pytest.fixture
def spooled(embedded, monkeypatch):
    """Spools one call as a hook does, with no background process to publish it."""

    def put(agent="claude-code", url=""):
        with monkeypatch.context() as patch:
            patch.setenv("PROBANDA_URL", url)
            folder = Folder.of(agent)
        folder.make()
        folder.write("about.json", json.dumps({"agent": agent}).encode())
        call = claude_code_call({"tool_name": "Read", "tool_use_id": "c1", "tool_input": {}}, failed=False)
        entry = {"harness": "claude-code", "session": "s1", "depth": 0, "at": time.time_ns() // 1_000_000}
        entry |= dict.fromkeys(("cwd", "model", "transcript_path", "project", "wants"), "")
        spool.put(folder, {**entry, "sightings": [call]})
        return folder

    monkeypatch.setenv("PROBANDA_HOME", str(embedded.home))
    return put


def calls(store):
    return sum(each["calls"] for each in store("tools"))


def test_a_command_sees_the_very_first_hook_and_one_that_waits_for_its_transcript(hooks, tmp_path):
    hooks.call("c1")
    assert calls(hooks.store) == 1
    hooks.send("UserPromptSubmit", prompt="go", transcript_path=str(tmp_path / "missing.jsonl"))
    hooks.call("c2")
    assert calls(hooks.store) == 2


def test_a_command_publishes_what_no_background_process_is_left_to(embedded, spooled):
    spooled("one"), spooled("two")
    (embedded.home / "hooks" / ".DS_Store").write_text("")
    assert calls(embedded) == 2


def test_a_spool_that_is_meant_for_a_server_stays_out_of_the_store(embedded, spooled):
    folder = spooled(url="http://127.0.0.1:1")
    assert calls(embedded) == 0
    assert len(folder.names("spool")) == 1


def test_a_background_process_that_is_stuck_gives_a_warning_and_no_hang(spooled, monkeypatch):
    spooled()
    monkeypatch.setattr(catch_up, "WAIT_SECONDS", 0)
    monkeypatch.setattr(catch_up, "is_awake", lambda _: True)
    [warning] = catch_up.catch_up()
    assert "claude-code do not count yet" in warning


def test_a_reminder_that_a_command_raises_comes_at_the_very_next_step_and_once(hooks):
    hooks.configure("reflection = false")
    hooks.call("c1")
    hooks.send("SessionEnd")
    hooks.asleep()
    hooks.store("reflection", "trigger", "--agent", "claude-code")
    assert "[Daily reflection]" in hooks.send("UserPromptSubmit", prompt="go on")
    assert calls(hooks.store) == 1
    assert hooks.call("c2") == ""
