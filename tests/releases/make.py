"""Freezes a store of the installed code: PYTHONPATH=tests python tests/releases/make.py VERSION

Run it once, on the commit that is released. A fixture is never made again.
"""

import gzip
import json
import os
import pkgutil
import re
import sqlite3
import sys
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path
from typing import get_args

import inputs
from inputs import NOW

from probanda.app.services.notices import inbox
from probanda.models.decisions import Decision
from probanda.models.events import Event
from probanda.models.probes.registry import KINDS
from probanda.models.text.times import DAY, HOUR
from probanda.projections.registry import METADATA, RULES_VERSION
from support import frozen_fleet
from support.places import ROOT
from support.releases import FOLDER, PLACE, answers, as_then, go_on
from support.services import find_services
from support.signatures import signatures_of
from support.stores import FleetStore, Store
from support.studies import Repo

_VIEWS = "SELECT name FROM sqlite_master WHERE type = 'view' ORDER BY name"
_KEPT = ("home/*.sqlite", "home/*.toml", "logs/*", "workspace/AGENTS.md", "workspace/.auto/*.*", "facts.json")


def fill(store):
    """Returns the secret of its token."""
    store.configure(inputs.CONFIG)
    (plugins := store.folder / "plugins").mkdir()
    inputs.write_plugin_files(plugins)
    (history := store.folder / "history.jsonl").write_bytes(inputs.history())
    (hypotheses := store.folder / "hypotheses.toml").write_text(inputs.HYPOTHESES)
    repository = Repo(store.folder / "workspace", {"AGENTS.md": "# Notes\n", "score": "METRIC t=10\n"})
    with as_then(store, NOW - DAY):
        store("report", history, plugins)
        store("add", "--file", hypotheses)
        store.add("read-repeat", "--agent", "builder", "--label", "model=model-7", "--all-depths")
        study(store, repository)
    with as_then(store, NOW - HOUR):
        review(store)
    with as_then(store, NOW):
        store("ingest", store.folder / "logs")
        store("reflection", "set", "--agent", "builder", "--hour", 23)
        sent = store("reflection", "trigger", "--agent", "builder")
        with store.open() as app:
            inbox.delivered(app, "builder", [sent["notice"]])
        return store("token", "create", "--agent", "builder", "--name", "ci", "--expires", "90d")["token"]


def ids_by_statement(store):
    return {each["statement"]: each["id"] for each in store("list", "--status", "all")}


def review(store):
    ids = ids_by_statement(store)
    store("review", ids["repeats"], "confirm", "--rule", "Do not read unchanged lines twice.")
    store("review", ids["failures"], "refine", "--set", "minSamples=4", "--since", "all")
    store("review", ids["greps"], "refute", "--resolution", "It uses both.")
    store("rules", "add", ids["greps"], "Search with rg.")
    store("rules", "withdraw", ids["greps"])
    store("review", store.add("tool-failure-rate"), "archive")


def study(store, repository):
    store("experiment", "init", "speed", "--metric", "t", "--unit", "ms", "--direction", "lower")
    for value in (10, 8, 9):
        repository.write({"score": f"METRIC t={value}\nMETRIC size=3\n"})
        store("experiment", "run", "cat score")
        store("experiment", "log", "--idea", f"try {value}")
    store("experiment", "revert")


def check_that_all_is_used(store):
    def column(query):
        return {row[0] for row in store.sql(query)}

    def types(union):
        return {kind.model_fields["type"].default for kind in get_args(union)}

    missing = types(Event) - column("SELECT type FROM event_rows")
    missing |= types(Decision) - column("SELECT type FROM decision_rows")
    missing |= set(KINDS) - column("SELECT kind FROM revision_rows JOIN evidence_rows USING (revision)")
    missing |= {name for name in METADATA.tables if not column(f"SELECT 1 FROM {name}")}
    missing -= {"workers", "waiting_spans"}  # Only running servers and workers fill these.
    assert not missing, f"add input for {sorted(missing)}"


def questions(store):
    hypotheses, ids = store("list", "--status", "all"), ids_by_statement(store)
    return [
        *("tools", "asks", "rejected", "notices", "rules list", "experiment list --stored"),
        *(f"reflection get --agent {agent}" for agent in ("builder", "dsh")),
        *(f"show {each['id']} --last 3" for each in hypotheses),
        f"show {ids['failures']} --revision 1 --last 3",
        f"effect {ids['repeats']}",
        f"compare {ids['plans']}",
        "compare tools-work --by label:model",
        "backtest --kind read-repeat --set windowMs=20s",
        "SELECT revision, event, number, verdict, hindsight FROM evidence_rows",
    ]


