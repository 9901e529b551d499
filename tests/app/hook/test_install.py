import json
import re
import shlex
import tomllib
from pathlib import Path

import pytest

from probanda.models.rules.block import Rule
from probanda.workspace.rules_file import RulesFile
from support.hooks import PROGRAM
from support.places import ROOT

RELEASED = "<!-- Added by probanda install, so that confirmed rules reach Claude Code. -->\n@AGENTS.md\n"
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./audit.sh"}]}


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    (folder := tmp_path / "work").mkdir()
    monkeypatch.chdir(folder)
    return folder


def save(name, content):
    path = Path.home() / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path


def changed(reply):
    return [Path(each["file"]).name for each in reply["files"] if each["changed"]]


def test_claude_code_keeps_the_users_settings_and_gets_them_back(embedded, workspace):
    before = {"model": "x\ud800", "hooks": {"PostToolUse": [THEIRS]}}
    settings, state = (
        save(".claude/settings.json", before),
        save(".claude.json", {"mcpServers": {"other": {}}}),
    )
    (workspace / "CLAUDE.md").write_bytes(b"# Ours\r\nno end")

    reply = embedded("install", "claude-code")
    after = json.loads(settings.read_text())
    assert after["hooks"]["PostToolUse"][0] == THEIRS
    assert after["hooks"]["PostToolUseFailure"][0]["hooks"][0]["command"] == f"{PROGRAM} hook claude-code"
    assert json.loads(state.read_text())["mcpServers"]["probanda"]["args"] == ["mcp"]
    assert (workspace / ".claude/CLAUDE.md").resolve() == workspace / "AGENTS.md"
    assert json.loads(Path(reply["files"][0]["backup"]).read_text()) == before
    assert embedded("reflection", "get", "--agent", "claude-code")["installed"]
    assert changed(embedded("install", "claude-code")) == []

    embedded("uninstall", "claude-code")
    assert json.loads(settings.read_text()) == before
    assert json.loads(state.read_text()) == {"mcpServers": {"other": {}}}
    assert (workspace / "CLAUDE.md").read_bytes() == b"# Ours\r\nno end"
    assert changed(embedded("uninstall", "claude-code")) == []


def test_codex_keeps_comments_and_the_place_that_its_trust_is_tied_to(embedded):
    before = '\ufeff# mine\r\nmodel = "x"  # why\r\n\r\n[mcp_servers.other]\r\ncommand = "o"\r\n'
    config, hooks = save(".codex/config.toml", before.encode()), Path.home() / ".codex/hooks.json"
    assert "/hooks" in " ".join(embedded("install", "codex")["notes"])
    assert config.read_bytes().startswith(before.encode())
    assert (
        "PROBANDA_HOME" in tomllib.loads(config.read_text("utf-8-sig"))["mcp_servers"]["probanda"]["env_vars"]
    )
    assert changed(embedded("install", "codex")) == []

    edited = json.loads(hooks.read_text())
    edited["hooks"]["Stop"].append(THEIRS)
    hooks.write_text(json.dumps(edited))
    embedded("install", "codex", "--agent", "it's $(me)")
    ours, theirs = json.loads(hooks.read_text())["hooks"]["Stop"]
    assert (shlex.split(ours["hooks"][0]["command"])[-1], theirs) == ("it's $(me)", THEIRS)

    embedded("uninstall", "codex")
    assert config.read_bytes().rstrip() == before.encode().rstrip()
    assert json.loads(hooks.read_text()) == {"hooks": {"Stop": [THEIRS]}}


@pytest.mark.parametrize("flags", ["claude-code", "claude-code --project", "codex", "codex --project", "dsh"])
def test_uninstall_removes_the_files_that_install_made(embedded, workspace, flags):
    made = [Path(each["file"]) for each in embedded("install", *flags.split())["files"] if each["changed"]]
    embedded("install", *flags.split(), "--agent", "renamed")
    assert made
    embedded("uninstall", *flags.split())
    assert [path for path in made if path.exists() or path.is_symlink()] == []


def test_uninstall_leaves_an_empty_file_that_was_the_users(embedded):
    settings = save(".claude/settings.json", {})
    embedded("install", "claude-code")
    embedded("uninstall", "claude-code")
    assert json.loads(settings.read_text()) == {}


@pytest.mark.parametrize("harness", ["claude-code", "codex", "dsh"])
def test_a_dry_run_and_an_idle_uninstall_write_nothing(embedded, workspace, harness):
    assert changed(embedded("install", harness, "--dry-run"))
    assert changed(embedded("uninstall", harness)) == []
    assert [*Path.home().iterdir(), *workspace.iterdir(), *embedded.folder.iterdir()] == []


