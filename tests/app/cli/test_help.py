import re
import shlex
from importlib.metadata import version

import pytest
import typer

from probanda.app.cli.examples import EXAMPLES
from probanda.app.cli.root import command_line
from support.places import ROOT

PROBANDA = typer.main.get_command(command_line())


def commands_under(group, path=()):
    yield " ".join(path), group
    for name, command in getattr(group, "commands", {}).items():
        yield from commands_under(command, (*path, name))


COMMANDS = dict(commands_under(PROBANDA))
LEAVES = [name for name, command in COMMANDS.items() if not hasattr(command, "commands")]


def parse(line):
    """Returns the command's name, and raises on a usage error. Nothing is run."""
    program, *words = shlex.split(re.split(r" (?:>>|>|<) ", line)[0])
    assert program == "probanda"
    command, path = PROBANDA, []
    while hasattr(command, "commands"):
        path.append(words.pop(0))
        command = command.commands[path[-1]]
    command.make_context(path[-1], [word for word in words if word != "--help"])
    return " ".join(path)


def test_every_command_has_examples_of_its_own_that_parse():
    assert set(EXAMPLES) == {"", *LEAVES}
    for name in LEAVES:
        assert {parse(line) for line in EXAMPLES[name]} == {name}
    assert {parse(line) for line in EXAMPLES[""]} <= set(LEAVES)


@pytest.mark.parametrize("line", ["probanda list --evidnce", "probanda show", "probanda review x approve"])
def test_a_wrong_example_would_not_parse(line):
    with pytest.raises(Exception, match=r"(?i)no such option|missing|approve"):
        parse(line)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_whole_examples_and_no_python_type(embedded, name):
    ran = embedded.run(*name.split(), "--help")
    lines = [line.strip() for line in ran.out.strip().splitlines()]
    assert ran.code == 0
    assert lines[-1].startswith(f"probanda {name}")
    assert set(EXAMPLES.get(name, ())) <= set(lines)
    assert not re.search(r"<[a-z][^ >]*>|\bbool\b|list\[|\.\.\.[]}]\.\.\.|\[\[", ran.out)
    assert [each.name for each in COMMANDS[name].params if not each.help and not each.hidden] == []
    assert not embedded.home.exists()


def test_the_examples_of_the_loop_run(embedded, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    embedded("report", ROOT / "examples/transcripts")
    (tmp_path / "probes.toml").write_bytes((ROOT / "examples/probes.toml").read_bytes())
    for name in ("add", "show", "backtest", "compare", "review", "effect", "export", "reflection set"):
        for line in EXAMPLES[name]:
            ran = embedded.run(*shlex.split(line)[1:])
            assert ran.code == 0, f"{line}\n{ran.err}"


def test_the_version_is_the_packages(embedded):
    assert embedded.run("--version").out == f"probanda {version('probanda')}\n"


def test_the_page_of_commands_lists_them_all():
    page = (ROOT / "docs/commands.md").read_text()
    assert [name for name in LEAVES if not re.search(rf"`{name}[` ]", page)] == []
