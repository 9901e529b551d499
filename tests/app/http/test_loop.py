"""From a hypothesis to its rule, and the server's own work, all over HTTP."""

import json

from probanda.models.sessions import PAUSE_MS
from probanda.models.text.times import DAY
from support.probing import START, call
from support.serving import serving
from support.stores import as_line, eventually

AGENT = "team/α b?&=%\"'"  # noqa: RUF001
ABOUT = {"params": {"agent": AGENT}}
TERMS = {"statement": "I reread", "prediction": "repeats", "probe": {"kind": "read-repeat"}, "threshold": 2}


def reads(count):
    return b"\n".join(as_line(call("read", n, file_path="/a", agent=AGENT)) for n in range(count))


def notices(server, kind):
    return [each for each in server.json("GET", "/v1/notices", **ABOUT) if each["kind"] == kind]


def test_an_agent_states_a_hypothesis_hears_the_finding_and_confirms_it(store, monkeypatch):
    monkeypatch.chdir(store.folder)
    with serving(store) as server:
        name = server.json("POST", "/v1/hypotheses", json={**TERMS, "agent": AGENT, "since": "all"})["id"]
        review, confirm = f"/v1/hypotheses/{name}/review", {"action": "confirm", "rule": "Read once."}
        assert server.post(review, json=confirm).status_code == 409
        server.json("POST", "/v1/events", content=reads(3))
        # A timer ends the session, which changes the rate, so two reads agree only after that.
        shown = f"/v1/hypotheses/{name}"
        eventually(lambda: server.json("GET", shown)["rate"]["sessions"], what="the idle session's end")
        assert server.json("GET", "/v1/findings?evidence=true") == store("findings", "--evidence") != []
        assert (
            server.json("GET", "/v1/readout", params={"agent": AGENT, "session": "s"})["evidence_calls"] == 3
        )

        [finding] = notices(server, "finding")
        server.json("POST", "/v1/notices/delivered", json={"agent": AGENT, "ids": [finding["id"]]})
        assert notices(server, "finding") == []

        assert server.post(review, json={**confirm, "workspace": str(store.folder)}).status_code == 400
        assert server.json("POST", review, json=confirm)["status"] == "confirmed"
        assert [each["state"] for each in server.json("GET", "/v1/rules", **ABOUT)] == ["not written"]
        assert list(store.folder.rglob("AGENTS.md")) == []

        assert server.get(f"/v1/hypotheses/{name}/effect").status_code == 409
        server.json("POST", f"/v1/hypotheses/{name}/rule-written", json={"text": "Read once."})
        assert server.json("GET", f"{shown}/effect")["before"]["hits"] == 2
    store("replay", "--verify")


def test_a_refinement_keeps_what_it_leaves_out_and_a_backtest_stores_nothing(embedded):
    with serving(embedded) as server:
        server.json("POST", "/v1/events", content=reads(3))
        [added] = server.json("POST", "/v1/hypotheses", json=[TERMS])
        path, changes = f"/v1/hypotheses/{added['id']}", {"probe": {"repeatCount": 3}, "since": "all"}
        assert server.json("POST", "/v1/backtest", json={"like": added["id"]})["support"] == 2
        assert server.json("GET", path)["support"] == 0
        server.json("POST", f"{path}/review", json={"action": "refine", **changes})
        shown = server.json("GET", path)
        assert (shown["revision"], shown["threshold"], shown["support"]) == (2, 2, 1)


def test_bad_requests_name_their_cause_and_add_nothing(embedded):
    with serving(embedded) as server:
        for options, cause in (
            ({"content": b"{oops"}, "not valid JSON"),
            ({"content": b"[" * 5000}, "nested more than"),
            ({"content": b" " * 2_000_000}, "limit of 1,048,576 bytes"),
            ({"json": [TERMS, {"statment": "x"}]}, "item 2: statment: not a known name"),
            ({"json": [TERMS, {**TERMS, "probe": {"kind": "none"}}]}, "none"),
            ({"json": [TERMS] * 1001}, "limit of 1,000 hypotheses"),
        ):
            reply = server.post("/v1/hypotheses", **options)
            assert reply.is_client_error
            assert cause in reply.json()["error"]
        assert server.json("GET", "/v1/hypotheses") == []
        assert server.get("/v1/notices").json() == {"error": "agent: missing"}
        assert server.get("/v1/hypotheses?status=odd").json()["error"].startswith("status: ")


def test_reflection_is_set_read_and_triggered(embedded):
    with serving(embedded, clock=lambda: START) as server:
        assert server.post("/v1/reflection/trigger", **ABOUT).status_code == 404
        assert server.put("/v1/reflection", json={"hour": 24}, **ABOUT).status_code == 400
        server.json("PUT", "/v1/reflection", json={"hour": 22, "timeZone": "Asia/Shanghai"}, **ABOUT)
        sent = server.json("POST", "/v1/reflection/trigger", json={"agent": AGENT})
        assert server.json("GET", "/v1/reflection", **ABOUT).items() >= {"hour": 22, "count": 1}.items()
        assert [each["text"] for each in notices(server, "reflection")] == [sent["text"]]


def test_as_time_passes_the_server_ends_idle_sessions_and_sends_the_daily_reflection(embedded):
    now = [START + 5000]
    with serving(embedded, clock=lambda: now[0]) as server:

        def open_sessions():
            return server.json("GET", "/v1/status")["agents"][0]["open_sessions"]

        server.json("POST", "/v1/events", content=reads(2))
        assert (open_sessions(), notices(server, "reflection")) == (1, [])
        now[0] += DAY + PAUSE_MS
        eventually(lambda: open_sessions() == 0 and notices(server, "reflection"))


def test_text_that_no_database_can_hold_is_taken_everywhere(store):
    odd = "a\0\ud800'"
    with serving(store) as server:
        claim = {"type": "claim", "id": odd, "agent": odd, "at": START, "subject": odd}
        assert server.json("POST", "/v1/events", content=json.dumps([claim]))["accepted"] == 1
        server.json("POST", "/v1/hypotheses", content=json.dumps({**TERMS, "statement": odd, "agent": odd}))
        for path, methods in server.json("GET", "/openapi.json")["paths"].items():
            if "get" in methods:
                url = path.replace("{id}", "%00") + "?agent=%00%ff&session=%00"
                assert server.get(url).status_code == (404 if "{id}" in path else 200), path
