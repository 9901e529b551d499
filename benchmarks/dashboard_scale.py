"""Times every dashboard page, and `probanda list`, on a small and on a ten times larger history in Postgres.

    python benchmarks/dashboard_scale.py [--calls 5000000] [--agents 100] [--hypotheses 200]

It needs PROBANDA_BROKER and PROBANDA_DATABASE, makes two namespaces of its own, and drops them. Both hold
the same synthetic agents at the same pace. Requests alternate between two real servers, so a busy machine
slows both alike. It exits with 1 if a page takes more than twice as long on the larger, or over a second.
With far fewer calls a hypothesis's page can miss, as it grows until its sample of sessions is full.
"""

import argparse
import os
import platform
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import cycle, islice

import httpx
from confluent_kafka.admin import AdminClient
from sqlalchemy import select, text

from probanda.app.dashboard.render import url
from probanda.app.services.hypotheses import lifecycle
from probanda.app.services.notices import reflection
from probanda.app.settings import Settings
from probanda.app.wiring import Probanda, wall_clock
from probanda.models.events import Experiment, ToolCall
from probanda.models.hypotheses.starters import STARTERS
from probanda.models.simulation import Fleet, agent_names, duration_ms, events
from probanda.projections.evidence import evidence_rows
from probanda.projections.registry import GENERATION_TABLES
from probanda.streams.log.base import ends_of

PROBANDA = [sys.executable, "-c", "from probanda.app.cli.main import main; main()"]
CALLS_A_SESSION, BATCH_EVENTS, RUN_EVERY, RUNS_A_STUDY = 20, 30_000, 2000, 50
MOST_RATIO, MOST_SECONDS = 2, 1


def opened(environment):
    return Probanda.open(Settings.from_environment(environment))


@contextmanager
def namespace(home):
    name = f"bench_{secrets.token_hex(5)}"
    environment = {**os.environ, "PROBANDA_NAMESPACE": name, "PROBANDA_HOME": home}
    try:
        yield environment
    finally:
        app = Probanda.wired(Settings.from_environment(environment))
        with app.pipeline.database.write() as connection:
            connection.exec_driver_sql(f"DROP SCHEMA IF EXISTS {name} CASCADE")
        app.close()
        admin = AdminClient({"bootstrap.servers": environment["PROBANDA_BROKER"], "log_level": 0})
        topics = [topic for topic in admin.list_topics(timeout=30).topics if topic.startswith(f"{name}.")]
        for deletion in admin.delete_topics(topics).values() if topics else ():
            deletion.result()


def add_hypotheses(app, fleet, count):
    """The five starters cover the fleet, and the rest one agent each. Returns the id of one of those."""
    lifecycle.add_starters(app)
    kinds = (each for each in cycle(STARTERS.values()) for _ in range(max(1, fleet.agents - 1)))
    own = zip(kinds, islice(cycle(agent_names(fleet)), count - len(STARTERS)), strict=False)
    added = lifecycle.add(app, [each.model_copy(update={"agent": agent}) for each, agent in own])
    return added[0]["id"]


