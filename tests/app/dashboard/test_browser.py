import pytest
from playwright.sync_api import expect

from support.browsing import PATH, STATEMENT, TOOL, fill, marked_up_history
from support.probing import START, call
from support.serving import serving

pytestmark = pytest.mark.browser


def a_finding(store):
    store.ingest(marked_up_history())
    terms = "--kind", "read-repeat", "--statement", STATEMENT, "--prediction", "it shows", "--since", "all"
    return store("add", *terms)["id"]


def test_an_analyst_follows_a_finding_to_its_session_and_confirms_it(page, store, monkeypatch):
    name = a_finding(store)
    monkeypatch.chdir(store.folder)
    with serving(store) as server:
        page.goto(server.url)
        expect(page.locator("#health")).to_contain_text("up to date")
        page.locator("#findings").get_by_role("link", name=STATEMENT).click()
        expect(page.locator("h1")).to_have_text(STATEMENT)
        expect(page.locator("#over-time canvas")).to_be_visible()
        expect(page.locator(".piece")).to_have_count(6)

        page.locator(".piece a").first.click()
        expect(page.locator("#here")).to_be_in_viewport()
        expect(page.locator("#here .target")).to_have_text(PATH)
        expect(page.locator("#here .moment")).to_have_text("09:03:26")
        expect(page.locator(".steps .failure b")).to_have_text(TOOL)
        expect(page.locator(".steps .plan b")).to_have_text("todo_write")
        expect(page.get_by_role("heading", name="Burst of")).to_have_text(
            ["Burst of 2 calls", "Burst of 8 calls"]
        )

        page.locator("#here").get_by_role("link", name=STATEMENT).click()
        expect(page.locator(".polarity")).to_be_hidden()
        page.get_by_role("radio", name="Refute").check()
        expect(page.locator(".polarity")).to_be_visible()
        expect(page.locator(".polarity")).to_contain_text("suggests confirm, not refute")
        page.get_by_role("radio", name="Confirm").check()
        expect(page.locator(".polarity")).to_be_hidden()
        page.get_by_role("button", name="Start from a draft").click()
        page.get_by_role("button", name="Submit review").click()

        expect(page.locator("#claim .status")).to_have_text("confirmed")
        expect(page.locator("#rules")).to_contain_text("probanda rules sync")
    assert store("show", name)["status"] == "confirmed"
    assert not (store.folder / "AGENTS.md").exists()
    store("rules", "sync")
    assert "Before reading a file" in (store.folder / "AGENTS.md").read_text()


def test_a_page_follows_new_events_and_keeps_what_is_being_typed(page, embedded):
    name = a_finding(embedded)
    with serving(embedded) as server:
        page.goto(f"{server.url}/hypotheses/{name}")
        page.get_by_role("radio", name="Archive").check()
        page.get_by_label("Note on why").fill("half a thought")
        embedded.ingest([call("read", second, file_path="/b", session="later") for second in (900, 901)])
        expect(page.locator(".piece")).to_have_count(7)
        expect(page.get_by_label("Note on why")).to_have_value("half a thought")
        expect(page.locator("#over-time canvas")).to_have_count(1)


def test_one_signs_in_previews_and_adds_and_moves_by_keys(page, embedded):
    a_finding(embedded)
    with serving(embedded, require_tokens=True) as server:
        page.statuses.add(401)
        assert page.goto(f"{server.url}/new").status == 401
        page.get_by_label("Token").fill(server.token())
        page.keyboard.press("Enter")
        page.get_by_label("Statement", exact=True).fill("I read twice")
        page.get_by_label("What the calls should show").fill("repeats")
        page.get_by_role("link", name="read-repeat").click()
        page.get_by_label("repeatCount").fill("4")
        page.keyboard.press("Enter")
        expect(page.locator("#preview")).to_contain_text("4 for the statement, 0 against")
        assert len(embedded("list")) == 1
        page.get_by_role("button", name="Add hypothesis").click()
        expect(page.locator("h1")).to_have_text("I read twice")
        assert page.evaluate("document.cookie") == ""

        page.goto(f"{server.url}/hypotheses")
        for key in ("j", "j", "k", "j", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("h1")).to_have_text("I read twice")


def test_every_page_fits_a_narrow_dark_screen_and_the_report_stands_alone(page, embedded):
    fill(embedded, lambda: START + 3_600_000)
    a_finding(embedded)
    embedded("report", "--html", report := embedded.folder / "report.html")
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    charts = {"hypotheses/rereads": 1, "tools": 1, "study?study=of-a": 1}
    plain = "", "hypotheses", "agents", "sessions", "asks", "reflections", "experiments", "pipeline", "new"
    with serving(embedded) as server:
        for path in (*plain, *charts):
            page.goto(f"{server.url}/{path}")
            expect(page.locator("canvas")).to_have_count(charts.get(path, 0))
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        page.goto(report.as_uri())
    expect(page.locator("canvas").first).to_be_visible()
    expect(page.get_by_role("heading", name=STATEMENT)).to_be_visible()
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 19, 24)")
    assert "/repo/" not in report.read_text()
