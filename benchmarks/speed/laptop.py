"""The commands' speed in embedded mode."""

import re
import sys
import tempfile
from functools import partial
from pathlib import Path

from support.places import ROOT
from support.stores import Store

from .rig import PEER_PYTHON, row, timed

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


def reports(transcripts, megabytes=300):
    with tempfile.TemporaryDirectory() as folder:
        logs, store = Path(folder) / "logs", Store(Path(folder))
        store.environment["HOME"] = folder
        repeated(transcripts or ROOT / "examples/transcripts", logs, megabytes)

        def other(*command, repeats=1):
            return timed(partial(store.spawn, command=list(map(str, command))), repeats)

        bare = other(sys.executable, "-c", PARSE, logs, repeats=2)
        first = timed(partial(store.spawn, "report", logs))
        row(
            f"First report on {megabytes} MB, against parsing",
            first / bare,
            "<= 3",
            f"{first:.1f} s; {bare:.1f} s",
        )
        for name, arguments in (("ruleprobe", ("report", "--root")), ("proof-of-done", ("audit",))):
            theirs = other(PEER_PYTHON.with_name(name), *arguments, logs)
            row(f"First report, against {name}", first / theirs, "<= 1", f"{theirs:.1f} s")
        listing = timed(partial(store.spawn, "list"), 7)
        second = timed(partial(store.spawn, "report", logs), 7)
        imports = other(sys.executable, "-c", LIBRARIES, repeats=7)
        row("Second report, against list", second / listing, "<= 1.5", f"{second:.2f} s; {listing:.2f} s")
        row("List, against importing its libraries", listing / imports, "<= 1.4", f"{imports:.2f} s")
