"""A page says nothing that the store does not bear out. The events are synthetic."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from probanda.app.dashboard import overview
from probanda.app.dashboard.studies import digits_to_tell, measured
from probanda.app.services.hypotheses import lifecycle
from probanda.app.services.notices import reflection
from support.pages import settled
from support.probing import call, event
from support.serving import serving
from support.stores import Store

RUNS = (
    ("checks_failed", 1),
    ("kept", 12_345_678),
    ("crashed", None),
    ("timed_out", None),
    ("discarded", 12_345_679),
    ("kept", 12_345_676),
)


def sessions(agent, outcomes):
    return [
        each
        for n, ok in enumerate(outcomes)
        for own in [{"agent": agent, "session": f"s{n}"}]
        for each in (call("bash", n, ok, **own), event("session_end", n, **own))
    ]


def large_study():
    about = {"study": "size", "name": "Size", "metric": "size", "unit": "B", "direction": "lower"}
    logs = [
        event(
            "experiment",
            10 * run,
            step="log",
            index=run,
            status=status,
            value=value,
            idea=f"idea {run}",
            **about,
        )
        for run, (status, value) in enumerate(RUNS, 1)
    ]
    return [
        *logs,
        event("experiment", 31, step="revert_failed", error="the disk is full", **about),
        event("experiment", 51, step="revert", index=2, ref="refs/undone", **about),
    ]


@pytest.fixture(scope="module")
def filled(site):
    a = [
        *sessions("a", [False] * 3 + [True] * 5 + [None]),
        call("ask_user_question", 20, None, session="asks"),
    ]
    site.store.ingest([*a, *sessions("b", [True] * 12), *large_study()])
    lifecycle.add_starters(site.app)
    reflection.enrol(site.app, "a")
    reflection.trigger(site.app, "a")
    return site


def test_a_failure_rate_stands_beside_the_counts_that_give_it(filled):
    assert "37.5%3 of 8 known outcomes" in settled(filled, "/?agent=a").text
    assert "3 of 8" in settled(filled, "/tools?agent=a").text


@pytest.mark.parametrize("path", ["/", "/hypotheses"])
def test_a_rate_has_its_words_and_is_that_of_the_agent_that_the_page_names(filled, path, monkeypatch):
    for query, figure in (
        ("", "15% of tool calls failed mean per session;"),
        ("?agent=a", "37.5% of tool calls failed mean per session of a;"),
        ("?agent=b", " 0% of tool calls failed mean per session of b;"),
    ):
        assert figure in settled(filled, path + query).text
    monkeypatch.setattr(overview, "MOST_SESSIONS_READ", 1)
    assert (
        "15% of tool calls failed mean per session of all agents;" in settled(filled, f"{path}?agent=a").text
    )


@pytest.mark.parametrize(
    "path",
    [
        "",
        "agents",
        "sessions",
        "tools",
        "collisions",
        "asks",
        "reflections",
        "experiments",
        "rules",
        "discoveries",
    ],
)
def test_a_filter_with_no_match_does_not_claim_an_empty_store(filled, path):
    text = settled(filled, f"/{path}?agent=nobody").text
    assert "matches the agent nobody" in text
    assert "probanda simulate" not in text


def test_a_part_of_an_agents_name_leads_to_the_agent(filled):
    page = settled(filled, "/agents?agent=bb")
    assert "Did you mean b?" in page.text
    assert "?agent=b" in page.links()


def test_a_page_past_the_end_does_not_claim_an_empty_store(filled):
    for path in ("/experiments?page=2", "/collisions?page=2"):
        assert "The list ends before this page" in settled(filled, path).text


def test_a_study_shows_its_gain_and_tells_its_outcomes_apart(filled):
    text = settled(filled, "/study?study=size").text
    for words in (
        "Best12,345,676 B Baseline12,345,678 B",
        "Gain2 B",
        "idea 1 1 B ! failed the checks",
        "idea 3 The revert failed: the disk is full no value x crashed",
        "idea 4 no value T timed out",
        "idea 5 Reverted; the work is kept in refs/undone 12,345,679 B ○ discarded",
    ):
        assert words in text
    assert "12,345,676 B" in settled(filled, "/experiments").text


def test_a_study_that_two_agents_imported_counts_each_run_once(embedded):
    steps = large_study()
    embedded.ingest([*steps, *(each.model_copy(update={"agent": "b"}) for each in steps)])
    with serving(embedded) as server:
        assert "2 of 6" in settled(server, "/experiments").text


@given(st.lists(st.floats(-1e100, 1e100), min_size=1, max_size=6, unique=True))
def test_values_that_differ_never_look_the_same(values):
    digits = digits_to_tell(values)
    assert len({measured(value, digits) for value in values}) == len(values)


@pytest.mark.browser
def test_a_studys_chart_reads_out_whole_values(page, filled):
    page.goto(f"{filled.url}/study?study=size")
    expect(page.locator(".readout")).to_have_text("Run 6: 12,345,676 B, kept")


def test_a_server_that_does_the_workers_part_does_not_say_that_events_wait(filled):
    text = settled(filled, "/pipeline").text
    assert "No worker is running" not in text
    assert ("This server processes the events itself" in text) == filled.store.fleet
    assert filled.json("GET", "/v1/status")["problems"] == []


@pytest.mark.browser
def test_the_pipeline_is_not_up_to_date_once_its_server_is_down(page, embedded):
    with serving(embedded) as server:
        page.goto(server.url)
        expect(page.get_by_text("up to date", exact=True)).to_be_visible()
        expect(page.get_by_text("may be out of date")).to_be_hidden()
    page.evaluate("keepFresh()")
    expect(page.get_by_text("up to date", exact=True)).to_be_hidden()
    expect(page.get_by_text("may be out of date")).to_be_visible()


def test_a_reflection_that_the_configuration_switches_off_shows_as_off(filled, monkeypatch):
    assert "a on " in settled(filled, "/reflections").text
    config = filled.app.config
    off = config.model_copy(update={"reflection": config.reflection.model_copy(update={"enabled": False})})
    monkeypatch.setattr(filled.app, "config", off)
    text = settled(filled, "/reflections").text
    assert "a off " in text
    assert "off for every agent" in text


@pytest.mark.browser
def test_two_servers_on_one_host_keep_their_own_sign_ins(page, tmp_path):
    page.statuses.add(401)
    with (
        serving(Store(tmp_path / "one"), require_tokens=True) as one,
        serving(Store(tmp_path / "two"), require_tokens=True) as two,
    ):
        for server in (one, two):
            page.goto(server.url)
            page.get_by_label("Token").fill(server.token())
            page.keyboard.press("Enter")
            expect(page.locator("h1")).to_have_text("Overview")
        page.get_by_role("button", name="Sign out").click()
        expect(page.locator("h1")).to_have_text("Sign in")
        assert page.goto(one.url).status == 200
