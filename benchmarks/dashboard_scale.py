"""Times every dashboard page, and `probanda list`, on a small and on a ten times larger history in Postgres.

    python benchmarks/dashboard_scale.py [--calls 5000000] [--agents 100] [--hypotheses 200] [--keep NAME]

It needs PROBANDA_BROKER and PROBANDA_DATABASE, makes two namespaces of its own, and drops them. With `--keep`
they stay as NAME_small and NAME_large, and a later run uses them again. Requests alternate between two real
servers, so a busy machine slows both alike. It exits with 1 if a page takes over 500 ms on the larger.
"""

import argparse
import os
import platform
import re
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import httpx
from confluent_kafka.admin import AdminClient
from dashboard_history import COMMON_CAUSE, RARE_CAUSE, fill, opened
from sqlalchemy import text

from probanda.app.dashboard.periods import date_of
from probanda.app.dashboard.render import url
from probanda.app.dashboard.routes import PAGES
from probanda.app.settings import Settings
from probanda.app.wiring import Probanda

PROBANDA = [sys.executable, "-c", "from probanda.app.cli.main import main; main()"]
MOST_SECONDS = 0.5


@contextmanager
def namespace(home, name, keep):
    environment = {**os.environ, "PROBANDA_NAMESPACE": name, "PROBANDA_HOME": home}
    try:
        yield environment
    finally:
        if not keep:
            drop(environment)


def drop(environment):
    name, app = environment["PROBANDA_NAMESPACE"], Probanda.wired(Settings.from_environment(environment))
    with app.pipeline.database.write() as connection:
        connection.exec_driver_sql(f"DROP SCHEMA IF EXISTS {name} CASCADE")
    app.close()
    admin = AdminClient({"bootstrap.servers": environment["PROBANDA_BROKER"], "log_level": 0})
    topics = [topic for topic in admin.list_topics(timeout=30).topics if topic.startswith(f"{name}.")]
    for deletion in admin.delete_topics(topics).values() if topics else ():
        deletion.result()


def one(environment, query):
    with opened(environment) as app, app.reading() as snapshot:
        return snapshot.connection.execute(text(f"{query} LIMIT 1")).one()


def calls_in(environment):
    return int(one(environment, "SELECT coalesce(sum(calls), 0) FROM tool_totals")[0])


