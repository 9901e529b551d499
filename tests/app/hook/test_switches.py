import json

import pytest

from probanda.app.hook.fast import entry

CALL = {"hook_event_name": "PostToolUse", "tool_use_id": "c", "tool_name": "Read", "tool_input": {}}


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("PROBANDA_HOME", str(tmp_path))
    monkeypatch.setattr(entry, "wake", lambda *_: None)
    return tmp_path / "config.toml"


def recorded(config):
    entry.run("claude-code", "a", CALL)
    return len(list(config.parent.glob("hooks/*/spool/*")))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("separator", ["\u2028", "\u2029", "\x85"])
def test_a_switch_holds_after_a_comment_with_a_unicode_line_break(config, capsys, separator, encoding):
    config.write_text(f"[live]\n# ours{separator}not yours\nrecordCalls = false\n", encoding)
    assert (recorded(config), capsys.readouterr().err) == (0, "")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda file: file.write_text("[live\nrecordCalls = false"),
        lambda file: file.write_text("[live]\nrecordCall = false"),
        lambda file: file.write_text("recordCalls = false"),
        lambda file: file.write_text('[live]\nrecordCalls = "never"'),
        lambda file: file.write_text("[live]\n[rules]\nrecordCalls = false"),
        lambda file: file.symlink_to("nowhere"),
    ],
    ids=["syntax", "misspelt", "no table", "value", "wrong table", "broken link"],
)
def test_a_configuration_that_cannot_be_read_records_nothing_and_says_so(config, capsys, spoil):
    spoil(config)
    assert recorded(config) == 0
    entry.run("claude-code", "a", {"hook_event_name": "UserPromptSubmit"})
    message = json.loads(capsys.readouterr().out)["systemMessage"]
    assert "records nothing" in message
    assert str(config) in message
    config.unlink()
    assert recorded(config) == 1


def test_a_named_configuration_that_is_missing_records_nothing(config, monkeypatch):
    monkeypatch.setenv("PROBANDA_CONFIG", str(config))
    assert recorded(config) == 0
