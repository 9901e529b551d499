"""What a replay changes, what was known at a past time, and trying roles before a replay."""

from unittest import mock

import pytest

from probanda.app.wiring import wall_clock
from probanda.models.text.times import format_time
from probanda.projections.queries import moved_verdicts
from probanda.streams import replay
from support.probing import call, event
from support.results import projections_of
from support.serving import serving
from support.stores import Store, eventually

THINKING_IS_PLANNING = '[roles]\nplanning = ["think"]'


@pytest.fixture(params=["embedded", pytest.param("fleet", marks=pytest.mark.fleet)])
def idle(request):
    """With no worker, so that only the test logs anything."""
    return request.getfixturevalue(request.param)


FLEET_IS_LONG = pytest.mark.parametrize(
    "idle", ["embedded", pytest.param("fleet", marks=[pytest.mark.fleet, pytest.mark.long])], indirect=True
)


def sessions(numbers, first="think"):
    return [
        each
        for n in numbers
        for about in [{"agent": "ab"[n % 2], "session": f"s{n}"}]
        for each in (
            call(first, 60 * n, **about),
            call("edit", 60 * n + 1, id=f"edit-{n}", **about),
            event("session_end", 60 * n + 2, **about),
        )
    ]


def plans(store, *flags):
    steps = "--set", 'action={"tool":"edit"}', "--set", 'after={"role":"planning"}'
    return store.add("only-after", *steps, *flags)


def reversals(store):
    return [each for each in store("notices") if each["kind"] == "reversed"]


def verdicts(store, name):
    return {each["event"]: each["verdict"] for each in store("show", name)["evidence"]}


def log_ends(store):
    with store.open() as app:
        return app.pipeline.backend.ends()


def test_a_diff_foretells_the_replay_which_keeps_it_and_tells_of_a_reversal_once(idle):
    name, steady = plans(idle, "--polarity", "violation-supports"), idle.add("tool-failure-rate")
    idle.ingest(sessions(range(9)) + sessions([9], "bash"))
    idle("review", name, "confirm")
    idle.configure(THINKING_IS_PLANNING)
    before, shown, ends = projections_of(idle), idle("show", name), log_ends(idle)

    with mock.patch.object(moved_verdicts, "_PAGE", 2):
        foretold = idle("replay", "--diff")
    assert (projections_of(idle), log_ends(idle), idle("replay", "--history")) == (before, ends, [])
    assert (foretold["switched"], idle.sql("SELECT count(*) FROM generations")) == (False, [(1,)])

    was, done = verdicts(idle, name), idle("replay")["summary"]
    assert done == foretold["summary"] | {"at": done["at"]}
    changed, unchanged = done["hypotheses"]
    assert (unchanged["id"], unchanged["changed"], unchanged["examples"]) == (steady, False, [])
    assert (changed["before"]["rate"], changed["after"]["rate"]) == (
        shown["rate"],
        idle("show", name)["rate"],
    )
    assert (changed["before"]["rate"]["mean"], changed["after"]["rate"]["mean"]) == (1, 0.1)
    turned = was.items() - verdicts(idle, name).items()
    assert done["verdictsChanged"] == changed["verdicts"]["violatedToSurvived"] == len(turned) == 9
    assert [
        (e["event"], e["session"], e["before"]["verdict"], e["after"]["verdict"]) for e in changed["examples"]
    ] == [
        ("edit-0", "s0", "violated", "survived"),
        ("edit-1", "s1", "violated", "survived"),
    ]

    [notice] = reversals(idle)
    assert (notice["hypothesis"], "now points to refute" in notice["text"]) == (name, True)
    assert "No verdict and no rate changed, in 2 hypotheses" in idle.run("replay").out
    idle.ingest(sessions([10]))
    assert reversals(idle) == [notice]
    assert idle("replay", "--history")[1:] == [done]
    printed = idle.run("replay", "--history").out
    assert "1 of 2 hypotheses changed, with 9 verdicts" in printed
    assert f"{name}  about only-after\n  It was confirmed, and its evidence now points to refute." in printed
    assert "Verdicts: 9 from violated to survived." in printed
    assert "After: confirmed. 1 for, 9 against. 1 of 10 calls of `edit` came without a plan" in printed
    assert changed["examples"][0]["after"]["summary"] in printed


