"""The manual's commands exist, its links lead somewhere, and its walk-throughs run as written."""

import re
import shlex
import shutil

import pytest
import typer

from probanda.app.cli.commands import COMMANDS, command_line
from support.services import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND_LINE = typer.main.get_command(command_line())


def shell_lines(page):
    blocks = re.findall(r"(?ms)^```sh\n(.*?)^```", page.read_text())
    return [
        line
        for block in blocks
        for line in block.replace("\\\n", " ").splitlines()
        if line.startswith("probanda ")
    ]


def test_each_command_is_found_without_importing_the_others():
    for names in COMMANDS.values():
        assert set(typer.main.get_command(command_line(names[0])).commands) == set(names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_flag_on_a_page_exists(page):
    for mention in [*shell_lines(page), *re.findall(r"`(probanda [^`\n]+)`", page.read_text())]:
        words, command = re.split(r" -- | [|&>#]", mention)[0].split()[1:], COMMAND_LINE
        while hasattr(command, "commands") and words and re.fullmatch(r"[a-z][a-z-]*", words[0]):
            assert words[0] in command.commands, mention
            command = command.commands[words.pop(0)]
        flags = {"--help", *(name for each in command.params for name in (*each.opts, *each.secondary_opts))}
        if not hasattr(command, "commands"):
            unquoted = re.sub(r"\"[^\"]*\"|'[^']*'", "", " ".join(words))
            assert set(re.findall(r"--[a-z][a-z-]*", unquoted)) <= flags, mention


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_on_a_page_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "name", ["README.md", "docs/hypotheses.md", "docs/analysis.md", "docs/operations.md"]
)
def test_a_walk_through_runs_as_written(embedded, tmp_path, monkeypatch, name):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    lines = shell_lines(ROOT / name)
    assert lines
    for line in lines:
        ran = embedded.run(*shlex.split(line, comments=True)[1:])
        assert ran.code == 0, f"{line}\n{ran.err}"
    assert (tmp_path / "AGENTS.md").exists() == any("--rule" in line for line in lines)
