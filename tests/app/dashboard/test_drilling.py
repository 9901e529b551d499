"""Each way from a number to its cause, on one small history in both modes."""

import re

import pytest
from playwright.sync_api import expect

from probanda.app.dashboard.render import url
from support.browsing import SESSION, TOOL, Markup
from support.probing import call, event
from support.serving import serving

DAY = 86_400
CUSTOMERS = "acme", "globex", "initech", "hooli"
OTHER = "rival"


def own(session, project=None, model="small", **fields):
    return {
        "session": session,
        "labels": {"model": model} | ({"project": project} if project else {}),
        **fields,
    }


def history():
    """On 2, 3 and 12 March, with no event between."""
    shop, long, parent = (
        own("shop-1", "shop"),
        own("long", "billing", "large"),
        own("parent", "shop", "medium"),
    )
    yield from (
        call("bash", n, ok=False, error=f"bash: line {n}: python: not found", **shop) for n in range(3)
    )
    yield from (call("bash", 10 + n, ok=True if n else None, **shop) for n in range(6))
    yield event("usage", 20, input=900, **shop)
    for n in range(400):
        failed = {"ok": False, "error": f"step {n} broke"} if n in (10, 100, 320) else {}
        yield call("read", DAY + n, file_path=f"/{199 if n == 200 else n}.py", **failed, **long)
    yield event("usage", DAY, input=2_500_000, **long)
    yield call("Task", 10 * DAY, task="x1", id="named", **parent)
    yield call("Task", 10 * DAY + 100, duration_ms=30_000, id="nameless", **parent)
    for name, second in (("parent/x1", 1), ("orphan", 101)):
        below = own(name, "shop", depth=1, parent_session="parent")
        yield call("grep", 10 * DAY + second, **below)
    refunds = own(SESSION)
    for n in range(60):
        error = f"the card of {CUSTOMERS[n % 4]} was <b>declined"
        yield call(
            TOOL,
            (10 * DAY if n % 2 else DAY) + 1000 + n * (n % 2),
            ok=False,
            error=error,
            **refunds | {"session": f"{SESSION}{n % 2}"},
        )
    yield from (call("read", 10 * DAY + 5000 + n, file_path="/a.py", **own("twice")) for n in range(3))
    yield call("lookup", 10 * DAY + 9000, ok=False, untimed=True, **own("undated"))
    theirs = {"agent": OTHER, "session": f"{OTHER}-1", "labels": {"project": OTHER, OTHER: OTHER}}
    yield call("bash", 0, ok=False, error=f"{OTHER} is down", **theirs)
    yield from (call("read", n, file_path=f"/{OTHER}.py", **theirs) for n in (1, 2))
    yield call(OTHER, 3, **theirs | {"session": f"{OTHER}-2", "depth": 1, "parent_session": "parent"})


@pytest.fixture(scope="module")
def site(site):
    events = list(history())
    last = {(each.agent, each.session): each.at for each in events if each.type == "tool_call"}
    ends = [event("session_end", agent=agent, session=name, at=at) for (agent, name), at in last.items()]
    site.store.ingest(events + ends)
    site.fleets, site.own = site.store.add("read-repeat"), site.store.add("read-repeat", "--agent", "a")
    return site


def click_chart(page, share):
    area = page.locator(".chart .opens")
    box = area.bounding_box()
    area.click(position={"x": share * box["width"], "y": box["height"] / 2})


def listed(site, **query):
    reply = site.get(url("sessions", **query))
    assert reply.status_code == 200, Markup(reply.text).text
    return [
        own["title"] for tag, own in Markup(reply.text).elements if tag == "a" and own.get("class") == "id"
    ]


@pytest.mark.browser
def test_a_tool_leads_to_a_cause_its_calls_and_their_place(page, site):
    page.goto(f"{site.url}/tools?agent=a")
    expect(page.locator("h1")).to_have_text("Tools from 2026-03-02 to 2026-03-12")
    page.locator("#tools").get_by_role("link", name="bash").click()
    expect(page.locator(".readout")).to_have_text(
        "2026-03-02: 3 of 8 calls with a known outcome failed (37.5%); 1 unknown"
    )
    page.get_by_role("link", name="bash: line …: python: not found").click()
    expect(page.locator("#calls .failed")).to_have_text([re.compile(f"line {n}") for n in (2, 1, 0)])
    page.get_by_role("link", name="See it in session shop-1").nth(1).click()
    expect(page.locator("#here")).to_contain_text("bash: line 1: python: not found")
    expect(page.locator("#here")).to_be_in_viewport()
    page.locator("#here").get_by_role("link", name="others like it").click()
    expect(page.locator("#calls li")).to_have_count(3)


