"""Each way in which a form could lose what was typed, or surprise its writer, in a real browser."""

import shlex

import pytest
from playwright.sync_api import expect

from probanda.app.services.store import tokens
from support.browser import update
from support.browsing import marked_up_history
from support.probing import call, event

pytestmark = pytest.mark.browser
WORDS = 'My <b>own</b> "words", 一字不差'
FLEET_IS_LONG = pytest.mark.parametrize(
    "site", ["embedded", pytest.param("fleet", marks=[pytest.mark.fleet, pytest.mark.long])], indirect=True
)


@pytest.fixture
def agent(site, request):
    """An agent of this test alone, with a name that a shell would split."""
    name = f"it's {request.node.originalname[5:60]}"
    site.store.ingest(marked_up_history(name))
    return name


@pytest.fixture
def finding(site, agent, page):
    """Its page is open."""
    name = site.store.add("read-repeat", "--agent", agent)
    page.goto(f"{site.url}/hypotheses/{name}")
    return name


def choose(page, verdict):
    page.get_by_role("radio", name=verdict).check()


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def field(page, name):
    return page.locator(f'[name="{name}"]')


def test_the_loser_of_a_review_race_can_still_add_their_rule(page, site, agent, finding, tmp_path):
    page.statuses.add(409)
    choose(page, "Confirm")
    field(page, "rule").fill(WORDS)
    field(page, "resolution").fill("my note")
    site.store("review", finding, "confirm", "--source", "the winner")
    update(page)
    press(page, "Submit review")

    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.locator("#race")).to_contain_text("the winner chose confirm")
    expect(page.get_by_role("radio", name="Add a rule")).to_be_checked()
    expect(field(page, "rule")).to_be_visible()
    press(page, "Submit review")
    expect(page.locator("#rules blockquote")).to_have_text(WORDS)
    expect(field(page, "rule")).to_have_value("")
    expect(field(page, "resolution")).to_have_value("my note")

    advice = shlex.split(page.locator("#rules .notice code").inner_text())
    site.store.ingest([call("read", agent="another")])
    assert site.store(*advice[1:], "--workspace", tmp_path)["added"][0]["id"] == finding


def test_the_loser_of_a_refine_race_keeps_their_edits_and_the_winners(page, site, finding):
    page.statuses.add(409)
    choose(page, "Confirm")
    field(page, "rule").fill("a rule for later")
    choose(page, "Refine")
    field(page, "statement").fill(WORDS)
    field(page, "read-repeat.windowMs").fill("1h")
    theirs = "--prediction", "theirs", "--set", "repeatCount=3", "--set", "windowMs=2h", "--since", "all"
    site.store("review", finding, "refine", *theirs)
    press(page, "Submit review")

    expect(page.locator("#race")).to_contain_text("2hYours would replace it: 1h")
    page.goto(f"{site.url}/agents")
    page.go_back()
    expect(field(page, "statement")).to_have_value(WORDS)
    press(page, "Submit review")
    now = site.store("show", finding)
    assert (now["revision"], now["statement"], now["prediction"]) == (3, WORDS, "theirs")
    assert (now["probe"]["repeatCount"], now["probe"]["windowMs"], now["support"]) == (3, 3_600_000, 5)
    expect(field(page, "rule")).to_have_value("a rule for later")


def test_words_outlast_a_filter_back_and_a_live_update_until_discarded(page, site, agent, finding):
    choose(page, "Confirm")
    page.get_by_role("button", name="Start from a draft").click()
    field(page, "resolution").fill(WORDS)

    def still_there():
        expect(field(page, "resolution")).to_have_value(WORDS)
        expect(page.get_by_role("radio", name="Confirm")).to_be_checked()
        assert field(page, "rule").input_value().startswith("Before reading a file")

    page.get_by_role("link", name="For", exact=True).click()
    page.wait_for_url("**side=for*")
    still_there()
    page.locator(".piece a").first.click()
    page.wait_for_url("**/session?*")
    page.go_back()
    still_there()

    again = [call("read", 900 + second, file_path="/b", agent=agent, session="later") for second in (0, 1)]
    site.store.ingest([*again, event("session_end", 902, agent=agent, session="later")])
    update(page)
    expect(page.locator(".piece")).to_have_count(7)
    expect(page.locator("#over-time canvas")).to_have_count(1)
    still_there()

    site.store("review", finding, "refine", "--since", "all")
    page.reload()
    expect(page.locator(".restored")).to_contain_text("It has been reviewed since")
    page.get_by_role("button", name="Discard it").click()
    page.reload()
    expect(field(page, "resolution")).to_have_value("")


