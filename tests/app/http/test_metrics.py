from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

from probanda.app.services.store import metrics
from support.probing import call
from support.serving import serving
from support.stores import Store
from support.two_agents import OTHER, fill

ODD = 'say "hi" \\ {x}\nprobanda_workers 9'


def series(text, name):
    """By the values of its labels, in the order of their names."""
    return {
        tuple(value for _, value in sorted(each.labels.items())): each.value
        for family in text_string_to_metric_families(text)
        for each in family.samples
        if each.name == f"probanda_{name}"
    }


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with closing(Store(tmp_path_factory.mktemp("metrics"))) as store:
        ids = fill(store)
        odd = [call(ODD, second, ok) for second, ok in enumerate([True, False, False, None])]
        store.ingest([*odd, *(call(f"tool{n}", 10 + n) for n in range(300))])
        with serving(store) as served:
            served.ids = ids
            yield served


def test_tools_are_bounded_and_the_totals_still_hold_them_all(server):
    reply = server.get("/metrics")
    assert reply.headers["content-type"].startswith("text/plain; version=0.0.4")
    calls = series(reply.text, "tool_calls_total")
    assert [calls[outcome, ODD] for outcome in ("ok", "failed", "unknown")] == [1, 2, 1]
    assert (len(calls), series(reply.text, "omitted")["tools",]) == (3 * 256, 305 - 256)
    assert series(reply.text, "calls_total") == {("ok",): 311, ("failed",): 2, ("unknown",): 1}
    assert series(reply.text, "workers") == {}


def test_the_newest_hypotheses_are_listed_and_all_are_counted(server, monkeypatch):
    monkeypatch.setattr(metrics, "MOST_HYPOTHESES", 2)
    text = server.get("/metrics").text
    assert {key[0] for key in series(text, "hypothesis_info")} == {server.ids.fleet, server.ids.noted}
    assert (series(text, "omitted")["hypotheses",], sum(series(text, "hypotheses").values())) == (2, 4)


def test_it_is_guarded_as_the_api_is(server):
    for headers, status in (
        (server.bearer("read"), 200),
        (server.bearer("publish"), 403),
        ({"Authorization": "Bearer unknown"}, 401),
        ({"X-Forwarded-For": "127.0.0.1"}, 401),
        ({"Host": "probanda.test"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ):
        assert server.get("/metrics", headers=headers).status_code == status, headers


def test_a_bound_token_gets_only_its_own(server):
    text = server.get("/metrics", headers=server.bearer(agent="me")).text
    assert (series(text, "calls_total")["ok",], series(text, "set_aside_total")) == (5, {})
    assert server.ids.mine in text
    assert OTHER not in text
    assert server.ids.theirs not in text


def test_lag_is_the_logs_end_less_the_offset_and_is_unknown_without_the_log(server):
    text = metrics.exposition(server.app, {0: 1000}).decode()
    assert series(text, "log_lag_records") == {("0",): 1000 - series(text, "log_offset")["0",]}
    text = metrics.exposition(server.app, None).decode()
    assert (series(text, "store_healthy"), series(text, "log_lag_records")) == ({(): 0}, {})
    assert series(text, "calls_total")


def test_a_rebuild_gives_no_partial_counts(embedded):
    embedded.ingest([call("read", 0)])
    with embedded.open() as app:
        embedded.sql("UPDATE checkpoints SET goal = 1000")
        text = metrics.exposition(app, {0: 1000}).decode()
    assert (series(text, "rebuilding"), series(text, "calls_total")) == ({(): 1}, {})


@pytest.mark.fleet
def test_a_fleet_gives_each_partition_and_its_workers(fleet):
    fleet.ingest([call("read", 0, False)])
    with serving(fleet) as server:
        text = server.get("/metrics").text
    assert series(text, "log_lag_records") == {(str(part),): 0 for part in range(4)}
    assert (series(text, "workers"), series(text, "tool_calls_total")["failed", "read"]) == ({(): 0}, 1)