@pytest.mark.browser
def test_causes_that_differ_in_a_name_share_a_row_and_its_calls_are_paged(page, site):
    page.goto(f"{site.url}/tools")
    expect(page.locator("#causes tbody tr").first).to_contain_text("4 wordings")
    page.get_by_role("link", name="the card of … was <b>declined").click()
    seen = page.locator("#calls li a").evaluate_all("links => links.map(link => link.href)")
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#calls li")).to_have_count(10)
    seen += page.locator("#calls li a").evaluate_all("links => links.map(link => link.href)")
    assert len(set(seen)) == len(seen) == 60


@pytest.mark.browser
def test_a_day_opens_from_the_chart_and_every_table_then_covers_it(page, site):
    page.goto(f"{site.url}/tools?agent=a")
    click_chart(page, 0.14)
    expect(page.locator("h1")).to_have_text("Tools on 2026-03-03")
    expect(page.locator("#calls h2")).to_contain_text("33 of 430 calls failed")
    expect(page.locator("#tools tbody th")).to_have_text([TOOL, "read"])
    expect(page.locator("#causes tbody td:nth-of-type(2)")).to_have_text(["15", "15", "3"])
    expect(page.get_by_role("link", name="Later: 2026-03-12")).to_be_visible()
    page.get_by_role("link", name="Sessions of this day").click()
    expect(page.locator("a.id")).to_have_text([f"{SESSION}0", "long"])


@pytest.mark.browser
def test_a_rate_is_not_drawn_across_a_gap_and_its_point_leads_to_a_violation(page, site):
    page.goto(f"{site.url}/hypotheses/{site.own}")
    expect(page.locator("#over-time canvas")).to_be_visible()
    # The line is opaque, and the intervals and the grid are pale or grey.
    columns_with_the_line = page.evaluate("""() => {
        const canvas = document.querySelector("#over-time canvas"), {width, height} = canvas;
        const {data} = canvas.getContext("2d").getImageData(0, 0, width, height), found = new Set();
        for (let at = 0; at < data.length; at += 4)
            if (data[at + 3] > 200 && data[at + 2] > data[at] + 100) found.add((at / 4) % width);
        return found.size;
    }""")
    assert 0 < columns_with_the_line < 30  # Two dots.
    click_chart(page, 0.95)
    expect(page.locator("a.id")).to_have_text(["twice"])
    page.get_by_role("cell", name="2 of 3").get_by_role("link").click()
    expect(page.locator("#here .moment")).to_have_text("10:23:21")
    page.get_by_role("link", name="Next violation").click()
    expect(page.locator("#here .moment")).to_have_text("10:23:22")
    expect(page.get_by_role("link", name="Next violation")).to_have_count(0)


@pytest.mark.browser
def test_sessions_are_filtered_and_sorted_and_a_count_leads_to_its_first(page, site):
    page.goto(f"{site.url}/sessions")
    page.get_by_label("Project", exact=True).fill("shop")
    page.get_by_label("Id starts with").fill("par")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("a.id")).to_have_text(["parent/x1", "parent"])
    page.get_by_label("Failures, at least").fill("1")
    page.keyboard.press("Enter")
    expect(page.locator("#list")).to_contain_text("No session matches")
    page.get_by_role("link", name="Show all sessions").click()
    page.get_by_role("link", name="Tokens").click()
    expect(page.locator("tbody tr").first).to_contain_text("2.5M")
    page.locator("tbody tr").first.get_by_role("link", name="3", exact=True).click()
    expect(page.locator("#here")).to_contain_text("step 10 broke")


