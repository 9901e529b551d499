"""With the real harnesses, the rules that count as in force are those that the model received."""

import subprocess
import time

import pytest

from probanda.models.rules.block import Rule, edit_rules
from probanda.workspace.rules_file import RulesFile
from support.harnesses import ClaudeCode, Codex
from support.importing import Importer
from support.scripted_model import Say, text_of

pytestmark = pytest.mark.harness

RULES = {"top": "Obey the rule at the top.", "nested": "Obey the nested rule."}
TOP, NESTED = (edit_rules("", [Rule(*rule)]) for rule in RULES.items())
RELEASED = "<!-- Added by probanda install, so that confirmed rules reach Claude Code. -->\n@AGENTS.md\n"
UNTRUSTED = '[projects."WORKSPACE"]\ntrust_level = "untrusted"\n'


def prepare(harness, files):
    """Beside an AGENTS.md with the top rule. A text that starts with `->` makes a link."""
    top = harness.workspace
    subprocess.run(["git", "init", "-q", top], check=True)
    (top / "sub").mkdir()
    for name, content in {"AGENTS.md": TOP, **files}.items():
        path = harness.home / name[2:] if name.startswith("~/") else top / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content.startswith("->"):
            path.symlink_to(content[2:])
        else:
            path.write_text(content.replace("WORKSPACE", str(top)))


def session_in(harness, folder):
    """The rules that the model received, and the one record that an import makes of them."""
    harness.workspace /= folder
    [request] = harness.run("Hello", [Say("Done.")]).requests
    [start] = Importer()(*harness.logs(), now=time.time_ns() // 1_000_000).of("session_start")
    received = [name for name, rule in RULES.items() for _ in range(text_of(request).count(rule))]
    assert sorted(rule.hypothesis for rule in start.rules) == sorted(received)
    return received, start


# The files, then the rules that arrive in the root and in the subfolder.
CASES = {
    (ClaudeCode, "plain"): ({"sub/AGENTS.md": NESTED}, "top", "top nested"),
    (ClaudeCode, "import"): ({"CLAUDE.md": "@AGENTS.md\n", "sub/AGENTS.md": NESTED}, "top", ""),
    (ClaudeCode, "link"): ({"CLAUDE.md": "->AGENTS.md"}, "top", "top"),
    (ClaudeCode, "rules folder"): ({"CLAUDE.md": "Notes", ".claude/rules/a.md": NESTED}, "nested", "nested"),
    (Codex, "plain"): ({"sub/AGENTS.md": NESTED}, "top", "top nested"),
    (Codex, "budget"): ({"AGENTS.md": "Notes\n" * 5500 + TOP, "sub/AGENTS.md": NESTED}, "", ""),
    (Codex, "shared budget"): ({"AGENTS.md": TOP + "Notes\n" * 5430, "sub/AGENTS.md": NESTED}, "top", "top"),
    (Codex, "override"): ({"AGENTS.override.md": "Notes", "sub/AGENTS.md": NESTED}, "", "nested"),
    (Codex, "untrusted"): ({"~/.codex/config.toml": UNTRUSTED}, "", ""),
}


@pytest.mark.parametrize(
    "folder", [pytest.param(".", marks=pytest.mark.long), "sub"], ids=["root", "subfolder"]
)
@pytest.mark.parametrize(("kind", "case"), CASES, ids=[f"{kind.name}, {case}" for kind, case in CASES])
def test_an_import_and_the_warning_agree_with_what_the_model_received(
    kind, case, folder, tmp_path, monkeypatch
):
    harness, (files, in_root, in_subfolder) = kind(tmp_path), CASES[kind, case]
    prepare(harness, files)
    monkeypatch.setenv("CODEX_HOME", str(harness.home / ".codex"))
    always_arrives = "top" in in_root and "top" in in_subfolder
    assert (RulesFile(harness.workspace).reach_warning(harness.name) is None) == always_arrives
    assert session_in(harness, folder)[0] == (in_root if folder == "." else in_subfolder).split()


@pytest.mark.parametrize(
    ("kind", "files", "arriving"),
    [
        (ClaudeCode, {"CLAUDE.md": RELEASED, "sub/AGENTS.md": NESTED}, ["top", "nested"]),
        (ClaudeCode, {"CLAUDE.md": "Notes"}, ["top"]),
        (ClaudeCode, {"sub/CLAUDE.md": NESTED}, ["top", "nested"]),
        (Codex, {"AGENTS.override.md": "Notes", "sub/AGENTS.md": NESTED}, ["nested"]),
    ],
    ids=["an earlier install", "CLAUDE.md", "nested CLAUDE.md", "codex"],
)
def test_after_install_the_hooks_record_what_a_session_in_a_subfolder_received(kind, files, arriving, hooks):
    harness = kind(hooks.store.folder, hooks.store.environment)
    prepare(harness, files)
    notes = " ".join(harness.probanda("install", harness.name)["notes"])
    assert ("AGENTS.md" in notes) == ("top" not in arriving)
    if kind is Codex:
        harness.trust_hooks()
    received, start = session_in(harness, "sub")
    [live] = [event for event in hooks.events() if "rules" in event]
    assert (received, live["id"], live["rules"]) == (arriving, start.id, start.model_dump()["rules"])
