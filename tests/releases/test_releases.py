"""Today's code on what each release stored. A failure here is a broken promise: never remake the fixture.

An answer may differ only where a file in the release's `corrections/` says why.
"""

from unittest import mock

import pytest

from probanda.app.services.store import tokens
from probanda.models.text.times import DAY
from probanda.projections.db import generations
from support import frozen_fleet
from support.releases import Correction, answers, as_then, differences, go_on, releases
from support.stores import Store

MODES = ["embedded", pytest.param("fleet", marks=pytest.mark.fleet)]
WHAT_HAPPENED = (
    "SELECT agent, id, session, type, tool, ok FROM event_rows",
    "SELECT id, type, at, refusal FROM decision_rows",
    "SELECT id, text, delivered_at FROM notice_rows",
    "SELECT hypothesis, revision, statement, kind, since, until FROM revisions",
    "SELECT hypothesis, text, state, adopted_at FROM rules",
)


@pytest.fixture(params=releases(), ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture(params=MODES)
def frozen(release, request):
    """With no worker, whose clock would end the open sessions."""
    store = request.getfixturevalue(request.param)
    if store.fleet:
        release.unpack(store, "logs/", "workspace/", "home/config.toml")
        store.token = frozen_fleet.restore(store, release.folder / "fleet.zip")
    else:
        release.unpack(store, "")
        store.token = release.token
    return store


def without_replay(release):
    """Keeps embedded mode from replaying, so that the release's own rows and states are used."""
    return mock.patch.object(generations, "RULES_VERSION", release.rules)


def changed_answers(store, release, name):
    expected = release.expected(name)
    with as_then(store, release.now + (DAY // 2 if name == "continued" else 0)):
        return dict(differences(expected, answers(store, expected)))


def unexplained(changed, corrections):
    return [f"{path}: {how}" for path, how in changed.items() if not any(c.covers(path) for c in corrections)]


def what_happened(store):
    return {(query, row) for query in WHAT_HAPPENED for row in store.sql(query)}


def test_the_first_release_is_among_the_fixtures():
    assert "0.1.0" in [each.name for each in releases()]


def test_no_correction_excuses_a_change_to_what_people_decided():
    anything = Correction("anything", "A test.", ["*"])
    changed = dict.fromkeys(["/show h/reviews/0/by", "/rules list", "/tools/0/calls", "/show h/support"], "")
    assert len(unexplained(changed, [anything])) == 3


def test_the_store_opens_whole_and_gives_the_same_answers(frozen, release):
    corrections = [each for each in release.corrections if each.without_replay]
    with without_replay(release):
        for name in ("frozen",) if frozen.fleet else ("frozen", "local"):
            assert unexplained(changed_answers(frozen, release, name), corrections) == []
        with as_then(frozen, release.now), frozen.open() as app:
            assert tokens.check(app, frozen.token).agent == "builder"
            status = frozen("status")
            synced = frozen("rules", "sync", "--agent", "builder")
    problems = [each for each in status["problems"] if "No worker" not in each]
    assert (status["lag"], problems, status["catchingUp"]) == (0, [], [])
    assert (synced["added"], synced["removed"], synced["backup"]) == ([], [], None)


def test_it_goes_on_from_its_states_and_bookmarks_and_the_upgrade_loses_nothing(frozen, release):
    with without_replay(release):
        reply = go_on(frozen, release.now)
        assert reply["accepted"] > 0
        assert (reply["duplicates"], reply["rejected"]) == (0, 0), "a file was read again from its start"
        assert unexplained(changed_answers(frozen, release, "continued"), release.corrections) == []
        with as_then(frozen, release.now + DAY // 2):
            before = what_happened(frozen)

    with as_then(frozen, release.now + DAY // 2):
        if frozen.fleet:
            frozen("replay")
        assert not frozen("status")["replayDue"]
        assert before <= what_happened(frozen)
        assert frozen("replay", "--verify")["identical"]
    assert unexplained(changed_answers(frozen, release, "continued"), release.corrections) == []


def test_its_log_alone_gives_the_answers_and_every_correction_is_needed(release, tmp_path):
    release.unpack(fresh := Store(tmp_path / "fresh"), "logs/", "home/config.toml", "home/log.sqlite")
    changed = changed_answers(fresh, release, "frozen")
    go_on(fresh, release.now)
    changed |= changed_answers(fresh, release, "continued")
    assert unexplained(changed, release.corrections) == []
    needless = [each.name for each in release.corrections if not any(map(each.covers, changed))]
    assert needless == []


@pytest.mark.parametrize("mode", MODES)
def test_its_export_loads(mode, release, request):
    store = request.getfixturevalue(mode)
    release.unpack(store, "home/config.toml")
    with as_then(store, release.now):
        store("log", "load", release.export)
    assert unexplained(changed_answers(store, release, "frozen"), release.corrections) == []


def test_a_log_that_was_lost_before_the_upgrade_is_noticed_and_rebuilt(embedded, release):
    release.unpack(embedded, "home/config.toml", "home/store.sqlite")
    with as_then(embedded, release.now):
        before = what_happened(embedded)
        assert "probanda log rebuild" in embedded.error("replay")
        embedded("log", "rebuild")
        lost = {query for query, _ in before - what_happened(embedded)}
    assert lost <= {WHAT_HAPPENED[1]}  # Decisions that the first release folded come back under new ids.
    changed = unexplained(changed_answers(embedded, release, "frozen"), release.corrections)
    not_kept = "/rejected", "/show h-old-", "/asks", '["h-old-'  # What was set aside, or is the plugins'.
    assert [each for each in changed if not any(name in each for name in not_kept)] == []