@pytest.mark.browser
def test_a_long_timeline_says_where_one_is_and_jumps(page, site):
    place = page.locator("#place")
    page.goto(f"{site.url}/session?agent=a&session=long")
    expect(place).to_contain_text("Events 1 to 150 of 400")
    page.locator("#step-60").evaluate("row => row.scrollIntoView()")
    for button, step in (("Next failure", 100), ("Next failure", 320), ("Previous failure", 100)):
        page.get_by_role("link", name=button).click()
        expect(page.locator("#here")).to_contain_text(f"step {step} broke")
        expect(place).to_be_in_viewport()
        page.wait_for_load_state()
    expect(place).to_contain_text("Events 51 to 200 of 400")
    page.get_by_role("link", name="End", exact=True).click()
    expect(place).to_contain_text("Events 251 to 400 of 400")
    expect(page.locator("#here")).to_contain_text("/399.py")
    expect(page.locator("#here")).to_be_in_viewport()
    expect(page.get_by_role("link", name="Next failure")).to_have_count(0)


@pytest.mark.browser
def test_a_delegating_call_leads_to_its_subagent_and_back(page, site):
    page.goto(f"{site.url}/session?agent=a&session=parent")
    for number, (name, call_id) in enumerate((("parent/x1", "named"), ("orphan", "nameless"))):
        page.get_by_role("link", name="Open its subagent").nth(number).click()
        expect(page.locator("h1")).to_have_text(f"Session {name}")
        expect(page.get_by_text("matched by time")).to_have_count(number)
        page.get_by_role("link", name="Back to the call that started it").click()
        expect(page.locator("#here .moment")).to_have_attribute("href", re.compile(f"event={call_id}#"))


@pytest.mark.browser
def test_a_time_that_stands_in_is_marked_all_the_way_on_a_phone(page, site):
    page.set_viewport_size({"width": 360, "height": 700})
    for address, mark in (
        ("sessions?q=und", "≈ 2026-03-12"),
        ("failures?cause=(none)", "≈ 2026-03-12"),
        ("session?agent=a&session=undated", "no time"),
    ):
        page.goto(f"{site.url}/{address}")
        expect(page.locator(".stand-in:visible").last).to_have_text(mark)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"q": "PAR"}, []),
        ({"q": "%"}, []),
        ({"q": "shop…"}, ["shop-1"]),
        ({"project": "sho"}, []),
        ({"label": "model=large"}, ["long"]),
        ({"label": OTHER}, [f"{OTHER}-2", f"{OTHER}-1"]),
        ({"until": "2026-03-02", "agent": "a"}, ["shop-1"]),
        ({"since": "2026-03-03T09:05:00Z", "until": "2026-03-03T09:06:00Z"}, ["long"]),
        ({"failures": 3, "sort": "oldest"}, ["shop-1", "long", f"{SESSION}0", f"{SESSION}1"]),
        ({"violations": 1, "sort": "violations"}, ["twice", "long", f"{OTHER}-1"]),
        ({"tokens": 900, "sort": "tokens"}, ["long", "shop-1"]),
        (
            {"failures": 1, "until": "2026-03-03", "sort": "project"},
            ["long", f"{OTHER}-1", "shop-1", f"{SESSION}0"],
        ),
        ({"project": "shop", "sort": "label"}, ["parent", "orphan", "parent/x1", "shop-1"]),
    ],
)
def test_each_filter_and_order(site, query, expected):
    assert listed(site, **query) == expected


def test_a_bound_token_sees_nothing_of_another_agent_or_of_the_fleet(site):
    addresses = [
        *("/tools", "/tools?tool=bash", "/failures", url("failures", cause=f"{OTHER} is down", alike=1)),
        *("/sessions", "/sessions?sort=violations", "/sessions?q=ri", "/session?agent=a&session=parent"),
        *(f"/measured?hypothesis={name}" for name in (site.own, site.fleets)),
    ]
    with serving(site.store, require_tokens=True) as server:
        bound, everyone = server.bearer("read", agent="a"), server.bearer("read")

        def leaks(headers):
            texts = {each: server.get(each, headers=headers).text for each in addresses}
            return {
                each
                for each, text in texts.items()
                if OTHER in re.sub(rf"{OTHER}[ +]is[ +]down", "", text)
                or ("cause=" not in each and re.search("(?<!The server )is down", text))
            }

        assert leaks(bound) == set()
        assert leaks(everyone) == set(addresses)
        assert server.get(f"/measured?hypothesis={site.fleets}", headers=bound).status_code == 404
        for path in ("sessions", "session", "tools", "failures", "measured"):
            assert server.get(f"/{path}?agent={OTHER}", headers=bound).status_code == 403
        counts = [
            re.search(r"(\d) violations", server.get("/session?agent=a&session=twice", headers=each).text)[1]
            for each in (bound, everyone)
        ]
    assert counts == ["2", "4"]
