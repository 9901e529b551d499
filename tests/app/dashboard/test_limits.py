"""What a page says when it shows only a part: of a long history, of a long session, or of what is left."""

import re

from probanda.app.dashboard import collisions
from probanda.models.text.times import DAY
from probanda.projections.queries import timelines
from support.browsing import Markup
from support.probing import START, call, event
from support.releases import as_then
from support.serving import serving


def read(server, address):
    return Markup(server.get(address).raise_for_status().text)


def test_counts_outlast_the_detail_and_say_that_it_has_expired(embedded):
    embedded.configure('[retention]\ndetail = "2d"\n')
    failed = {"ok": False, "error": "no luck"}
    with as_then(embedded, START + 10 * DAY):
        embedded.ingest(
            [
                call("bash", 0, session="gone", **failed),
                *(call("bash", second, **failed) for second in (1, 2, 10 * 86_400)),
            ]
        )
        embedded("list")
    with serving(embedded, clock=lambda: START + 10 * DAY) as server:
        calls = read(server, "/failures?cause=no+luck")
        assert "4 calls failed this way" in calls.text
        assert "The detail of 3 calls on this page has expired" in calls.text
        assert len(calls.links("/session?")) == 1
        assert "Events 3 to 3 of 3; 2 expired" in read(server, "/session?agent=a&session=s").text
        gone = read(server, "/session?agent=a&session=gone&to=failure").text
        assert "1 call, 1 failed" in gone
        assert "Its events have expired" in gone


def test_tools_show_the_last_year_of_calls_and_offer_the_rest(embedded):
    embedded.ingest([call("old", -400 * 86_400, session="old"), call("new")])
    with serving(embedded) as server:
        page = read(server, "/tools")
        assert "0 of 1 call failed" in page.text
        assert "0 of 2 calls failed" in read(server, "/tools" + page.links("?since=2025")[0]).text


def test_calls_with_no_date_count_in_the_tables_and_are_not_drawn(embedded):
    embedded.ingest([call("undated", at=5, session="undated", untimed=True), call("dated")])
    with serving(embedded) as server:
        text = read(server, "/tools").text
    assert "Tools on 2026-03-02" in text
    assert "0 of 2 calls failed" in text
    assert "Not drawn: 1 call with no recorded date" in text


def test_the_place_in_a_very_long_session_is_estimated(embedded, monkeypatch):
    monkeypatch.setattr(timelines, "_MOST_COUNTED_OFFSETS", 100)
    embedded.ingest(call("read", second, id=f"at {second}") for second in range(400))
    with serving(embedded) as server:
        text = read(server, "/session?agent=a&session=s&event=at+200").text
    assert "About events 151 to 300 of 400" in text


def test_collisions_are_read_a_part_at_a_time_and_each_is_in_one_part(embedded, monkeypatch):
    monkeypatch.setattr(collisions, "MOST_EDITS", 3)
    embedded.ingest(call("edit", second, file_path="/a.py", session=f"s{second}") for second in range(10))
    counts, query = [], [""]
    with serving(embedded) as server:
        while query:
            page = read(server, f"/collisions{query[0]}")
            counts.append(int(re.search(r"(\d+) collisions? on", page.text)[1]))
            query = [link for link in page.links("?until=") if link != query[0] and "&" not in link]
    assert counts == [4, 4, 1]


def test_a_violation_that_a_sessions_end_shows_stands_at_its_last_event(embedded):
    probe = {"kind": "only-after", "action": {"turnEnd": True}, "after": {"command": "make gen"}}
    embedded.ingest(
        [call("read"), event("message", 1, role="assistant", id="reply"), event("session_end", 1)]
    )
    with serving(embedded) as server:
        terms = {"statement": "I regenerate", "prediction": "p", "probe": probe, "since": "all"}
        server.json("POST", "/v1/hypotheses", json=terms)
        html = server.get("/session?agent=a&session=s&to=violation").text
    chosen = Markup(html[html.index('<li id="here"') :])
    assert chosen.links()[0].endswith("event=reply#here")
    assert "I regenerate · a violation" in chosen.text
    assert "violation" not in [own.get("data-to") for _, own in Markup(html).elements]
