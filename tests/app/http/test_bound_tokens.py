"""A token for one agent cannot publish, read or review as another."""

from contextlib import closing

import pytest

from support.probing import START
from support.serving import serving
from support.stores import Store, eventually
from support.two_agents import OTHER, fill

TERMS = {"statement": "s", "prediction": "p", "probe": {"kind": "read-repeat"}}
CLAIM = {"type": "claim", "id": "new", "at": START, "subject": "x"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with closing(Store(tmp_path_factory.mktemp("bound"))) as store:
        ids = fill(store)
        store("review", ids.theirs, "confirm", "--rule", f"{OTHER} rule", "--workspace", store.folder)
        ids.moved = store.add("read-repeat", "--agent", OTHER, "--source", OTHER)
        store("review", ids.moved, "refine", "--agent", "me", "--resolution", f"not about {OTHER}")
        store("review", ids.fleet, "refine", "--since", "all", "--source", OTHER, "--resolution", OTHER)
        with serving(store, require_tokens=True) as served:
            served.ids, served.everyone = ids, served.bearer()
            served.headers.update(served.bearer(agent="me"))
            yield served


def test_no_reading_route_shows_anything_of_another_agent(server):
    ids, leaks_to_all = server.ids, set()
    paths = [
        path for path, methods in server.json("GET", "/openapi.json")["paths"].items() if "get" in methods
    ]
    query = {"evidence": "true", "status": "all", "at": "2026-03-02", "session": f"{OTHER}-session"}
    for path in paths:
        for url in {path.replace("{id}", name) for name in vars(ids).values()}:
            for extra in ({}, {"revision": 1}, {"last": 1}):
                text = server.get(url, params=query | extra).text
                assert OTHER not in text.replace(f'"session":"{OTHER}-session","behind"', ""), url
            if OTHER in server.get(url, params=query, headers=server.everyone).text:
                leaks_to_all.add(path.removeprefix("/v1/"))
    expected = {"hypotheses", "hypotheses/{id}", "findings", "rules", "tools", "asks", "status", "set-aside"}
    assert leaks_to_all >= expected  # So there was something to hide.


def test_a_fleet_hypothesis_shows_the_totals_and_only_its_own_evidence(server):
    shown = server.json("GET", f"/v1/hypotheses/{server.ids.fleet}")
    assert (shown["support"], [each["agent"] for each in shown["evidence"]]) == (4, ["me", "me"])
    assert (
        server.json("GET", f"/v1/hypotheses/{server.ids.fleet}?last=1")["evidence"] == shown["evidence"][1:]
    )


@pytest.mark.parametrize("last", [0, 1, 2, 3])
def test_the_newest_evidence_is_counted_among_its_own(server, last):
    """The other agent's is just as new, and sorts after it."""
    shown = server.json("GET", f"/v1/hypotheses/{server.ids.fleet}", params={"last": last})
    assert [each["agent"] for each in shown["evidence"]] == ["me"] * min(last, 2)


@pytest.mark.parametrize(
    "path",
    ["hypotheses", "findings", "rules", "tools", "asks", "set-aside", "readout", "notices", "reflection"],
)
def test_asking_about_another_agent_is_forbidden(server, path):
    assert server.get(f"/v1/{path}", params={"agent": OTHER}).status_code == 403
    assert server.get(f"/v1/{path}", params={"agent": "me"}).status_code == 200


def test_another_agents_hypothesis_looks_absent_and_the_fleets_cannot_be_reviewed(server):
    ids = server.ids
    assert server.get(f"/v1/hypotheses/{ids.theirs}").status_code == 404
    assert ids.theirs not in server.get("/v1/hypotheses/h-").text
    for name, status in ((ids.theirs, 404), (ids.fleet, 403)):
        for route, body in (("review", {"action": "archive"}), ("rule-written", {"text": f"{OTHER} rule"})):
            assert server.post(f"/v1/hypotheses/{name}/{route}", json=body).status_code == status
    assert len(server.json("GET", "/v1/hypotheses?status=archived", headers=server.everyone)) == 0


def test_no_writing_route_acts_as_another_agent(server):
    for method, path, body in (
        ("POST", "hypotheses", TERMS),
        ("POST", f"hypotheses/{server.ids.mine}/review", {"action": "refine"}),
        ("POST", "backtest", TERMS),
        ("POST", "notices/delivered", {"ids": []}),
        ("PUT", "reflection", {"hour": 3}),
        ("POST", "reflection/trigger", {}),
        ("POST", "events", CLAIM),
        ("POST", "events?wait=false", CLAIM),
        ("POST", "events", {"type": "broken"}),
    ):
        assert server.request(method, f"/v1/{path}", json={**body, "agent": OTHER}).status_code == 403, path


def test_a_batch_that_names_another_agent_stores_nothing_and_one_that_names_none_is_its_own(server):
    assert server.post("/v1/events", json=[CLAIM, {**CLAIM, "agent": OTHER}]).status_code == 403
    assert server.json("POST", "/v1/events", json=[CLAIM])["accepted"] == 1
    assert server.json("POST", "/v1/events", json=[{**CLAIM, "agent": "me"}])["duplicates"] == 1


def test_another_agents_notice_cannot_be_marked_delivered(server):
    theirs = server.json("GET", "/v1/notices", params={"agent": OTHER}, headers=server.everyone)
    assert server.json("POST", "/v1/notices/delivered", json={"ids": [theirs[0]["id"]]}) == {"delivered": []}


def test_what_it_adds_and_backtests_is_about_itself(server):
    added = server.json("POST", "/v1/hypotheses", json={**TERMS, "source": "someone else"})
    shown = server.json("GET", f"/v1/hypotheses/{added['id']}")
    assert (shown["agent"], shown["source"]) == ("me", "me")
    for body in (TERMS, {"like": server.ids.fleet}):
        examples = server.json("POST", "/v1/backtest", json=body)["examples"]
        assert {each["agent"] for each in examples} == {"me"}
    assert server.post("/v1/backtest", json={"like": server.ids.theirs}).status_code == 404


def test_usage_has_only_the_agents_own_tokens(server):
    for agent, output in (("me", 3), (OTHER, 40)):
        spent = {"type": "usage", "id": "spent", "agent": agent, "at": START, "output": output}
        server.post("/v1/events", json=[spent], headers=server.everyone).raise_for_status()
    eventually(lambda: server.get("/v1/usage", headers=server.everyone).json()["output"] == 43)
    groups = server.get("/v1/usage", params={"by": "agent"}).json()["groups"]
    assert [(each["group"], each["output"]) for each in groups] == [("me", 3)]