@FLEET_IS_LONG
def test_events_that_arrive_or_wait_during_a_replay_are_no_change(idle):
    name = plans(idle)
    idle.ingest(sessions(range(2)))
    build, numbers = replay._build, iter(range(2, 99))

    def while_events_arrive(*arguments):
        idle.ingest(sessions([next(numbers)]))
        build(*arguments)

    with idle.open() as app, mock.patch.object(replay, "_build", while_events_arrive):
        app.pipeline.publish(sessions([100]))
        backend = app.pipeline.backend
        [compared] = replay.rebuild(backend, backend.logged_roles(), summary_at=0).summary["hypotheses"]
    assert (compared["changed"], compared["after"]["refute"]) == (False, 2)
    assert idle("show", name)["refute"] == 5


def test_an_upgrade_says_what_it_changed_and_a_plain_rebuild_erases_the_summaries(embedded):
    plans(embedded)
    embedded.ingest(sessions(range(3)))
    embedded.sql("UPDATE evidence_rows SET event = 'no-such-event' WHERE event = 'edit-0'")
    embedded.sql("UPDATE evidence_rows SET at = at - 5 WHERE event = 'edit-1'")
    embedded.sql("UPDATE generations SET rules = 1")

    ran = embedded.run("tools", "--json")
    assert (ran.out[0], "a new release's rules" in ran.err, "with 2 verdicts" in ran.err) == (
        "[",
        True,
        True,
    )
    assert embedded.run("tools").err == ""
    [[compared]] = [each["hypotheses"] for each in embedded("replay", "--history")]
    assert {kind for kind, count in compared["verdicts"].items() if count} == {"newViolated", "goneViolated"}
    assert [(each["event"], each["before"]) for each in compared["examples"]] == [("edit-0", None)]

    with embedded.open() as app:
        replay.rebuild(app.pipeline.backend, app.pipeline.backend.logged_roles())
    assert embedded.sql("SELECT count(*) FROM replay_rows") == [(0,)]


def test_a_diff_says_that_a_refuted_hypothesis_would_reverse_and_shows_each_kind_of_change(embedded):
    name = plans(embedded)
    embedded.ingest(sessions(range(9)) + sessions([9], "TodoWrite"))
    embedded("review", name, "refute")
    embedded.configure(f'{THINKING_IS_PLANNING}\nneutral = ["TodoWrite"]')
    printed = embedded.run("replay", "--diff").out
    assert "It was refuted, and its evidence would point to confirm." in printed
    assert "Verdicts: 9 from violated to survived, 1 from survived to violated." in printed
    assert [f"event edit-{n}" in printed for n in (0, 1, 9)] == [True, False, True]
    assert printed.endswith("To switch to these: probanda replay\n")
    assert [embedded("replay")["summary"]["hypotheses"][0]["reversed"] for _ in range(2)] == [True, False]


def test_a_reversal_is_told_though_the_latest_sessions_still_bear_the_hypothesis_out(embedded):
    name = plans(embedded, "--polarity", "violation-supports", "--decide", "rate", "--bound", 0.5)
    embedded.ingest(sessions(range(150)) + sessions(range(150, 180), "bash"))
    embedded("review", name, "confirm")
    embedded.configure(THINKING_IS_PLANNING)
    printed = embedded.run("replay").out
    [[compared]] = [each["hypotheses"] for each in embedded("replay", "--history")]
    assert compared["after"]["pointsTo"] == embedded("show", name)["suggestion"] == "refine"
    [notice] = reversals(embedded)
    for told in (printed, notice["text"]):
        assert "now points to refute" in told
        assert "the latest sessions are on the other side" in told


def test_results_that_are_broken_or_lost_are_replayed_without_a_summary(embedded):
    name = plans(embedded)
    embedded.ingest(sessions(range(2)))
    embedded.sql("UPDATE hypothesis_rows SET body = '{}'")
    assert embedded("replay")["summary"] is None
    embedded.drop_database()
    assert "no whole results" in embedded.run("replay").out
    assert embedded("show", name)["refute"] == 2
    assert "only one of" in embedded.error("replay", "--diff", "--verify")


def test_new_evidence_reverses_a_confirmed_hypothesis_but_not_one_confirmed_against_it(embedded):
    fair = plans(embedded, "--polarity", "violation-supports", "--threshold", 1)
    embedded.ingest(sessions([0]))
    embedded("review", fair, "confirm")
    stubborn = plans(embedded, "--threshold", 1)
    embedded("review", stubborn, "confirm")
    embedded.ingest(sessions(range(1, 4), "TodoWrite"))
    assert reversals(embedded) == []
    embedded.ingest(sessions([4], "TodoWrite"))
    assert [each["hypothesis"] for each in reversals(embedded)] == [fair]


