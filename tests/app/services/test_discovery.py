"""`discover` and `adopt` on a store, through every front. The calls are synthetic."""

from contextlib import nullcontext

from probanda.app.agent_tools.local import LocalDesk
from probanda.app.agent_tools.tools import Toolbox
from probanda.app.services.discovery import listing
from probanda.app.services.notices import reflection
from probanda.models import limits
from probanda.models.simulation.troubled_fleet import troubled_fleet
from support.probing import START, call, event
from support.serving import serving

RULE = "Use `pnpm test`, not `npm test`."


def npm_sessions(numbers, agent="a", project="shop"):
    events = []
    for n in numbers:
        own = {"agent": agent, "session": f"s{n}", "labels": {"project": project, "model": "m"}}
        failure = {"error": f"npm is not allowed (log {n})", "batch": f"r{n}", "duration_ms": 2000}
        events += [
            event("usage", n * 100, request=f"r{n}", input=100, cache_read=900, **own),
            call("bash", n * 100, ok=False, command="npm test", **failure, **own),
            call("bash", n * 100 + 1, command="pnpm test", **own),
            event("session_end", n * 100 + 2, **own),
        ]
    return events


def test_a_discovery_becomes_a_rule_in_one_step(store):
    store.configure("[prices.m]\ninput = 1000\noutput = 1\ncacheRead = 100\n")
    store.ingest(npm_sessions(range(4)))
    [found] = store("discover")
    expected = {"calls": 4, "sessions": 4, "rule": RULE, "tokens": 4000, "durationMs": 8000, "costUsd": 0.76}
    assert found.items() >= {**expected, "projects": ["shop"], "models": ["m"], "adopted": None}.items()
    assert found["example"].items() >= {"tool": "bash", "command": "npm test"}.items()
    assert store.sql("SELECT cause, failures, sessions FROM failure_causes") == [
        ("npm is not allowed (log …)", 4, 4)
    ]

    adopt = "adopt", found["id"][:5], "--rule", "--workspace", store.folder
    first = store(*adopt)
    written, shown = (store.folder / "AGENTS.md").read_text(), store("show", found["id"])
    assert (first["id"], first["new"], written.count(RULE)) == (found["id"], True, 1)
    assert (shown["support"], shown["hindsight"]) == (4, 8)
    assert shown["violationsCost"].items() >= {"calls": 4, "tokens": 4000, "costUsd": 0.76}.items()
    assert store(*adopt)["new"] is False
    assert ((store.folder / "AGENTS.md").read_text(), store("show", found["id"])) == (written, shown)
    assert store("discover")[0]["adopted"] == {"id": found["id"], "rules": [RULE]}
    assert store("effect", found["id"])["before"]["hits"] == 4
    store("replay", "--verify")


def test_one_projects_trouble_is_named_and_its_rule_is_not_quietly_written_into_another(embedded):
    embedded.ingest([*npm_sessions(range(4)), call("bash", 900, session="b", labels={"project": "blog"})])
    [concern] = [each for each in embedded("report")["attention"] if each["kind"] == "discovery"]
    assert "Seen in: shop" in concern["details"]
    shop, blog = embedded.folder / "shop", embedded.folder / "blog"
    shop.mkdir()
    blog.mkdir()

    adopt = "adopt", concern["id"], "--rule", "--workspace"
    assert "seen in shop, and not" in embedded(*adopt, blog)["projectWarning"]
    embedded("rules", "withdraw", concern["id"], "--workspace", blog)
    assert "projectWarning" not in embedded(*adopt, shop)
    assert [RULE in (each / "AGENTS.md").read_text() for each in (shop, blog)] == [True, False]


