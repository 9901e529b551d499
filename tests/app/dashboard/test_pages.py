import json
import re
from urllib.parse import urljoin

import pytest

from probanda.app.dashboard import previews, trends
from probanda.app.dashboard.render import url
from probanda.app.dashboard.routes import PAGES
from probanda.models.simulation import Fleet, events
from probanda.models.stats.rates import percent
from support.browsing import SESSION, TOOL, Markup, fill, study
from support.probing import START, call, event
from support.serving import serving
from support.stores import Store

NOW = START + 3_600_000


def read(server, address):
    reply = server.get(address)
    assert reply.status_code == 200, Markup(reply.text).text
    return Markup(reply.text)


def chart_of(page):
    [chart] = (json.loads(own["data-chart"]) for _, own in page.elements if "data-chart" in own)
    return chart


def walk(server, address, rel="next"):
    while address:
        yield (page := read(server, address))
        address = next((urljoin(address, link) for link in page.links(rel=rel)), None)


def test_the_pages_show_the_stores_figures_in_both_modes(store):
    fill(store, lambda: NOW)
    with serving(store, clock=lambda: NOW) as server:
        overview = read(server, "/").text
        for each in store("list"):
            rate = each["rate"]
            mean, low, high = (percent(rate[name]) for name in ("mean", "low", "high"))
            assert re.search(f"{mean} of [^%]+ per session; {low} to {high}", overview)
        assert "Sessions31 Tool calls610" in overview

        page, rereads = read(server, "/hypotheses/rereads"), store("show", "rereads")
        assert sum(point["hits"] for point in chart_of(page)["points"]) == rereads["rate"]["hits"]
        assert chart_of(page)["rules"] == [NOW]
        for by in ("agent", "label:model"):
            for group in store("compare", "rereads", "--by", by)["groups"]:
                assert (
                    f"{group['group']} {percent(group['rate']['mean'])}{group['rate']['sessions']}"
                    in page.text
                )

        listed = [link for page in walk(server, "/hypotheses/rereads") for link in page.links("/session?")]
        pieces = reversed(rereads["evidence"])
        assert len(listed) > 50
        assert listed == [
            url("session", **{k: p[k] for k in ("agent", "session", "event")}) + "#here" for p in pieces
        ]

        assert f"{TOOL} 100%" in read(server, "/tools").text
        assert sum(day["calls"] for day in chart_of(read(server, "/tools?days=90"))["points"]) == 610
        asks = [each["evidence_calls"] for each in store("asks")]
        assert f"{asks.count(0)} of {len(asks)} questions" in read(server, "/asks").text
        assert "How well did I predict?" in read(server, "/reflections").text
        assert "7 s 2 of 5" in read(server, "/experiments").text
        assert [run["best"] for run in chart_of(read(server, "/study?study=of-a"))["points"]] == [
            10,
            10,
            7,
            7,
            7,
        ]
        assert len(read(server, url("sessions", q=SESSION)).links("/session?", title=SESSION)) == 1
        assert "Burst of 8 calls" in read(server, listed[0]).text
        assert "Read them all" not in read(server, "/new?kind=read-repeat&do=preview").text


def test_an_empty_store_says_what_to_do_and_allows_nothing_from_elsewhere(embedded):
    with serving(embedded) as server:
        for path in PAGES.keys() - {"/session", "/measured", "/study"}:
            reply = server.get(path)
            assert ("div", {"class": "empty"}) in Markup(reply.text).elements, path
            assert "default-src 'none'; script-src 'self'" in reply.headers["content-security-policy"]
        assert server.get("/static/vendor/uPlot.LICENSE.txt").status_code == 200
        assert server.get("/static/..%2Froutes.py").status_code == 404