@pytest.mark.parametrize(
    ("harness", "name", "content", "cause"),
    [
        ("claude-code", ".claude.json", b'{\n"a": }', "line 2"),
        ("claude-code", ".claude/settings.json", b'{"hooks": {"Stop": 1}}', "hooks.Stop: expected a list"),
        ("claude-code", ".claude/settings.json", b"[]", "expected a JSON object"),
        ("codex", ".codex/config.toml", b"\nmodel = ", "line 2"),
        ("codex", ".codex/config.toml", b"mcp_servers = 1", "mcp_servers: expected a table"),
    ],
)
def test_one_unreadable_file_stops_every_change(embedded, workspace, harness, name, content, cause):
    path = save(name, content)
    message = embedded.error("install", harness)
    assert str(path) in message
    assert cause in message
    assert [file for file in (*Path.home().rglob("*"), *workspace.iterdir()) if file.is_file()] == [path]


def test_a_project_install_leaves_other_projects_alone(embedded, workspace):
    (workspace / ".git").mkdir()
    embedded("install", "claude-code", "--project")
    embedded("install", "codex", "--project")
    assert "hook claude-code" in (workspace / ".claude/settings.local.json").read_text()
    assert "hook codex" in (workspace / ".codex/hooks.json").read_text()
    assert [file.name for file in Path.home().iterdir()] == [".claude.json"]
    assert list(json.loads((Path.home() / ".claude.json").read_text())["projects"]) == [str(workspace)]


def test_claude_md_that_reaches_the_rules_already_is_left_alone(embedded, workspace):
    (workspace / "CLAUDE.md").symlink_to("AGENTS.md")
    assert changed(embedded("install", "claude-code")) == ["settings.json", ".claude.json"]
    embedded("uninstall", "claude-code")
    assert (workspace / "CLAUDE.md").is_symlink()


def links_in(workspace):
    return [path.relative_to(workspace).as_posix() for path in workspace.rglob("*") if path.is_symlink()]


@pytest.mark.parametrize(
    ("own", "link"), [("", ".claude/rules/probanda.md"), ("Ours\n", ".claude/CLAUDE.md")]
)
@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_an_earlier_installs_import_gives_way_to_a_link_or_goes(embedded, workspace, own, link, command):
    (file := workspace / "CLAUDE.md").write_text(f"{own}\n{RELEASED}" if own else RELEASED)
    notes = embedded(command, "claude-code")["notes"]
    assert (file.read_text() if file.exists() else None) == (own or None)
    assert (links_in(workspace), "AGENTS.md" in str(notes)) == ([link] * (command == "install"), False)


def test_the_link_follows_the_users_files_and_stays_while_there_is_a_rule(embedded, workspace):
    embedded("install", "claude-code")
    (workspace / ".claude/CLAUDE.md").write_text("Ours")
    RulesFile(workspace).apply(add=[Rule("h-1", "Look first.")])
    embedded("install", "claude-code")
    embedded("uninstall", "claude-code")
    assert links_in(workspace) == ["CLAUDE.md"]
    assert "Look first." in (workspace / "CLAUDE.md").read_text()


def test_with_no_name_free_for_a_link_an_import_is_added_with_a_warning(embedded, workspace):
    (workspace / ".claude").mkdir()
    for name in ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"):
        (workspace / name).write_bytes(b"Ours\r\n")
    assert "in a subfolder" in str(embedded("install", "claude-code")["notes"])
    assert (workspace / "CLAUDE.md").read_bytes().endswith(b"\r\n@AGENTS.md\r\n")
    assert changed(embedded("install", "claude-code")) == []


def test_an_install_in_the_home_folder_gives_other_projects_no_rules(embedded):
    embedded("install", "claude-code", "--workspace", Path.home())
    assert links_in(Path.home()) == []


def test_codex_passes_on_the_database_login_and_waits_for_a_long_run(embedded):
    embedded("install", "codex")
    server = tomllib.loads((Path.home() / ".codex/config.toml").read_text())["mcp_servers"]["probanda"]
    assert {"PGPASSWORD", "PGPASSFILE", "PGSSLROOTCERT"} <= set(server["env_vars"])
    assert server["tool_timeout_sec"] > 2 * 600
    documented = set(re.findall(r"PROBANDA_KAFKA_\w+", (ROOT / "docs/commands.md").read_text()))
    assert set() < documented <= set(server["env_vars"])
