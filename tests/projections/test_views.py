"""The views are a promise: the same in both databases, through a replay, and on the command line."""

import re
from contextlib import closing, contextmanager

import pandas as pd
import pytest
import sqlalchemy

from probanda.app.services.trials.lifecycle import start
from probanda.projections.db.analysts_role import role_name
from probanda.projections.registry import VIEWS
from support.browsing import fill
from support.places import ROOT
from support.probing import START, event
from support.stores import FleetStore, Store

pytestmark = pytest.mark.fleet
QUERIES = [each for each in re.split(r";\n", (ROOT / "examples/queries.sql").read_text()) if each.strip()]
POSTGRES_TYPES = {
    "int": {"bigint", "integer"},
    "float": {"double precision"},
    "time": {"timestamp with time zone"},
    "text": {"text"},
    "json": {"text"},
}


@pytest.fixture(scope="module")
def stores(tmp_path_factory, services):
    """Both hold the same log."""
    folder = tmp_path_factory.mktemp("views")
    fill(embedded := Store(folder / "embedded"), lambda: START + 3_600_000)
    with embedded.open(clock=lambda: START + 3_600_000) as app:
        app.pipeline.publish([event("usage", request="r1", input=10, output=5, cost_usd=0.25)])
        app.pipeline.publish(
            [event("claim", subject="tests", text="Ça passe", caveat=True, line=3, key="A1")]
        )
        app.pipeline.publish([event("session_end", score=0.5)])
        trial = start(app, embedded("list")[0]["id"], "Look first.")["trial"]
        app.pipeline.publish([event("trial_assignment", trial=trial, arm="with")])
    embedded("log", "export", folder / "log.jsonl")
    with closing(FleetStore(folder / "fleet", services)) as fleet:
        fleet("log", "load", folder / "log.jsonl")
        yield embedded, fleet


@contextmanager
def connected(store):
    with store.open() as app, app.pipeline.database.engine.connect() as connection:
        yield connection


def frame(connection, view):
    shape = VIEWS[view]
    read = pd.read_sql(f"SELECT * FROM {view} ORDER BY {', '.join(shape.order.split())}", connection)
    for name in (name for name, kind in shape.kinds.items() if kind == "time"):
        read[name] = pd.to_datetime(read[name], utc=True).dt.as_unit("ms")
    return read


def test_pandas_reads_each_view_alike_from_both_databases(stores):
    with connected(stores[0]) as sqlite, connected(stores[1]) as postgres:
        for view, shape in VIEWS.items():
            read = frame(sqlite, view)
            assert list(read.columns) == list(shape.kinds)
            assert len(read) or view == "retention", view  # Nothing has expired here.
            pd.testing.assert_frame_equal(read, frame(postgres, view), check_exact=True, obj=view)


def test_claims_notices_reviews_and_labels_hold_what_was_logged(stores):
    store = stores[0]
    (claim,) = (row for row in store.exported("claims") if row["agent"] == "a")
    assert (claim["text"], claim["caveat"], claim["line"], claim["untimed"]) == ("Ça passe", 1, 3, 0)
    (review,), (shown,) = store.exported("reviews"), store("show", "rereads")["reviews"]
    assert (review["hypothesis"], review["number"], review["reviewer"]) == ("rereads", 1, "test")
    assert all(review[name] == shown[name] for name in ("action", "at", "revision", "support", "refute"))
    assert {row["notice"] for row in store.exported("reflections")} <= {
        row["id"] for row in store.exported("notices")
    }
    calls = store.exported("tool_calls")
    assert {row["labels"].get("model") for row in calls} == {row["model"] for row in calls} > {None}


def test_each_column_has_its_stated_type_and_is_documented(stores):
    catalogue = (
        "SELECT table_name, column_name, data_type FROM information_schema.columns WHERE table_schema = :s"
    )
    types = {(view, name): kind for view, name, kind in stores[1].sql(catalogue, s=stores[1].namespace)}
    sections = dict(re.findall(r"^### `(\w+)`\n(.*?)(?=^#)", (ROOT / "docs/sql.md").read_text(), re.M | re.S))
    for view, shape in VIEWS.items():
        for name, kind in shape.kinds.items():
            assert types[view, name] in POSTGRES_TYPES[kind], (view, name)
            assert f"`{name}`" in sections[view], (view, name)


def test_both_databases_export_the_same_bytes(stores):
    for view in VIEWS:
        first, second = (store.run("export", view) for store in stores)
        assert (first.code, first.out) == (0, second.out), view


def test_the_example_queries_agree_in_both_databases_and_with_the_command_line(stores):
    assert len(QUERIES) == 10
    with connected(stores[0]) as sqlite, connected(stores[1]) as postgres:
        answers = [
            [pd.read_sql(sqlalchemy.text(query), each) for each in (sqlite, postgres)] for query in QUERIES
        ]
    for query, pair in zip(QUERIES, answers, strict=True):
        for answer in pair:
            for name in answer.columns:
                if name in ("at", "day"):
                    answer[name] = pd.to_datetime(answer[name], utc=True).dt.as_unit("ms")
                elif name == "mean_since":
                    answer[name] = answer[name].astype(float)
        assert len(pair[0]), query
        pd.testing.assert_frame_equal(*pair, check_dtype=False, obj=query)
    findings, tools, *_, intervals = (pair[0] for pair in answers)
    embedded = stores[0]
    assert set(findings["id"]) == {each["id"] for each in embedded("findings")}
    failures = {each["tool"]: each["failures"] for each in embedded("tools")}
    assert dict(zip(tools["tool"], tools["failures"], strict=True)).items() <= failures.items()
    rates = sorted([each["id"], each["rate"]["low"], each["rate"]["high"]] for each in embedded("list"))
    assert intervals.to_numpy().tolist() == rates


def test_the_analyst_role_reads_only_views_and_keeps_them_through_a_replay_and_a_rebuild(stores):
    embedded, fleet = stores
    assert "SQLite has no roles" in embedded.error("analyst-role")
    role = fleet("analyst-role")["role"]
    try:
        with fleet.analyst() as connection:
            connection.exec_driver_sql(f"SET ROLE {role}")
            before = {view: frame(connection, view) for view in VIEWS}
            for statement in (
                "SELECT * FROM tokens",
                "SELECT * FROM event_rows",
                "DELETE FROM sessions",
                "CREATE TABLE t ()",
            ):
                with pytest.raises(sqlalchemy.exc.ProgrammingError, match="permission denied"):
                    connection.exec_driver_sql(statement)

            counts, replay = set(), fleet.spawn("replay")
            while replay.poll() is None:
                counts.add(
                    connection.exec_driver_sql("SELECT count(*) FROM tool_calls, pg_sleep(0.02)").scalar()
                )
            assert (replay.returncode, counts) == (0, {610}), replay.communicate()

            fleet.drop_database()
            fleet("replay")
            for view, read in before.items():
                pd.testing.assert_frame_equal(read, frame(connection, view), obj=view)
    finally:
        with fleet.analyst() as connection:
            connection.exec_driver_sql(f"DROP OWNED BY {role}; DROP ROLE {role}")


def test_long_namespaces_get_roles_of_their_own():
    names = {role_name("n" * 62 + last) for last in "ab"}
    assert [len(name) for name in names] == [63, 63]
