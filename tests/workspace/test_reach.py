import subprocess
from pathlib import Path

import pytest

from probanda.models.rules.block import Rule, edit_rules
from probanda.workspace.rules_file import RulesFile


def warning(workspace, files, name="AGENTS.md", harness="claude-code"):
    for path, text in files.items():
        (workspace / path).parent.mkdir(parents=True, exist_ok=True)
        (workspace / path).write_text(text, encoding="utf-8")
    return RulesFile(workspace, name).reach_warning(harness)


@pytest.mark.parametrize(
    "files",
    [
        {"CLAUDE.md": "\ufeff@AGENTS.md\r\n"},
        {"CLAUDE.md": "See @./AGENTS.md for more."},
        {".claude/CLAUDE.md": "@../AGENTS.md"},
        {"CLAUDE.md": "@docs/a.md", "docs/a.md": "@../AGENTS.md"},
    ],
)
def test_an_import_reaches_claude_code_only_in_the_root(tmp_path, files):
    assert "in a subfolder" in warning(tmp_path, files)


@pytest.mark.parametrize(
    "text",
    [
        "Read AGENTS.md",
        "Write ` @AGENTS.md `",
        "```\n@AGENTS.md\n```",
        "<!--\n@AGENTS.md\n-->",
        "me@AGENTS.md @AGENTS.md.old @docs/AGENTS.md",
        "@CLAUDE.md @~nobody-here/x @\0 @. @" + "x" * 5000,
    ],
    ids=range(6),
)
def test_a_mention_is_not_an_import(tmp_path, text):
    assert f"reads {tmp_path}/CLAUDE.md, and so not AGENTS.md" in warning(tmp_path, {"CLAUDE.md": text})


@pytest.mark.parametrize(("link", "real"), [("CLAUDE.md", "AGENTS.md"), ("AGENTS.md", "CLAUDE.md")])
def test_a_link_either_way_reaches_claude_code(tmp_path, link, real):
    (tmp_path / link).symlink_to(real)
    assert warning(tmp_path, {real: "Notes"}) is None


@pytest.mark.parametrize("name", ["CLAUDE.local.md", "../CLAUDE.md", "sub/CLAUDE.md"])
def test_any_claude_md_on_the_way_hides_agents_md(tmp_path, name):
    subprocess.run(["git", "init", "-q", workspace := tmp_path / "work"], check=True)
    assert str((workspace / name).resolve()) in warning(workspace, {name: "Notes"})


def test_the_users_personal_file_hides_nothing():
    assert warning(Path.home() / "work", {"../.claude/CLAUDE.md": "Notes"}) is None


@pytest.mark.parametrize("harness", ["claude-code", "codex", "dsh"])
def test_only_a_file_that_the_harness_reads_itself_needs_no_warning(tmp_path, harness):
    assert warning(tmp_path, {}, harness=harness) is None
    assert "RULES.md" in warning(tmp_path, {}, "RULES.md", harness)


def test_claude_code_reads_its_own_files(tmp_path):
    assert [warning(tmp_path, {}, name) for name in ("CLAUDE.md", ".claude/rules/ours.md")] == [None, None]


def test_codexs_budget_covers_the_folders_above_and_follows_its_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    rules = edit_rules("", [Rule("h-1", "Look first.")])
    files = {"../.git/HEAD": "", "../AGENTS.md": "x" * 32_700, "AGENTS.md": rules + "x" * 50_000}
    assert "first 32,768 bytes" in warning(tmp_path / "sub", files, harness="codex")
    assert (
        warning(tmp_path / "sub", {"../codex/config.toml": "project_doc_max_bytes = 33000"}, harness="codex")
        is None
    )


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ('project_doc_fallback_filenames = ["RULES.md"]', "RULES.md"),
        ("projects = [", "AGENTS.md"),
        ("projects = 1", "AGENTS.md"),
    ],
)
def test_codexs_other_names_count_and_odd_settings_are_passed_by(tmp_path, monkeypatch, settings, name):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    assert warning(tmp_path, {"config.toml": settings}, name, "codex") is None
