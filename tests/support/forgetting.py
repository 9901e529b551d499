"""Synthetic events of two customers, and a search of all that a store keeps."""

import signal
import sys

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition

from probanda.app.services.hypotheses.lifecycle import add_starters
from probanda.projections.registry import METADATA
from support.faults import killed_after
from support.probing import START
from support.results import CIRCUMSTANTIAL, projections_of
from support.stores import Store

MARK = b"zebra"
"""In every name and text of the customer who is to be forgotten."""
FORGET = "forget", "--label", "customer=zebra-inc", "--yes"


def session(name, customer, *, agent="shop", at=START, calls=4, end=False, **fields):
    common = {"agent": agent, "session": name, **fields}
    events = [
        {
            **common,
            "type": "tool_call",
            "id": f"{name}-{at}-{n}",
            "at": at + 1000 * n,
            "labels": {"customer": customer},
            "tool": "read",
            "ok": n % 2 == 0,
            "error": None if n % 2 == 0 else f"no order of {customer}",
            "args": {"file_path": f"/srv/{customer}/orders"},
        }
        for n in range(calls)
    ]
    return events + [{**common, "type": "session_end", "id": f"{name}-end", "at": at + 1000 * calls}] * end


def history(sessions=6):
    """All the events, and those that stay. The forgotten ones come first and last."""
    events = []
    for n in range(2 * sessions + 1):
        customer = "otter-ltd" if n % 2 else "zebra-inc"
        events += session(
            f"{customer}-s{n}", customer, agent=f"shop{n % 3}", at=START + 60_000 * n, end=n < 4
        )
    return events, [each for each in events if "zebra" not in each["session"]]


def watch(store):
    """The same hypotheses, under the same ids, in any store."""
    with store.open(clock=lambda: START) as app:
        add_starters(app)


def results(store):
    return projections_of(store, without=CIRCUMSTANTIAL), store.exported("tool_calls")


def never_had_more_than(events, folder):
    store = Store(folder / "reference")
    watch(store)
    store.ingest(events)
    return results(store)


def places_of(store, mark=MARK):
    """The files, tables and topics that hold it."""
    found = [file.name for file in store.home.rglob("*") if file.is_file() and mark in file.read_bytes()]
    if store.fleet:
        with store.analyst() as connection:
            rows = {
                name: connection.exec_driver_sql(f"SELECT * FROM {name}").all() for name in METADATA.tables
            }
        found += [name for name, own in rows.items() if mark.decode() in repr([*map(tuple, own)])]
        found += [name for name, records in topics_of(store).items() if mark in b" ".join(records)]
    return found


def topics_of(store):
    """Each one's keys and values, by its name less the namespace."""
    options = {"group.id": store.namespace, "enable.partition.eof": True, "enable.auto.commit": False}
    consumer = Consumer({"bootstrap.servers": store.services.broker, "log_level": 0, **options})
    topics = {
        n: t for n, t in consumer.list_topics(timeout=30).topics.items() if n.startswith(store.namespace)
    }
    waiting = {(name, part) for name, topic in topics.items() for part in topic.partitions}
    consumer.assign([TopicPartition(*each, OFFSET_BEGINNING) for each in waiting])
    found = {name: [] for name in topics}
    while waiting:
        message = consumer.poll(90)
        if message.error() is None:
            found[message.topic()].append((message.key() or b"") + (message.value() or b""))
        elif message.error().code() == KafkaError._PARTITION_EOF:
            waiting.discard((message.topic(), message.partition()))
    consumer.close()
    return {name.partition(".")[2]: records for name, records in found.items()}


def kill_after(store, step, *arguments):
    command = [sys.executable, "-P", killed_after.__file__]
    process = store.spawn(*arguments, command=command, env={"KILL_AFTER": step})
    output = process.communicate()
    assert process.returncode == -signal.SIGKILL, output