def pages(environment):
    """Every page, and each filter or order that takes another way through the database."""
    ask = partial(one, environment)
    [middle] = ask("SELECT (min(day) + max(day)) / 2 FROM tool_days")
    piece = ask(f"SELECT * FROM evidence_rows WHERE revision = 'rereads/1' AND at > {middle} ORDER BY at")
    own, agent = ask("SELECT hypothesis, agent FROM revision_rows WHERE agent IS NOT NULL ORDER BY agent")
    [rare] = ask(f"SELECT cause FROM cause_days WHERE starts_with(cause, '{RARE_CAUSE}') ORDER BY day")
    below, day = ask("SELECT * FROM parent_rows"), {"since": date_of(middle), "until": date_of(middle)}
    long = partial(url, "session", agent=agent, session="long")
    return {
        **{path.strip("/") or "overview": path for path in PAGES},
        "overview, one agent": url(agent=agent),
        "pipeline": "/pipeline",
        "rule": url("rules", "rereads"),
        "rule, on trial": url("rules", "plans-first"),
        "hypothesis, the fleet's": url("hypotheses", "tools-work"),
        "hypothesis, the fleet's, one agent": url("hypotheses", "tools-work", agent=agent),
        "hypothesis, one agent's": url("hypotheses", own),
        "hypothesis, old evidence": url("hypotheses", "rereads", before=f'[{middle},"","",0]'),
        "hypotheses, one agent": url("hypotheses", agent=agent),
        "measured": url("measured", hypothesis="rereads"),
        "measured, one day": url("measured", hypothesis="rereads", **day),
        "sessions, an old page": url("sessions", before=f'[{middle},"",""]'),
        "sessions, one agent": url("sessions", agent=agent),
        "sessions, by the start of an id": url("sessions", q=piece.session[:-1]),
        "sessions, one day": url("sessions", sort="failures", **day),
        "sessions, no match": url("sessions", label="model=none", failures=3),
        **{
            f"sessions, by {each}": url("sessions", sort=each) for each in ("violations", "tokens", "project")
        },
        "session": url("session", agent=piece.agent, session=piece.session, event=piece.event),
        "session, a subagent": url("session", agent=below.agent, session=below.session),
        "session, long": long(),
        "session, long, its last failure": long(to="failure"),
        "tools, one": url("tools", tool="bash"),
        "tools, one agent": url("tools", agent=agent),
        "tools, one day": url("tools", **day),
        "failures, a common cause": url("failures", tool="bash", cause=COMMON_CAUSE),
        "failures, its last page": url("failures", cause=COMMON_CAUSE, page=1_000_000),
        "failures, one agent": url("failures", cause=COMMON_CAUSE, agent=agent),
        "failures, a rare cause": url("failures", cause=rare),
        "failures, a family": url("failures", tool="bash", cause="no module named …", alike=1),
        "collisions, one agent": url("collisions", agent=agent),
        "study": url("study", study="study-0"),
        "new": "/new",
        "new, with its preview": url("new", kind="tool-failure-rate", do="preview"),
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
    return client.get(page).raise_for_status()


def whole(client, page):
    """The page once its background work is done, and the seconds until then."""
    started = time.perf_counter()
    while "data-pending" in (html := fetch(client, page).text):
        time.sleep(0.5)
    return html, time.perf_counter() - started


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
    defaults = {"calls": 5_000_000, "agents": 100, "hypotheses": 200, "repeats": 9}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--keep", metavar="NAME")
    options = parser.parse_args()
    if not {"PROBANDA_BROKER", "PROBANDA_DATABASE"} <= os.environ.keys():
        sys.exit("Set PROBANDA_BROKER and PROBANDA_DATABASE; `make services` writes them to .services/env")
    name, missed = options.keep or f"bench_{secrets.token_hex(5)}", False
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        stores, lists, clients = [], [], []
        for size, calls in (("small", options.calls // 10), ("large", options.calls)):
            stores.append(store := stack.enter_context(namespace(home, f"{name}_{size}", options.keep)))
            if not calls_in(store):
                started = time.monotonic()
                fill(store, calls, options.agents, options.hypotheses)
                print(f"  Loaded in {time.monotonic() - started:,.0f} s", file=sys.stderr)
            lists.append(pages(store))
            clients.append(client := stack.enter_context(served(store)))
            for label, page in lists[-1].items():  # A fault shows before the long load, not after it.
                if (seconds := whole(client, page)[1]) > 2:
                    print(f"  {label}: whole after {seconds:,.0f} s", file=sys.stderr)
            lists[-1]["discovery"] = re.findall(r'"(/discoveries/[\w-]+)"', whole(client, "/discoveries")[0])[
                0
            ]
        work = {
            label: [partial(fetch, client, own[label]) for client, own in zip(clients, lists, strict=True)]
            for label in sorted(lists[0])
        }
        listing = partial(subprocess.run, [*PROBANDA, "list", "--json"], check=True, capture_output=True)
        work["probanda list"] = [partial(listing, env=store) for store in stores]
        print(
            f"{options.agents} agents, {options.hypotheses} hypotheses, {os.cpu_count()} cores, "
            f"{platform.machine()}"
        )
        sizes = "".join(f"{calls_in(store):>12,}" for store in stores)
        print(f"{'Median of ' + str(options.repeats):38}{sizes}{'Ratio':>8}")
        for label, actions in work.items():
            small, large = medians(actions, options.repeats)
            miss = large > MOST_SECONDS and label != "probanda list"
            missed |= miss
            times = f"{1000 * small:9.0f} ms{1000 * large:9.0f} ms{large / small:8.2f}"
            print(f"{label:38}{times}{'  MISS' * miss}", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
