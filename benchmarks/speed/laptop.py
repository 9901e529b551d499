"""The commands' speed in embedded mode."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

from probanda.sources.files.content import Content
from support.places import ROOT
from support.stores import PROBANDA, Store

from .rig import PEER_PYTHON, row, timed

EXAMPLE = ROOT / "examples/transcripts"
PARSE = """
import pathlib, sys, orjson
for file in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in file.open("rb"):
        try: orjson.loads(line)
        except ValueError: pass
"""
LIBRARIES = (
    "import filelock, orjson, platformdirs, pydantic.main, rich.console, sqlalchemy.dialects.sqlite, typer"
)
_IDS = re.compile(rb'(toolu_|msg_|"(?:sessionId|uuid|parentUuid)": ?")')
_TOP_FOLDER = re.compile(rb'"cwd": ?"(/[^/"]+/)')
_COMMAND = re.compile(rb'("command": ?")(?=[a-z.])(?!(?:for|if|while|until|case) )')
_REPLY = re.compile(rb'("type": ?"text", ?"text": ?")(?=[A-Z])(?!Caveat|This session|Warmup)')


def varied(transcript, copy):
    """The same work under other ids, folders, commands and words, so that no cache knows it already."""
    for folder in set(_TOP_FOLDER.findall(transcript)):
        transcript = transcript.replace(folder, b"%s%03d/" % (folder, copy))
    transcript = _COMMAND.sub(rb"\g<1>N%03d=1 " % copy, transcript)
    transcript = _REPLY.sub(rb"\g<1>%03d\\n\\n" % copy, transcript)
    return _IDS.sub(rb"\g<1>%03d" % copy, transcript)


def repeated(source, folder, megabytes):
    files, size, copy = sorted(source.rglob("*.jsonl")), 0, 0
    while size < megabytes * 1e6:
        for number, file in enumerate(files):
            target = folder / f"{copy}-{number}" / file.name
            target.parent.mkdir(parents=True)
            size += target.write_bytes(varied(file.read_bytes(), copy))
        copy += 1


def unpacked(source, folder):
    """Every log under `source` as plain text, in one folder for each project, as Claude Code keeps them."""
    for file in sorted(source.rglob("*.jsonl*")):
        name = file.name.partition(".jsonl")[0]
        target = folder / "-".join((source.name, *file.parent.relative_to(source).parts)) / f"{name}.jsonl"
        target.parent.mkdir(parents=True, exist_ok=True)
        with file.open("rb") as packed, target.open("wb") as plain:
            plain.writelines(Content(packed, file.stat().st_size).chunks())


class Took(NamedTuple):
    seconds: float
    cpu: float
    """With its child processes."""
    out: str

    def __str__(self):
        return f"{self.seconds:.1f} s ({self.cpu:.1f} s of CPU)"


def in_a_new_home(*command, **variables):
    with tempfile.TemporaryDirectory() as home:
        environment = {"PATH": os.environ["PATH"], "HOME": home, "LANG": "C.UTF-8", **variables}
        started, before = time.perf_counter(), sum(os.times()[2:4])
        ran = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)
        took = Took(time.perf_counter() - started, sum(os.times()[2:4]) - before, ran.stdout)
    if ran.returncode:
        raise SystemExit(f"{command[0]} failed:\n{ran.stderr[-3000:]}")
    return took


def first_report(transcripts, rounds=2):
    """All read the same plain files from the page cache, in turns. Each one's fastest round counts."""
    with tempfile.TemporaryDirectory() as folder:
        logs = Path(folder)
        if transcripts:
            unpacked(transcripts.resolve(), logs)
        else:
            repeated(EXAMPLE, logs, 50)
        megabytes = sum(file.stat().st_size for file in logs.rglob("*.jsonl")) / 1e6
        peers = {
            "ruleprobe": ("report", "--root", logs, "--json"),
            "cctx": ("autopsy", "--all", "--since", "7d", "--json"),  # It goes by when a file was written.
        }
        commands = {
            "parse": (sys.executable, "-c", PARSE, logs),
            "report": (*PROBANDA, "report", logs, "--json"),
            **{name: (PEER_PYTHON.with_name(name), *arguments) for name, arguments in peers.items()},
        }
        # Offline, cctx estimates tokens and asks no service to count them, which is its fastest way.
        run = partial(in_a_new_home, CCTX_OFFLINE="1", CCTX_PROJECTS_DIR=folder)
        turns = [{name: run(*command) for name, command in commands.items()} for _ in range(rounds)]
    best = {name: min(turn[name] for turn in turns) for name in commands}
    ours, calls = best["report"], json.loads(best["report"].out)["calls"]
    what = f"First `report` on {megabytes:.0f} MB{'' if transcripts else ', synthetic'} ({calls:,} calls)"
    figures = f"{ours}; {best['parse']}"
    row(f"{what}, against a bare orjson parse", ours.seconds / best["parse"].seconds, "<= 3.5", figures)
    for name in peers:
        if not best[name].out.startswith("{"):
            raise SystemExit(f"{name} gave no report: {best[name].out[:300]}")
        row(f"The same, against {name}", ours.seconds / best[name].seconds, "<= 1", str(best[name]))


def reports(transcripts, megabytes=50):
    """What a report costs when nothing is new, and what any command costs."""
    with tempfile.TemporaryDirectory() as folder:
        logs, store = Path(folder) / "logs", Store(Path(folder))
        store.environment["HOME"] = folder
        if transcripts:
            unpacked(transcripts.resolve(), logs)
        else:
            repeated(EXAMPLE, logs, megabytes)
        timed(partial(store.spawn, "report", logs))
        listing = timed(partial(store.spawn, "list"), 7)
        second = timed(partial(store.spawn, "report", logs), 3)
        imports = timed(partial(store.spawn, command=[sys.executable, "-c", LIBRARIES]), 7)
        row("Second report, against list", second / listing, "<= 1.5", f"{second:.2f} s; {listing:.2f} s")
        row("List, against importing its libraries", listing / imports, "<= 1.4", f"{imports:.2f} s")