def history(fleet):
    """The simulator makes no experiments, so some are mixed in."""
    calls = 0
    for event in events(fleet):
        if isinstance(event, ToolCall):
            calls += 1
            if calls % RUN_EVERY == 0:
                study, run = divmod(calls // RUN_EVERY, RUNS_A_STUDY)
                about = {"study": f"study-{study}", "name": "Build", "metric": "time", "direction": "lower"}
                result = {"step": "log", "index": run, "value": 100 - run, "status": "kept"}
                yield Experiment(id=f"run-{calls}", agent=event.agent, at=event.at, **about, **result)
        yield event


def load(environment, fleet, share, shares):
    """One of several processes, each of which publishes and commits its own partitions' events."""
    with opened(environment) as app:
        partition_of, said = app.pipeline.backend.events.partition_of, time.monotonic()
        agents = {agent for agent in agent_names(fleet) if partition_of(agent) % shares == share}
        stream = (event for event in history(fleet) if event.agent in agents)
        while batch := list(islice(stream, BATCH_EVENTS)):
            app.pipeline.builder.drain(ends_of(app.pipeline.publish(batch)))
            if share == 0 and time.monotonic() > said + 20:
                said = time.monotonic()
                print(f"  {(batch[-1].at - fleet.start) / duration_ms(fleet):.0%}", file=sys.stderr)


def fill(environment, calls, options):
    """Returns the pages to time."""
    fleet = Fleet(agents=options.agents, sessions=calls // options.agents // CALLS_A_SESSION)
    fleet = fleet.model_copy(update={"start": wall_clock() - duration_ms(fleet)})
    with opened(environment) as app:
        own = add_hypotheses(app, fleet, options.hypotheses)
    print(f"Loading {calls:,} calls", file=sys.stderr)
    started, shares = time.monotonic(), options.processes
    with ProcessPoolExecutor(shares) as pool:
        list(pool.map(partial(load, environment, fleet, shares=shares), range(shares)))
    print(f"  {calls / (time.monotonic() - started):,.0f} calls a second", file=sys.stderr)
    with opened(environment) as app:
        app.pipeline.settle()
        for agent in agent_names(fleet)[:5]:
            reflection.trigger(app, agent)
        with app.pipeline.database.write() as connection:
            for table in GENERATION_TABLES:  # As autovacuum would, within a minute.
                connection.execute(text(f"ANALYZE {table.name}"))
        return pages(app, fleet, own)


def pages(app, fleet, own):
    agent, middle, table = agent_names(fleet)[0], fleet.start + duration_ms(fleet) // 2, evidence_rows
    with app.reading() as (connection, generation):
        of_starter = table.c.generation == generation, table.c.revision == "rereads/1", table.c.at > middle
        piece = connection.execute(select(table).where(*of_starter).order_by(table.c.at).limit(1)).one()
    lists = (
        "hypotheses",
        "agents",
        "sessions",
        "tools",
        "asks",
        "reflections",
        "experiments",
        "pipeline",
        "new",
    )
    return {
        "overview": "/",
        "overview, one agent": url(agent=agent),
        **{name: url(name) for name in lists},
        "hypothesis, the fleet's": url("hypotheses", "tools-work"),
        "hypothesis, the fleet's, one agent": url("hypotheses", "tools-work", agent=agent),
        "hypothesis, one agent's": url("hypotheses", own),
        "hypothesis, old evidence": url("hypotheses", "rereads", before=f'[{middle},"","",0]'),
        "sessions, an old page": url("sessions", before=f'[{middle},"",""]'),
        "sessions, one agent": url("sessions", agent=agent),
        "sessions, by id": url("sessions", q=piece.session),
        "session": url("session", agent=piece.agent, session=piece.session, event=piece.event),
        "study": url("study", study="study-0"),
        "new, with its preview": "POST /new",
    }


@contextmanager
def served(environment):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command, address = [*PROBANDA, "serve", "--port", str(port)], f"http://127.0.0.1:{port}"
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, env=environment, stdout=log, stderr=log) as server,
        httpx.Client(base_url=address, headers={"origin": address}, trust_env=False, timeout=120) as client,
    ):
        try:
            while not is_healthy(client):
                if server.poll() is not None:
                    log.seek(0)
                    sys.exit(f"The server stopped:\n{log.read()}")
                time.sleep(0.2)
            yield client
        finally:
            server.terminate()


def is_healthy(client):
    with suppress(httpx.TransportError):
        return client.get("/healthz").is_success


def fetch(client, page):
    if page == "POST /new":
        return client.get("/new?kind=tool-failure-rate&do=preview").raise_for_status()
    return client.get(page).raise_for_status()


def medians(actions, repeats):
    """The first round warms up."""
    seconds = [[] for _ in actions]
    for _ in range(repeats + 1):
        for action, taken in zip(actions, seconds, strict=True):
            started = time.perf_counter()
            action()
            taken.append(time.perf_counter() - started)
    return [statistics.median(taken[1:]) for taken in seconds]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    defaults = {"calls": 5_000_000, "agents": 100, "hypotheses": 200, "repeats": 9, "processes": 2}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    if not {"PROBANDA_BROKER", "PROBANDA_DATABASE"} <= os.environ.keys():
        sys.exit("Set PROBANDA_BROKER and PROBANDA_DATABASE; `make services` writes them to .services/env")
    sizes, missed = (options.calls // 10, options.calls), False
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        stores = [stack.enter_context(namespace(home)) for _ in sizes]
        lists, clients = [], []
        for store, calls in zip(stores, sizes, strict=True):
            lists.append(fill(store, calls, options))
            clients.append(stack.enter_context(served(store)))
            for page in lists[-1].values():  # A fault shows before the long load, not after it.
                fetch(clients[-1], page)
        work = {
            name: [partial(fetch, client, own[name]) for client, own in zip(clients, lists, strict=True)]
            for name in lists[0]
        }
        listing = partial(subprocess.run, [*PROBANDA, "list", "--json"], check=True, capture_output=True)
        work["probanda list"] = [partial(listing, env=store) for store in stores]
        print(
            f"{options.agents} agents, {options.hypotheses} hypotheses, {os.cpu_count()} cores, "
            f"{platform.machine()}"
        )
        print(f"{'Median of ' + str(options.repeats):38}{sizes[0]:>12,}{sizes[1]:>12,}{'Ratio':>8}")
        for name, actions in work.items():
            small, large = medians(actions, options.repeats)
            miss = large > MOST_RATIO * small or (large > MOST_SECONDS and name != "probanda list")
            missed |= miss
            print(
                f"{name:38}{1000 * small:9.0f} ms{1000 * large:9.0f} ms{large / small:8.2f}{'  MISS' * miss}",
                flush=True,
            )
    sys.exit(missed)


if __name__ == "__main__":
    main()