def test_every_adopted_probe_counts_the_calls_of_its_discovery(embedded):
    more = [
        call("bash", 9, ok=ok, command=command, session=f"x{n}", **fields)
        for n in range(3)
        for ok, command, fields in [
            (False, "ruff check", {"error": "a.py:1:1: F401 os is unused"}),
            (True, "pytest | tail", {"output_ok": False}),
            *[(False, "cargo test", {"error": "1 failed"})] * 3,
        ]
    ]
    embedded.ingest([*troubled_fleet(3, planted=16, sessions=40)[0], *more])
    with embedded.open() as app:
        found = listing.discover(app).discoveries
    assert len({each["kind"] for each in found}) == 8
    terms = {"statement": "s", "prediction": "p", "since": "all"}
    lines = [{**terms, "probe": {**each["probe"], "polarity": "violation-supports"}} for each in found]
    added = embedded("add", "--file", embedded.write(lines))
    support = {each["id"]: each["support"] for each in embedded("list")}
    assert [support[each["id"]] for each in added] == [each["calls"] for each in found]


def test_the_scope_narrows_what_is_read(embedded, monkeypatch):
    embedded.ingest([*npm_sessions(range(4)), *npm_sessions(range(4, 10), agent="b", project="blog")])
    for flags, calls in [
        (("--agent", "a"), 4),
        (("--label", "project=blog"), 6),
        (("--since", START + 650_000), 3),
    ]:
        assert [each["calls"] for each in embedded("discover", *map(str, flags))] == [calls]
    assert "no calls" in embedded.run("discover", "--agent", "c").out
    monkeypatch.setattr(limits, "MAX_DISCOVERY_CALLS", 10)
    with embedded.open() as app:
        found = listing.discover(app)
    assert (found.calls, found.discoveries[0]["calls"]) == (10, 5)
    assert "newest 10 calls" in found.note


def test_with_nothing_to_say_it_says_so_and_writes_nothing(embedded):
    embedded.ingest([call("read")])
    assert "No recurring trouble in 1 call of 1 session." in embedded.run("discover").out
    embedded.ingest([call("pay", ok=False, error="no quota", session=f"s{n}") for n in range(3)])
    [found] = embedded("discover")
    assert "no discovery" in embedded.error("adopt", "d-zzz")
    assert "no draft" in embedded.error("adopt", found["id"], "--rule", "--workspace", embedded.folder)
    assert embedded("list") == []
    assert embedded("adopt", found["id"], "--rule=Ask.", "--workspace", embedded.folder)["rule"] == "Ask."


def test_the_reflection_names_a_rule_that_was_broken_after_it_was_adopted(embedded):
    embedded.ingest(npm_sessions(range(4)))
    with embedded.open(clock=lambda: START + 500_000) as app:
        tools = Toolbox("a", embedded.folder, lambda: nullcontext(LocalDesk(app, "a", embedded.folder)))
        [found] = tools.call("discover", {})["discoveries"]
        assert tools.call("adopt", {"id": found["id"], "rule": found["rule"]})["agent"] == "a"
    assert RULE in (embedded.folder / "AGENTS.md").read_text()
    embedded.ingest(npm_sessions([8, 9]))
    with embedded.open(clock=lambda: START + 1_000_000) as app:
        assert f'Rule broken 2 times: "{RULE}"' in reflection.trigger(app, "a")["text"]


def test_over_http_an_agent_discovers_and_adopts_only_its_own_trouble(embedded):
    embedded.ingest([*npm_sessions(range(4)), *npm_sessions(range(4, 10), agent="b")])
    with serving(embedded, require_tokens=True) as served:
        served.headers.update(served.bearer(agent="a"))
        [found] = served.json("GET", "/v1/discoveries", params={"label": "project=shop"})
        assert found["calls"] == 4
        path = f"/v1/discoveries/{found['id']}/adopt"
        assert served.post(path, json={"agent": "b"}).status_code == 403
        assert served.json("POST", path, json={"rule": RULE})["agent"] == "a"
    assert [(each["text"], each["state"]) for each in embedded("rules", "list")] == [(RULE, "not written")]
