"""Today's code on what each release stored. A failure here is a broken promise: never remake the fixture."""

import json

import pytest

from probanda.app.services.store import tokens
from probanda.models.text.times import DAY
from support.releases import answers, as_then, differences, go_on, releases
from support.stores import Store


@pytest.fixture(params=releases(), ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture
def frozen(release, embedded):
    release.unpack(embedded, "")
    return embedded


def changed_answers(store, release, name):
    expected = release.expected(name)
    with as_then(store, release.now + (DAY // 2 if name == "continued" else 0)):
        return list(differences(expected, answers(store, expected)))


def replay_differences(store, release):
    """Evidence may be reworded, and a hypothesis may gain fields. The answers show that no more changed."""
    with as_then(store, release.now):
        reply = json.loads(store.run("replay", "--verify", "--json").out)
    differing = [each for each in reply["differences"] if not is_reworded(*each.values())]
    return [*differing, *reply["unchecked"]] or None


def is_reworded(table, about, live, rebuilt):
    return table in ("evidence_rows", "hypothesis_rows") and live == rebuilt


def test_the_first_release_is_among_the_fixtures():
    assert "0.1.0" in [each.name for each in releases()]


def test_the_store_opens_whole_and_gives_the_same_answers(frozen, release):
    assert changed_answers(frozen, release, "frozen") == []
    assert changed_answers(frozen, release, "local") == []
    with as_then(frozen, release.now), frozen.open() as app:
        assert tokens.check(app, release.token).agent == "builder"
        status = frozen("status")
    assert (status["lag"], status["problems"], status["catchingUp"]) == (0, [], [])


def test_its_rules_file_needs_no_change(frozen, release):
    with as_then(frozen, release.now):
        synced = frozen("rules", "sync", "--agent", "builder")
    assert (synced["added"], synced["removed"], synced["backup"]) == ([], [], None)


def test_a_replay_derives_the_projections_that_the_release_wrote(frozen, release):
    assert replay_differences(frozen, release) is None


def test_it_goes_on_from_its_states_and_bookmarks_as_a_fresh_store_would(frozen, release, tmp_path):
    reply = go_on(frozen, release.now)
    assert reply["accepted"] > 0
    assert (reply["duplicates"], reply["rejected"]) == (0, 0), "a file was read again from its start"
    assert changed_answers(frozen, release, "continued") == []
    assert replay_differences(frozen, release) is None

    fresh = Store(tmp_path / "fresh")
    release.unpack(fresh, "logs/", "home/config.toml", "home/log.sqlite")
    assert go_on(fresh, release.now)["accepted"] == reply["accepted"]
    assert changed_answers(fresh, release, "continued") == []


@pytest.mark.parametrize("mode", ["embedded", pytest.param("fleet", marks=pytest.mark.fleet)])
def test_its_export_loads(mode, release, request):
    store = request.getfixturevalue(mode)  # With no worker, whose clock would end the open sessions.
    release.unpack(store, "home/config.toml")
    with as_then(store, release.now):
        store("log", "load", release.export)
    assert changed_answers(store, release, "frozen") == []
