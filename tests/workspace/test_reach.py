import pytest

from probanda.workspace.rules_file import RulesFile


def warning(workspace, files, name="AGENTS.md"):
    for path, text in files.items():
        (workspace / path).parent.mkdir(exist_ok=True)
        (workspace / path).write_text(text, encoding="utf-8")
    return RulesFile(workspace, name).reach_warning("claude-code")


@pytest.mark.parametrize(
    "files",
    [
        {"CLAUDE.md": "\ufeff@AGENTS.md\r\n"},
        {"CLAUDE.md": "See @./AGENTS.md for more."},
        {".claude/CLAUDE.md": "@../AGENTS.md"},
        {"CLAUDE.md": "@docs/a.md", "docs/a.md": "@../AGENTS.md"},
    ],
)
def test_an_import_reaches_claude_code(tmp_path, files):
    assert warning(tmp_path, files) is None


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
    assert f"Add the line `@AGENTS.md` to {tmp_path}/CLAUDE.md" in warning(tmp_path, {"CLAUDE.md": text})


@pytest.mark.parametrize(("link", "real"), [("CLAUDE.md", "AGENTS.md"), ("AGENTS.md", "CLAUDE.md")])
def test_a_link_either_way_reaches_claude_code(tmp_path, link, real):
    (tmp_path / link).symlink_to(real)
    assert warning(tmp_path, {real: "Notes"}) is None


def test_the_fix_for_a_missing_file_works(tmp_path):
    line = warning(tmp_path, {}, "my rules.md").split("`")[1]
    assert warning(tmp_path, {"CLAUDE.md": line}, "my rules.md") is None


def test_no_warning_when_the_harness_reads_the_file_itself(tmp_path):
    assert warning(tmp_path, {}, "CLAUDE.md") is None
    assert RulesFile(tmp_path).reach_warning("codex") is None
    assert RulesFile(tmp_path).reach_warning(None) is None
