"""What only a fleet has: outside publishers, Faust's tables, and a log that can be damaged."""

import json
import re
import shutil
import socket
import subprocess
import urllib.error
import urllib.request

import pytest
from confluent_kafka import Consumer, TopicPartition
from confluent_kafka.admin import ConfigResource, NewPartitions, NewTopic

from probanda.streams.log.kafka import partition_for
from support.hooks import free_port
from support.probing import call
from support.stores import as_line, eventually

pytestmark = pytest.mark.fleet


def publish(fleet, events, **settings):
    producer = fleet.producer(**settings)
    for each in events:
        producer.produce(fleet.topic, as_line(each), each.agent)
    assert producer.flush(60) == 0


def failures(count, agent="a"):
    return [call("bash", second, ok=False, agent=agent) for second in range(count)]


def statuses(fleet):
    with fleet.analyst() as connection:
        return dict(connection.exec_driver_sql("SELECT agent, status FROM hypotheses").all())


def get(port, path):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(f"http://127.0.0.1:{port}{path}", timeout=30) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def test_events_from_an_outside_publisher_reach_a_finding_in_postgres(fleet):
    port = free_port()
    worker = fleet.start_worker("--metrics-port", port)
    fleet.add("tool-failure-rate", "--agent", "a")
    producer, home = fleet.producer(), partition_for("a", 4)
    for junk in (b"\xff not json", None, b"[]"):
        producer.produce(fleet.topic, junk, partition=home)
    producer.produce(fleet.topic, as_line(call("misplaced")), partition=(home + 1) % 4)
    producer.flush(60)
    publish(fleet, failures(5), **{"compression.type": "zstd"})

    eventually(lambda: statuses(fleet) == {"a": "finding"})
    eventually(lambda: len(fleet("rejected")) == 4 and len(fleet("notices")) == 1)
    assert sum("murmur2_random" in each["reason"] for each in fleet("rejected")) == 1
    eventually(lambda: fleet("list")[0]["rate"]["sessions"] == 1, what="the idle session's end")
    assert get(port, "/healthz")[0] == 200
    assert 'probanda_records_total{outcome="set_aside"} 4.0' in get(port, "/metrics")[1]

    admin = fleet.admin()
    [config] = admin.describe_configs([ConfigResource("topic", fleet.topic)]).values()
    assert [config.result()[name].value for name in ("retention.ms", "retention.bytes")] == ["-1", "-1"]
    monitor = Consumer({"bootstrap.servers": fleet.services.broker, "group.id": f"{fleet.namespace}.workers"})
    eventually(
        lambda: monitor.committed([TopicPartition(fleet.topic, home)])[0].offset == 9,
        what="the offset in Kafka",
    )
    monitor.close()

    worker.terminate()
    assert worker.wait(60) == 0
    assert [json.loads(line)["message"] for line in worker.log.read_text().splitlines()][-1] == "Stopped"
    assert "No worker is running" in fleet("status")["problems"][0]


@pytest.mark.skipif(not shutil.which("kcat"), reason="kcat is not installed")
def test_kcat_can_publish(fleet):
    fleet.start_worker()
    fleet.add("tool-failure-rate", "--agent", "a")
    command = [
        "kcat",
        "-P",
        "-b",
        fleet.services.broker,
        "-t",
        fleet.topic,
        "-k",
        "a",
        "-X",
        "partitioner=murmur2_random",
    ]
    subprocess.run(
        command, input=b"".join(as_line(each) + b"\n" for each in failures(5)), check=True, timeout=60
    )
    eventually(lambda: statuses(fleet) == {"a": "finding"})


def test_a_new_worker_takes_states_from_the_changelog_unless_it_is_stale(fleet):
    name = fleet.add("tool-failure-rate")

    def sources_of_a_new_worker(total):
        port = free_port()
        fleet.start_worker("--metrics-port", port)
        publish(fleet, failures(1))
        eventually(lambda: fleet("show", name)["refute"] == total)
        counts = r'states_loaded_total{source="(\w+)"} [1-9]'
        sources = total > 1 and eventually(lambda: re.findall(counts, get(port, "/metrics")[1]))
        fleet.stop_workers()
        return sources

    sources_of_a_new_worker(1)
    assert sources_of_a_new_worker(2) == ["changelog"]
    fleet.ingest(failures(3))  # With no worker the command does the work, and the changelog misses it.
    assert sources_of_a_new_worker(6) == ["database"]
    assert max(each["detail"]["calls"] for each in fleet("show", name)["evidence"]) == 6


def test_a_topic_made_by_someone_else_keeps_its_partitions_and_its_expiry_is_pointed_out(fleet):
    admin = fleet.admin()
    admin.create_topics([NewTopic(fleet.topic, 2)])[fleet.topic].result()
    status = fleet("status")
    assert (len(status["partitions"]), "retention.ms=-1" in status["problems"][0]) == (2, True)


def test_a_worker_stops_when_the_partition_count_changes(fleet):
    worker = fleet.start_worker()
    admin = fleet.admin()
    admin.create_partitions([NewPartitions(fleet.topic, 5)])[fleet.topic].result()
    assert worker.wait(120) == 1
    for message in (worker.log.read_text(), fleet.error("replay")):
        assert "has 5 partitions and was created with 4" in message
        assert "probanda log export" in message


def test_a_worker_stops_when_records_that_it_needs_are_gone(fleet):
    fleet.ingest(failures(2))
    publish(fleet, failures(5))
    admin = fleet.admin()
    for deletion in admin.delete_records([TopicPartition(fleet.topic, partition_for("a", 4), 5)]).values():
        deletion.result()
    worker = fleet.start_worker(wait=False)
    assert worker.wait(120) == 1
    assert "cut short" in worker.log.read_text()
    assert "cut short" in fleet.error("replay")
    assert (fleet("tools")[0]["calls"], "cut short" in fleet("status")["problems"][0]) == (2, True)


@pytest.mark.parametrize(
    ("setting", "name"), [("PROBANDA_BROKER", "Kafka at"), ("PROBANDA_DATABASE", "Postgres at")]
)
def test_a_worker_that_cannot_connect_waits_and_says_so(fleet, setting, name):
    port = free_port()
    with socket.socket() as reserved:  # Bound and not listening, so connections are refused.
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        fleet.environment[setting] = address if "BROKER" in setting else f"postgresql://u:hunter2@{address}/d"
        worker = fleet.start_worker("--metrics-port", port, wait=False)
        eventually(lambda: f"Waiting: cannot use {name}" in worker.log.read_text())
        status, body = get(port, "/healthz")
        message = fleet.error("report")
    assert (status, name in body, name in message, "hunter2" in body + message) == (503, True, True, False)
    worker.terminate()
    assert worker.wait(60) == 0
