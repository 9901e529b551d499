"""Tokens outlast the loss of either half of a store, and a revoked one stays revoked."""

import json
import shutil
from unittest import mock

import pytest

from probanda.app.services.store import tokens
from probanda.models.errors import Unavailable
from probanda.projections.db.schema import migrate
from probanda.projections.registry import VIEWS
from probanda.streams.log.base import Entry
from probanda.streams.log.sqlite import SqliteLog
from support.serving import serving
from support.stores import Store, eventually


def two_tokens(store):
    terms = "--agent", "builder", "--name", "ci", "--scope", "read", "--expires", "90d"
    return store("token", "create", *terms)["token"], store("token", "create")["token"]


def working(store, *secrets):
    with store.open() as app:
        return [tokens.check(app, secret) is not None for secret in secrets]


def logged(app):
    log = app.pipeline.backend.decisions
    return [record.value for batch in log.read(0, *log.bounds()[0]) for record in batch.records]


def copy(name, source, target):
    target.mkdir(exist_ok=True)
    for file in target.glob(f"{name}*"):
        file.unlink()
    for file in source.glob(f"{name}*"):
        shutil.copy(file, target)


def log_unreachable():
    return mock.patch.object(SqliteLog, "append", side_effect=Unavailable("the disk is full"))


@pytest.mark.parametrize("mode", ["embedded", pytest.param("fleet", marks=pytest.mark.fleet)])
def test_a_rebuilt_database_has_the_tokens_and_their_revocations(request, mode):
    store = request.getfixturevalue(mode)
    kept, revoked = two_tokens(store)
    store("token", "revoke", revoked)
    before = store("token", "list")
    store.drop_database()
    assert working(store, kept, revoked) == [True, False]
    assert store("token", "list") == before
    assert store("replay", "--verify")["identical"]
    with store.open() as app:
        tokens.log_changes(app)
        assert len(records := logged(app)) == 3
    assert not any(secret[-64:].encode() in record for secret in (kept, revoked) for record in records)


def test_tables_that_are_not_filled_yet_do_not_call_a_token_unknown(embedded):
    kept, _ = two_tokens(embedded)
    with embedded.open() as app:
        app.close()
        embedded.drop_database()
        migrate(app.pipeline.database)
        with pytest.raises(Unavailable):
            tokens.check(app, kept)


def test_a_server_on_an_older_database_refuses_a_revoked_token_from_the_first_request(embedded, tmp_path):
    kept, revoked = two_tokens(embedded)
    copy("store.sqlite", embedded.home, tmp_path / "older")
    embedded("token", "revoke", revoked)
    copy("store.sqlite", tmp_path / "older", embedded.home)
    idle = dict.fromkeys(("settle", "keep_up"), lambda _: None)  # They would get there a moment later.
    with mock.patch.multiple("probanda.app.http.background", **idle), serving(embedded) as server:
        replies = [server.get("/v1/rules", headers={"Authorization": f"Bearer {t}"}) for t in (revoked, kept)]
    assert [reply.status_code for reply in replies] == [401, 200]


def test_an_older_log_revives_nothing_and_is_made_whole_again(embedded, tmp_path):
    kept, revoked = two_tokens(embedded)
    copy("log.sqlite", embedded.home, tmp_path / "older")
    embedded("token", "revoke", revoked)
    copy("log.sqlite", tmp_path / "older", embedded.home)
    assert working(embedded, kept, revoked) == [True, False]
    embedded("log", "rebuild")
    embedded.drop_database()
    assert working(embedded, kept, revoked) == [True, False]


def test_a_log_that_is_written_again_gets_a_revocation_that_it_never_held(embedded):
    kept, revoked = two_tokens(embedded)
    with log_unreachable():
        embedded.error("token", "revoke", revoked)
    for file in embedded.home.glob("log.sqlite*"):
        file.unlink()
    embedded("log", "rebuild")
    embedded.drop_database()
    assert working(embedded, kept, revoked) == [True, False]


@pytest.mark.parametrize("mode", ["embedded", pytest.param("fleet", marks=pytest.mark.fleet)])
def test_no_view_route_or_notice_shows_anything_of_a_token(request, mode):
    store = request.getfixturevalue(mode)
    secret = store("token", "create", "--name", "holder-of-it", "--scope", "read")["token"]
    [stored] = store.sql("SELECT id, digest, name FROM tokens")
    with serving(store) as server:
        [record] = logged(server.app)
        # One that cannot be read is set aside with a reason, which every reader sees.
        broken = [json.loads(record) | change for change in ({"v": 99}, {"scopes": [stored[1]]})]
        server.app.pipeline.backend.decisions.append([Entry("", json.dumps(b).encode()) for b in broken])
        server.app.pipeline.settle()
        paths = server.json("GET", "/openapi.json")["paths"]
        pages = [path for path in paths if "get" in paths[path] and "{" not in path] + ["/", "/pipeline"]
        shown = [server.get(path, headers={"Authorization": f"Bearer {secret}"}).text for path in pages]
        assert len(server.json("GET", "/v1/set-aside")) == 2
    shown += [str(store.sql(f"SELECT * FROM {view}")) for view in VIEWS]
    store("log", "export", export := store.folder / "log.jsonl")
    assert store("notices") == []
    assert [value for value in stored if value in "".join(shown) + export.read_text()] == []


def test_a_revocation_holds_when_it_comes_first_in_the_log(embedded, tmp_path):
    kept, revoked = two_tokens(embedded)
    embedded("token", "revoke", revoked)
    with embedded.open() as app, (other := Store(tmp_path / "other")).open() as target:
        target.pipeline.backend.decisions.append([Entry("", each) for each in reversed(logged(app))])
    assert working(other, kept, revoked) == [True, False]


def test_changes_during_an_outage_hold_at_once_and_a_server_logs_them_later(embedded):
    _, revoked = two_tokens(embedded)
    with log_unreachable():
        made = embedded.run("token", "create")
        assert "no longer works, but its revocation is not in" in embedded.error("token", "revoke", revoked)
    assert (made.code, "not in the log yet" in made.err) == (0, True)
    assert working(embedded, made.out.strip(), revoked) == [True, False]
    with serving(embedded) as server:
        eventually(lambda: len(logged(server.app)) == 4)
    embedded.drop_database()
    assert working(embedded, made.out.strip(), revoked) == [True, False]


def test_an_export_carries_no_token_and_a_load_adds_none(embedded, tmp_path):
    _, revoked = two_tokens(embedded)
    embedded("token", "revoke", revoked)
    embedded.add("read-repeat")
    assert embedded("log", "export", backup := tmp_path / "backup.jsonl")["records"] == 1
    stored = [value for row in embedded.sql("SELECT id, digest FROM tokens") for value in row]
    assert not any(value in backup.read_text() for value in stored)

    other = Store(tmp_path / "other")
    assert other("log", "load", backup)["decisions"] == 1
    with embedded.open() as app:
        line = {"log": "decisions", "appended_at": 1, "record": json.loads(logged(app)[0])}
    edited = other.write([{"probanda_log": 1}, line, {"records": 1}])
    assert "line 2: this is an access token" in other.error("log", "load", edited)
    assert other("token", "list") == []