def test_words_outlast_signing_in_again_and_no_token_is_kept(page, site, finding):
    page.statuses.add(401)
    first, second = site.token(), site.token()
    page.context.set_extra_http_headers({"x-forwarded-for": "127.0.0.1"})  # So that it needs a token.
    page.reload()
    field(page, "token").fill(first)
    press(page, "Sign in")
    choose(page, "Archive")
    field(page, "resolution").fill(WORDS)
    tokens.revoke(site.app, first)
    press(page, "Submit review")

    expect(page.get_by_role("alert")).to_contain_text("Nothing was saved")
    field(page, "token").fill(second)
    press(page, "Sign in")
    expect(field(page, "resolution")).to_have_value(WORDS)
    kept = page.evaluate("JSON.stringify([{...sessionStorage}, {...localStorage}])")
    assert ("own" in kept, first in kept, second in kept) == (True, False, False)
    press(page, "Submit review")
    assert site.store("show", finding)["reviews"][-1]["resolution"] == WORDS
    assert page.evaluate("sessionStorage.length") == 0


@FLEET_IS_LONG
def test_a_declared_probe_is_built_previewed_and_added_as_it_was_shown(page, site, agent):
    page.statuses.add(400)
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(f"{site.url}/new")
    field(page, "statement").fill(WORDS)
    field(page, "prediction").fill("it shows")
    field(page, "agent").fill(agent)
    page.get_by_role("link", name="share", exact=True).click()
    page.wait_for_url("**kind=share*")
    field(page, "share.among.0.tool").fill("read\ntodo_write")
    press(page, "Preview on history")
    expect(page.get_by_role("alert")).to_contain_text("(of): missing")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)

    page.locator('[id="more-share.of.0"] summary').click()
    field(page, "share.of.0.role.read").check()
    press(page, "Preview on history")
    figures = "7 of 8 "
    expect(page.locator("#preview")).to_contain_text(figures)
    expect(page.locator(".stale")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    field(page, "prediction").fill("typed after the preview")
    expect(page.locator(".stale")).to_be_visible()
    page.locator("#preview .rows a").first.click()
    page.wait_for_url("**/session?*")
    page.go_back()
    expect(page.locator("#preview")).to_contain_text(figures)

    press(page, "Add hypothesis")
    expect(page.locator("h1")).to_have_text(WORDS)
    expect(page.locator("#standing")).to_contain_text(figures)
    [added] = site.store("list", "--agent", agent)
    assert (added["decide"], added["prediction"]) == ("rate", "typed after the preview")

    choose(page, "Refine")
    expect(page.locator(".from-now")).to_be_hidden()
    field(page, "since").select_option("now")
    expect(page.locator(".from-now")).to_be_visible()
    field(page, "since").select_option("all")
    field(page, "statement").fill("reworded")
    press(page, "Preview")
    expect(page.locator("#preview")).to_contain_text(figures)
    press(page, "Submit review")
    expect(page.locator("h1")).to_have_text("reworded")
    expect(page.locator("#standing")).to_contain_text(figures)
    page.goto(f"{site.url}/new")
    expect(field(page, "statement")).to_have_value("")


@FLEET_IS_LONG
def test_a_rule_for_a_trial_outlasts_a_refusal_and_back_and_goes_once_it_is_taken(page, site, finding):
    page.statuses.add(400)
    page.goto(f"{site.url}/rules/{finding}")
    field(page, "rule").fill("x" * 2001)
    press(page, "Start a trial")
    expect(page.get_by_role("alert")).to_contain_text("the limit is 2,000")
    field(page, "rule").fill(WORDS)
    page.goto(f"{site.url}/agents")
    page.go_back()
    expect(field(page, "rule")).to_have_value(WORDS)
    press(page, "Start a trial")
    expect(page.get_by_role("heading", name="Stop the trial")).to_be_visible()
    assert page.evaluate("sessionStorage.length") == 0


@FLEET_IS_LONG
def test_a_live_update_renews_the_region_around_an_edited_form(page, site):
    """Any form with an id is covered, wherever it stands."""
    form = '<form id="any" method="post" action="/x"><input name="a"></form>'
    region = '<div id="list" data-live><b>{}</b>' + form + "</div>"
    shown = ["old"]

    def with_region(route):
        body = site.get("/new").text.replace('<main id="main">', f'<main id="main">{region.format(shown[0])}')
        route.fulfill(body=body.replace("<body", '<body data-pulse="stale"'), content_type="text/html")

    page.route("**/new", with_region)
    page.goto(f"{site.url}/new")
    field(page, "a").fill(WORDS)
    field(page, "a").blur()
    shown[0] = "new"
    update(page)
    expect(page.locator("#list b")).to_have_text("new")
    expect(field(page, "a")).to_have_value(WORDS)
    page.reload()
    expect(field(page, "a")).to_have_value(WORDS)