def columns_of(store, view):
    """A query that fails once the view has lost a column."""
    names = (f'{view}."{name}"' for _, name, *_ in store.sql(f"PRAGMA table_info({view})"))
    return f"SELECT {', '.join(names)} FROM {view} LIMIT 0"


def relocate(database, folder):
    """Takes the folder's name out of every column, and out of the file's free pages."""
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        for table, column, kind in connection.execute(
            "SELECT t.name, c.name, c.type FROM sqlite_master t, pragma_table_info(t.name) c "
            "WHERE t.type = 'table' AND c.type IN ('TEXT', 'BLOB')"
        ).fetchall():
            moved = f'"{column}" = CAST(replace("{column}", ?1, ?2) AS {kind})'
            connection.execute(f'UPDATE {table} SET {moved} WHERE instr("{column}", ?1)', (folder, PLACE))
        connection.execute("VACUUM")


def python_names():
    rows = re.findall(r"(?m)^\| `(probanda\.[\w.]+)` \| ([^|]+)", (ROOT / "docs/contributing.md").read_text())
    names = (f"{module}:{name}" for module, listed in rows for name in re.findall(r"\w+", listed))
    return {name: signatures_of(pkgutil.resolve_name(name)) for name in names}


def record(path, found):
    lines = (
        f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False, separators=(',', ':'))}"
        for key, value in found.items()
    )
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


def make(store, target):
    (logs := store.folder / "logs").mkdir()
    for name, (first, _) in inputs.growing_logs().items():
        (logs / name).write_bytes(first)
    (store.folder / "facts.json").write_text(
        json.dumps({"now": NOW, "rules": RULES_VERSION, "token": fill(store)})
    )
    for name, parts in inputs.growing_logs().items():
        (logs / name).write_bytes(b"".join(parts))
    for database in store.home.glob("*.sqlite"):
        relocate(database, str(store.folder))
    target.mkdir()
    record(target / "python.json", python_names())
    with as_then(store, NOW):
        check_that_all_is_used(store)
        asked = questions(store)
        record(target / "frozen.json", answers(store, asked))
        views = [columns_of(store, view) for (view,) in store.sql(_VIEWS)]
        record(target / "local.json", answers(store, ["token list", "experiment status", *views]))
        store("log", "export", export := store.folder / "export.jsonl")
    (target / "export.jsonl.gz").write_bytes(gzip.compress(export.read_bytes(), mtime=0))
    with zipfile.ZipFile(target / "files.zip", "w", zipfile.ZIP_DEFLATED) as files:
        for path in sorted(path for pattern in _KEPT for path in store.folder.glob(pattern)):
            assert os.fsencode(store.folder.parent) not in path.read_bytes(), path
            files.write(path, path.relative_to(store.folder))
    store.sql("UPDATE bookmarks SET path = replace(path, :old, :new)", old=PLACE, new=str(store.folder))
    go_on(store, NOW)
    with as_then(store, NOW + DAY // 2):
        record(target / "continued.json", answers(store, asked))


def make_fleet(fleet, target):
    """The same log in Kafka and Postgres, with bookmarks and a token of its own."""
    fleet.configure(inputs.CONFIG)
    (logs := fleet.folder / "logs").mkdir()
    for name, (first, _) in inputs.growing_logs().items():
        (logs / name).write_bytes(first)
    with as_then(fleet, NOW):
        fleet("log", "load", target / "export.jsonl.gz")
        assert fleet("ingest", logs)["accepted"] == 0
        token = fleet("token", "create", "--agent", "builder", "--name", "ci", "--expires", "90d")["token"]
        frozen_fleet.freeze(fleet, target / "fleet.zip", token)


if __name__ == "__main__":
    services, target = find_services(), FOLDER.resolve() / sys.argv[1]
    assert services, "run `make services` first"
    with tempfile.TemporaryDirectory() as scratch:
        for variable in [name for name in os.environ if name.startswith(("PROBANDA_", "XDG_"))]:
            del os.environ[variable]
        os.environ["HOME"] = scratch
        make(Store(Path(scratch).resolve() / "store"), target)
        with closing(FleetStore(Path(scratch).resolve() / "fleet", services)) as fleet:
            make_fleet(fleet, target)
