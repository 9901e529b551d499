"""What a release left on disk, and the questions that its answers were recorded for."""

import json
import re
import sqlite3
import tomllib
import zipfile
from contextlib import chdir, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from probanda.models.text.times import DAY, MINUTE

FOLDER = Path(__file__).parent.parent / "releases"
PLACE = "/release"
"""Stands for the folder that a fixture was made in."""
_ADVICE = {"whyNoEvidence", "rateInWords", "notes", "warnings", "summary"}
_BEYOND_CORRECTION = re.compile(
    r"^/(token list|rules list|experiment status|reflection get)"
    r"|/(id|statement|prediction|resolution|reviews|rules)(/|$)|^/tools/\d+/(agent|tool|calls)$"
)
"""What people wrote or decided, and how many calls were made. No corrected rule changes these."""


@contextmanager
def as_then(store, now):
    """Bookmarks belong to a host, and sessions end as the clock moves."""
    store.folder.joinpath("workspace").mkdir(exist_ok=True)
    with (
        mock.patch("time.time_ns", return_value=now * 1_000_000),
        mock.patch("socket.gethostname", return_value="laptop"),
        mock.patch("getpass.getuser", return_value="tester"),
        chdir(store.folder / "workspace"),
    ):
        yield


def answers(store, questions):
    """A question is a command line, or SQL."""

    def answer(question):
        if question.startswith("SELECT"):
            return sorted(map(json.dumps, store.sql(question)))
        return store(*question.split())

    found = json.dumps({question: answer(question) for question in questions})
    return json.loads(found.replace(str(store.folder), PLACE))


def go_on(store, now):
    """Reads what the logs have gained since the store was frozen, and lets every session end."""
    with as_then(store, now + 10 * MINUTE):
        reply = store("ingest", store.folder / "logs")
    with as_then(store, now + DAY // 2):
        store.ingest([])
    return reply


def differences(expected, found, path=""):
    """Each path that differs, and how. A later release may add keys to an object, and reword its advice."""
    if path.startswith("/SELECT"):
        yield from ((f"{path}/{row}", "is gone") for row in expected if row not in found)
        yield from ((f"{path}/{row}", "is new") for row in found if row not in expected)
    elif isinstance(expected, dict) and isinstance(found, dict):
        for key, value in expected.items():
            if key not in _ADVICE or bool(value) != bool(found.get(key)):
                yield from differences(value, found.get(key, "(missing)"), f"{path}/{key}")
    elif isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        for index, pair in enumerate(zip(expected, found, strict=True)):
            yield from differences(*pair, f"{path}/{index}")
    elif expected != found and not (type(expected) is type(found) is float and abs(expected - found) < 1e-9):
        yield path, f"was {str(expected)[:300]}, is {str(found)[:300]}"


@dataclass(frozen=True)
class Correction:
    """A file in a release's `corrections/`: answers that were wrong then, and are meant to differ now."""

    name: str
    why: str
    paths: list[str]
    """As a failing test prints them. `*` stands for any text."""
    without_replay: bool = False
    """They differ even while the release's own rows are read."""

    def covers(self, path):
        patterns = (".*".join(map(re.escape, each.split("*"))) for each in self.paths)
        return any(re.fullmatch(each, path) for each in patterns) and not _BEYOND_CORRECTION.search(path)


class Release:
    def __init__(self, folder):
        self.name, self.folder, self.export = folder.name, folder, folder / "export.jsonl.gz"
        with zipfile.ZipFile(folder / "files.zip") as files:
            facts = json.loads(files.read("facts.json"))
        self.now, self.token = facts["now"], facts["token"]
        self.rules = facts.get("rules", 1)
        self.corrections = [
            Correction(file.stem, **tomllib.loads(file.read_text("utf-8")))
            for file in sorted(folder.glob("corrections/*.toml"))
        ]

    def expected(self, name):
        return json.loads((self.folder / f"{name}.json").read_text("utf-8"))

    def unpack(self, store, *parts):
        with zipfile.ZipFile(self.folder / "files.zip") as files:
            files.extractall(store.folder, [name for name in files.namelist() if name.startswith(parts)])
        if (database := store.home / "store.sqlite").exists():
            with closing(sqlite3.connect(database)) as connection, connection:
                moved = PLACE, str(store.folder)
                connection.execute("UPDATE bookmarks SET path = replace(path, ?, ?)", moved)


def releases():
    return [Release(path.parent) for path in sorted(FOLDER.glob("*/files.zip"))]
