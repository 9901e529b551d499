"""The manual's commands exist, its links lead somewhere, and its examples run as written."""

import importlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import pytest
import typer

from probanda.app.cli.root import COMMANDS, command_line
from probanda.app.config import Config
from support import plugin_files
from support.manual import PAGES, Terminal, blocks, commands_in, examples_on
from support.places import ROOT
from support.samples import SAMPLES
from support.serving import serving

COMMAND_LINE = typer.main.get_command(command_line())
README, DOCS = PAGES[0], ROOT / "docs"


def each_page(pages=PAGES):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def test_each_command_is_found_without_importing_the_others():
    for names in COMMANDS.values():
        assert set(typer.main.get_command(command_line(names[0])).commands) == set(names)


@each_page()
def test_every_command_and_flag_on_a_page_exists(page):
    typed = "\n".join(each for block in blocks(page, "(?:sh|console)") for each in commands_in(block))
    for mention in [
        *re.findall(r"\bprobanda [^\n]+", typed),
        *re.findall(r"`(probanda [^`\n]+)`", page.read_text()),
    ]:
        words, command = re.split(r" -- | [|&>#]", mention)[0].split()[1:], COMMAND_LINE
        while hasattr(command, "commands") and words and re.fullmatch(r"[a-z][a-z-]*", words[0]):
            assert words[0] in command.commands, mention
            command = command.commands[words.pop(0)]
        flags = {"--help", *(name for each in command.params for name in (*each.opts, *each.secondary_opts))}
        if not hasattr(command, "commands"):
            unquoted = re.sub(r"\"[^\"]*\"|'[^']*'", "", " ".join(words))
            assert set(re.findall(r"--[a-z][a-z-]*", unquoted)) <= flags, mention


@each_page()
def test_every_link_on_a_page_leads_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], name


def test_the_readme_links_to_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in README.read_text()] == []


def test_every_example_of_the_configuration_is_valid():
    tables = [tomllib.loads(block) for page in PAGES for block in blocks(page, "toml")]
    configurations = [
        each
        for each in tables
        if "project" not in each and not isinstance(each.get("hypotheses", each.get("rules")), list)
    ]
    assert configurations
    for each in configurations:
        Config.model_validate(each)


def test_the_promised_python_names_exist_and_cover_the_examples():
    rows = re.findall(r"(?m)^\| `(probanda\.[\w.]+)` \| ([^|]+)", (DOCS / "contributing.md").read_text())
    promised = {(module, name) for module, names in rows for name in re.findall(r"\w+", names)}
    assert [each for each in promised if not hasattr(importlib.import_module(each[0]), each[1])] == []
    code = "".join(block for page in PAGES for block in blocks(page, "python"))
    imports = re.findall(r"(?m)^from (probanda\S+) import (.*)", code)
    assert set() < {(module, name) for module, names in imports for name in names.split(", ")} <= promised


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """The current folder, as a clone is after `make run`."""
    folder = tmp_path / "checkout"
    shutil.copytree(ROOT / "examples", folder / "examples")
    (folder / ".venv").symlink_to(sys.prefix)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("DSH_HOME", raising=False)
    return folder


def shell(script, path=os.defpath):
    ran = subprocess.run(
        ["bash", "-ec", script], env={**os.environ, "PATH": path}, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    return " ".join(ran.stdout.split())


def test_make_run_prints_the_readmes_sample_and_leaves_the_users_store_alone(checkout):
    (sample,) = blocks(README, "text")
    assert " ".join(sample.split()) in shell(f"sh {ROOT}/scripts/run.sh")
    assert list(Path.home().iterdir()) == []


def test_the_readme_leads_from_a_users_transcripts_to_a_rule(checkout):
    shutil.copytree(checkout / "examples/transcripts", Path.home() / ".claude/projects")
    (steps,) = [block for block in blocks(README, "sh") if "probanda adopt" in block]
    assert "Not enough yet: no session" in shell(steps, f"{checkout}/.venv/bin{os.pathsep}{os.defpath}")
    assert "- Use `python3 -m`, not `python -m`." in (checkout / "AGENTS.md").read_text()


def write_logs(files):
    for name, sample in files.items():
        path = Path(name).expanduser()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(record) + "\n" for record in sample))


def prepare(page, terminal):
    """What the page takes its reader to have already. Returns what `ID` stands for."""
    (Path.home() / "code/shop").mkdir(parents=True)
    match page.stem:
        case "claims" | "operations" | "rules" | "sql":
            terminal.type("probanda report examples/transcripts")
        case "experiments":
            Path("Makefile").write_text("lint test:\n\t@echo METRIC time=1\n")
            terminal.type("git init -q")
        case "ingest":
            homes = {
                "~/.claude/projects": "claude-code",
                "~/.codex/sessions": "codex",
                "~/.dsh/sessions": "dsh",
            }
            write_logs({f"{home}/log.jsonl": SAMPLES[harness] for home, harness in homes.items()})
            write_logs({"events.jsonl": SAMPLES["native"]})
            beat = {"at": plugin_files.at(0), "summary": "自我安排"}
            write_logs({"~/.dsh/life-core/life-log.jsonl": [beat]})
            plugin_files.self_test(Path.home() / ".dsh", plugin_files.hypothesis("h-old-1"))
            Path("AGENTS.md").write_text("# Notes\n")
            return "h-old-1"
        case "privacy":
            call = {"type": "tool_call", "id": "c1", "agent": "builder-3", "tool": "read", "ok": True}
            write_logs(
                {"calls.jsonl": [{**call, "at": "2026-02-02T09:00:00Z", "labels": {"customer": "cust-1"}}]}
            )
            terminal.type("probanda ingest calls.jsonl")
        case "events":
            write_logs({"traces.json": SAMPLES["otel"]})
    return "ID"


@each_page([page for page in PAGES[1:] if examples_on(page)])
def test_the_examples_on_a_page_run_as_written(page, checkout, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    with Terminal(tmp_path / "terminal") as terminal:
        known = prepare(page, terminal)
        printed = "".join(terminal.type(each.replace(" ID ", f" {known} ")) for each in examples_on(page))
    if page.stem == "experiments":
        assert "Stopped after 2 rounds" in printed
    if page.stem == "http":
        assert blocks(page, "json")[0].strip() in printed
        assert '"error"' not in printed
    if page.stem == "rules":
        assert "Read a file once" in (Path.home() / "code/shop/AGENTS.md").read_text()


def run_python(name, **given):
    (code,) = blocks(DOCS / name, "python")
    exec(code, given)
    return given


def test_the_clients_example_records_calls_that_the_pandas_example_reads(embedded, monkeypatch):
    monkeypatch.chdir(ROOT)
    with serving(embedded) as server:
        monkeypatch.setenv("PROBANDA_URL", server.url)
        assert run_python("events.md")["probanda"].close()
        server.app.pipeline.settle()
    with closing(sqlite3.connect(embedded.home / "store.sqlite")) as connection:
        calls = run_python("sql.md", connection=connection)["calls"]
    assert sorted(calls["tool"]) == ["bash", "read"]


def test_the_masking_example_drops_its_secret():
    assert json.loads(run_python("privacy.md")["record"])["args"] == {"command": "deploy --token ***"}


def test_the_simulators_example_prints_its_events(capsys):
    run_python("statistics.md")
    assert capsys.readouterr().out.count(" tool_call\n") == 10 * 40 * 20