def test_a_long_session_is_paged_whole_and_a_link_finds_its_place(embedded):
    """Other sessions' events lie between its own, and long pauses cut it into stretches."""
    seconds = [step + 7200 * (step // 170) for step in range(400)]
    for part in (seconds[:100], seconds[100:]):
        embedded.ingest(
            call(
                "read", second, file_path=f"/{session}/{second}.py", session=session, id=f"{session}{second}"
            )
            for second in part
            for session in ("s", "other")
        )

    def shown(page):
        return [int(second) for second in re.findall(r"/\w+/(\d+)\.py", page.text)]

    with serving(embedded) as server:
        pages = list(walk(server, "/session?agent=a&session=s"))
        assert [second for page in pages for second in shown(page)] == seconds
        last = f"/session?agent=a&session=s&event=s{seconds[-1]}"
        assert [
            second for page in reversed([*walk(server, last, "prev")]) for second in shown(page)
        ] == seconds
        assert shown(read(server, f"/session?agent=a&session=s&event=s{seconds[200]}")) == seconds[150:300]


def test_sessions_that_start_together_are_each_listed_once(store):
    store.ingest(call("read", number // 70, session=f"s{number}") for number in range(120))
    with serving(store, clock=lambda: NOW) as server:
        listed = [link for page in walk(server, "/sessions") for link in page.links("/session?")]
    assert len(listed) == len(set(listed)) == 120


def test_a_large_history_is_sampled_and_previewed_in_part_and_says_so(embedded, monkeypatch):
    monkeypatch.setattr(trends, "MOST_SESSIONS", 30)
    monkeypatch.setattr(previews, "PREVIEW_EVENTS", 300)
    embedded.ingest(events(Fleet(agents=2, sessions=40, subagent_every=0)))
    name = embedded.add("tool-failure-rate")
    with serving(embedded) as server:
        page = read(server, f"/hypotheses/{name}")
        shown = [
            read(server, f"/new?kind=tool-failure-rate&do={do}").text for do in ("preview", "preview-all")
        ]
    points = chart_of(page)["points"]
    assert "a random 30 sessions" in page.text
    assert "in 80 sessions" in page.text
    assert sum(point["sessions"] for point in points) == 30
    assert points[-1]["at"] - points[0]["at"] >= 20 * 3_600_000  # Of the history's 27 hours.
    assert ["this read only the events since" in text for text in shown] == [True, False]
    assert ["in 80 sessions" in text for text in shown] == [False, True]


def test_sessions_with_no_recorded_date_stay_out_of_the_chart(embedded):
    undated = {"session": "undated", "at": 5}
    embedded.ingest(
        [call("read", **undated), event("session_end", **undated), call("read"), event("session_end")]
    )
    name = embedded.add("tool-failure-rate")
    with serving(embedded) as server:
        page = read(server, f"/hypotheses/{name}")
    assert [point["at"] for point in chart_of(page)["points"]] == [START]
    assert "Not drawn: 1 session" in page.text


@pytest.fixture(scope="module")
def blank_server(tmp_path_factory):
    with serving(Store(tmp_path_factory.mktemp("blank"))) as server:
        yield server


@pytest.mark.parametrize(
    ("address", "status", "cause"),
    [
        ("/hypotheses?page=0", 400, "page"),
        ("/hypotheses?status=<b>", 400, "status"),
        ("/sessions?before=7", 400, "no place in the list"),
        ('/sessions?before=["a","b","c"]', 400, "no place in the list"),
        ('/sessions?before=[18446744073709551615,"b","c"]', 400, "no place in the list"),
        ("/sessions?since=yesterday", 400, "expected a date"),
        ("/sessions?label==x", 400, "NAME=VALUE"),
        ("/tools?since=2026-03-02&until=2026-03-01", 400, "not after the start"),
        ("/measured?hypothesis=<b>", 404, "no hypothesis '<b>'"),
        ("/session?agent=a&session=%00", 404, "no session"),
        ("/hypotheses/<b>", 404, "no hypothesis '<b>'"),
        ("/study", 404, "no study"),
    ],
)
def test_a_bad_address_gets_a_page_that_names_the_cause(blank_server, address, status, cause):
    reply = blank_server.get(address)
    assert (reply.status_code, reply.headers["content-type"]) == (status, "text/html; charset=utf-8")
    assert cause in Markup(reply.text).text


def test_a_wild_run_is_left_off_the_scale_and_stays_in_the_table(embedded):
    embedded.ingest(study(values=(10, 900, 7)))
    with serving(embedded) as server:
        page = read(server, "/study?study=of-a")
    assert [run.get("far") for run in chart_of(page)["points"]] == [None, True, None]
    assert "Not drawn: 1 run" in page.text
    assert "900 s ○ discarded" in page.text
