"""Two sessions that change one thing: the view, the route and the page."""

import random
from itertools import pairwise

import pytest

from probanda.models.edits import edits_of
from probanda.models.roles.classify import Roles
from probanda.projections.collisions import collisions_sql
from probanda.projections.db.database import driver
from probanda.projections.db.views import LIVE
from support.browsing import PATH, Markup
from support.probing import call, event
from support.serving import serving


def edit(second, agent, session, path, **fields):
    return call("Edit", second, file_path=path, agent=agent, session=session, **fields)


def of_project(name):
    return {"labels": {"project": name}}


def under(parent, depth=1):
    return {"parent_session": parent, "depth": depth}


COLLIDING = {
    "/two-agents": [edit(0, "a", "default", "/two-agents"), edit(900, "b", "default", "/two-agents")],
    "/r/spelling": [
        edit(0, "a", "1", "spelling", cwd="/r"),
        call("Bash", 1, command="echo x > /r/./spelling"),
    ],
    "/with-a-subagent": [
        edit(0, "a", "1", "/with-a-subagent"),
        edit(1, "a", "k", "/with-a-subagent", **under("2")),
    ],
    "relative": [
        edit(0, "a", "1", "relative", **of_project("p")),
        edit(1, "b", "1", "relative", **of_project("p")),
    ],
}
INNOCENT = [
    *(edit(2, "a", "1", "/late"), edit(903, "b", "1", "/late")),
    *(edit(2, "a", "1", "/failed"), edit(3, "b", "1", "/failed", ok=False)),
    *(edit(2, "a", "1", "/read"), call("Read", 3, agent="b", file_path="/read")),
    *(edit(2, "a", "1", "/untimed"), edit(3, "b", "1", "/untimed", untimed=True)),
    *(edit(2, agent, "1", "x.py", **of_project(agent)) for agent in "ab"),
    *(edit(2, agent, "1", "/app/x.py", **of_project(agent)) for agent in "ab"),
    *(edit(2, agent, "1", "x.py", cwd=f"/worktree-{agent}", **of_project("p")) for agent in "ab"),
    *(edit(2, agent, "1", "/hosts", labels={"host": agent}) for agent in "ab"),
    *(edit(2, agent, "1", "/sandbox", labels={"harness": "atif"}) for agent in "ab"),
    *(edit(2, agent, "1", "nowhere", labels={"source": "transcript"}) for agent in "ab"),
    # A family, in which the middle generation is heard of last.
    edit(2, "a", "1", "/family"),
    edit(3, "a", "grandchild", "/family", **under("child", 2)),
    edit(4, "a", "1/older-form", "/family", depth=1),
    edit(5, "helper", "named-apart", "/family", **under("1")),
    edit(6, "a", "1", "/family"),
    edit(7, "a", "orphan", "/family", depth=1),
    event("message", 8, session="child", role="assistant", **under("1")),
]


def test_only_unrelated_sessions_that_changed_the_same_thing_collide(store):
    keyed = [call(tool, 9, agent=agent, key=tool) for tool in ("refund", "lookup_order") for agent in "ab"]
    events = [*(each for pair in COLLIDING.values() for each in pair), *INNOCENT, *keyed]
    store.ingest(sorted(events, key=lambda each: each.at))
    rows = store.exported("collisions")
    assert sorted(row["target"] for row in rows) == sorted([*COLLIDING, keyed[0].key])
    (row,) = (row for row in rows if row["target"] == "/two-agents")
    assert (row["earlier_agent"], row["agent"], row["gap_ms"], row["concurrent"]) == ("a", "b", 900_000, 0)


@pytest.mark.parametrize(
    ("tool", "changes"),
    [
        *((name, True) for name in ("refund", "cancelOrder", "mcp__search__order_update", "update_status")),
        *((name, False) for name in ("get_refund", "refund_status", "order", "issue_get", "WebFetch")),
    ],
)
def test_a_tool_with_no_role_changes_its_key_only_if_its_name_says_so(tool, changes):
    keyed = call(tool, key="A1")
    assert bool(edits_of(keyed, Roles().classify(keyed))) is changes


@pytest.mark.parametrize("order", ["abc", "cba"])
def test_the_order_in_which_agents_arrive_changes_nothing(order, embedded):
    chance = random.Random(1)
    edits = [edit(number // 2, chance.choice("abc"), "s", "/hot", id=f"e{number}") for number in range(60)]
    for agent in order:
        embedded.ingest([each for each in edits if each.agent == agent])
    in_time = sorted(edits, key=lambda each: (each.at, each.agent, each.id))
    expected = [(one.id, other.id) for one, other in pairwise(in_time) if one.agent != other.agent]
    assert [(row["earlier_event"], row["event"]) for row in embedded.exported("collisions")] == expected


def test_a_hot_file_costs_work_in_proportion_to_its_changes(embedded):
    steps = []
    for first, end in ((0, 200), (200, 800)):
        embedded.ingest([edit(n / 10, "a", f"k{n}", "/hot", **under(f"s{n}")) for n in range(first, end)])
        with embedded.open() as app, app.reading() as (connection, _):
            steps.append(ticks := [])
            driver(connection).set_progress_handler(lambda ticks=ticks: ticks.append(1), 100)
            assert len(connection.exec_driver_sql(collisions_sql(LIVE, 10**6)).all()) == end - 1
    assert len(steps[1]) < 5 * len(steps[0])


@pytest.mark.fleet
def test_postgres_reads_a_few_rows_for_each_change_before_it_has_statistics(fleet):
    fleet.ingest([edit(n / 10, "a", f"k{n}", "/hot", **under(f"s{n}")) for n in range(300)])
    read = "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables"
    with fleet.open() as app, app.pipeline.database.write() as connection:
        before = connection.exec_driver_sql(read).scalar()
        assert len(connection.exec_driver_sql("SELECT * FROM collisions").all()) == 299
        assert 300 < connection.exec_driver_sql(read).scalar() - before < 20 * 300


def test_the_route_and_the_page_take_a_window_and_keep_other_agents_from_a_bound_token(store):
    turns = ((0, "a", "1"), (30, "a", "2"), (50, "a", "1"), (1200, "unseen-agent", "3"))
    store.ingest([edit(*each, PATH) for each in turns])
    with serving(store) as server:
        assert [each["gapMs"] for each in server.get("/v1/collisions").json()] == [20_000, 30_000]
        (newest,) = server.get("/v1/collisions?window=1h&limit=1&agent=a").json()
        assert (newest["agent"], newest["earlier"]["session"], newest["concurrent"]) == (
            "unseen-agent",
            "1",
            False,
        )
        assert len(server.get("/v1/collisions?window=1h&concurrent=true").json()) == 2
        assert server.get("/v1/collisions?since=1h").json() == []
        assert [server.get(f"/v1/collisions?window={each}").status_code for each in ("soon", "2d")] == [
            400,
            400,
        ]
        page = Markup(server.get("/collisions?window=1h").text)
        assert "3 collisions on 1 file or key" in page.text
        assert PATH in page.text
        assert all(server.get(link).status_code == 200 for link in page.links("/session?"))
        bound = server.bearer("read", agent="a")
        assert len(server.get("/v1/collisions?window=1h", headers=bound).json()) == 2
        assert "unseen-agent" not in server.get("/collisions?window=1h", headers=bound).text