def now_passed():
    """A moment after every record so far, and before every later one."""
    now = wall_clock()
    eventually(lambda: wall_clock() > now)
    return format_time(now)


def test_as_of_gives_what_the_store_answered_when_it_had_got_that_far(idle, tmp_path):
    def answers(store, *flags):
        return [*store("list", "--evidence", *flags), store("show", name, *flags)]

    start = now_passed()
    name = plans(idle, "--threshold", 2)
    idle.ingest([*sessions(range(10, 13)), call("think", session="open", at=wall_clock())])
    first, then = answers(idle), now_passed()
    assert (first[0]["status"], first[0]["refute"]) == ("finding", 3)

    idle.ingest(
        [*sessions(range(4)), call("edit", session="open", at=wall_clock())]
    )  # Most are dated earlier.
    idle.configure(THINKING_IS_PLANNING)
    idle("replay")
    idle("review", name, "confirm")
    second, later = answers(idle), now_passed()
    idle("review", name, "refine", "--set", "windowMs=1h", "--since", "all")
    idle.add("tool-failure-rate")
    before = projections_of(idle), log_ends(idle)

    assert answers(idle, "--as-of", then) == [each | {"asOf": then} for each in first]
    assert answers(idle, "--as-of", later) == [each | {"asOf": later} for each in second]
    assert "There was no hypothesis then" in idle.run("list", "--as-of", start).out
    assert f"as of {start}, there is no hypothesis" in idle.error("show", name, "--as-of", start)
    assert (projections_of(idle), log_ends(idle)) == before

    idle("log", "export", tmp_path / "log.jsonl")
    (moved := Store(tmp_path / "moved")).ingest(sessions([50]))  # The older records will follow a newer one.
    moved("log", "load", tmp_path / "log.jsonl")
    assert moved("show", name, "--as-of", then) == first[-1] | {"asOf": then}


@pytest.mark.parametrize(("given", "cause"), [("all", "a date"), ("soon", "7d"), ("2999-01-01", "future")])
def test_as_of_refuses_what_is_no_past_time(embedded, given, cause):
    assert cause in embedded.error("list", "--as-of", given)


@FLEET_IS_LONG
def test_a_backtest_with_edited_roles_gives_what_the_replay_will(idle):
    name = idle.add("plan-before-action", "--set", "minSteps=2")
    idle.ingest(sessions(range(4)))
    assert idle("backtest", name)["roles"] == "stored"
    idle.configure(THINKING_IS_PLANNING)
    tried, stored = idle("backtest", name), idle("backtest", name, "--stored-roles")
    assert (tried["roles"], tried["support"], stored["roles"], stored["support"]) == (
        "edited",
        4,
        "stored",
        0,
    )
    [note] = tried["notes"]
    assert "edited tool roles" in note
    assert "has other [roles]" in stored["notes"][0]
    assert "No planning tool" in stored["notes"][1]
    idle("replay")
    assert idle("show", name)["rate"] == tried["rate"] != stored["rate"]
    assert idle("backtest", name)["notes"] == []


def test_over_http_the_past_keeps_a_tokens_bounds_and_roles_can_be_sent(embedded):
    name = plans(embedded)
    embedded.ingest(sessions(range(4)))
    then = {"asOf": now_passed()}
    embedded.ingest(sessions(range(4, 8)))
    with serving(embedded) as server:
        path = f"/v1/hypotheses/{name}"
        assert server.json("GET", path, params=then) == embedded("show", name, "--as-of", then["asOf"])
        bound = server.bearer("read", agent="a")
        [listed] = server.json("GET", "/v1/hypotheses", params=then | {"evidence": True}, headers=bound)
        assert (listed["refute"], [each["event"] for each in listed["evidence"]]) == (4, ["edit-0", "edit-2"])
        assert server.get(path, params={"asOf": "soon"}).status_code == 400
        assert server.get("/v1/hypotheses/none", params=then).status_code == 404
        with server.service.looking_back:
            assert (server.get(path, params=then).status_code, server.get(path).status_code) == (429, 200)
        tried = server.json("POST", "/v1/backtest", json={"like": name, "roles": {"planning": ["think"]}})
        assert (tried["roles"], tried["support"]) == ("edited", 8)
        assert server.post("/v1/backtest", json={"like": name, "roles": {"x": []}}).status_code == 400
