"""The output topic, as a client with no Probanda code reads it."""

import json
import shutil
import subprocess
from unittest import mock

import pytest
from confluent_kafka.admin import NewTopic

from probanda.models.decisions import NoticeRaised
from probanda.projections import notices
from probanda.projections.db import outbox
from probanda.streams.log.notice_topic import NoticeTopic
from support.probing import call
from support.stores import eventually

needs_kcat = pytest.mark.skipif(not shutil.which("kcat"), reason="kcat is not installed")


def published(fleet):
    """Each record's key and value. None while there is no topic."""
    topic, admin = f"{fleet.namespace}.notices", fleet.admin()
    if topic not in admin.list_topics(timeout=30).topics:
        return None
    command = ["kcat", "-C", "-b", fleet.services.broker, "-t", topic, "-e", "-q", "-J"]
    lines = subprocess.run(command, capture_output=True, timeout=60).stdout.splitlines()
    return [(record["key"], json.loads(record["payload"])) for record in map(json.loads, lines)]


def ids(fleet):
    return [key for key, _ in published(fleet)]


def notice(name, at=1_000):
    return NoticeRaised(id=name, at=at, kind="broken", agent="a", session="s", text="é")


def raise_notice(fleet, name):
    with fleet.open() as app:
        app.pipeline.decide([notice(name)])
        app.pipeline.raise_notices()


@needs_kcat
@pytest.mark.fleet
def test_a_worker_publishes_a_finding(fleet):
    fleet.start_worker()
    name = fleet.add("read-repeat", "--threshold", "1")
    fleet.ingest([call("read", file_path="/a") for _ in range(2)])

    [(key, record)] = eventually(lambda: published(fleet))
    [listed] = fleet("notices")
    assert key == f"finding:{name}/1"
    about = {"kind": "finding", "agent": None, "session": None, "hypothesis": name}
    assert record == {"v": 1, "id": key, **about, "at": listed["at"], "text": listed["text"]}
    assert listed["deliveredAt"] is None


@needs_kcat
@pytest.mark.fleet
def test_a_crash_loses_no_notice_and_a_replay_repeats_none(fleet):
    raise_notice(fleet, "first")
    for owner, step, name in ((NoticeTopic, "append", "unsent"), (outbox, "save", "unnoted")):
        with mock.patch.object(owner, step, side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
            raise_notice(fleet, name)
    raise_notice(fleet, "after the crashes")
    so_far = ["first", "unsent", "unnoted", "unsent", "unnoted", "after the crashes"]

    fleet("replay")
    raise_notice(fleet, "after the replay")
    fleet.drop_database()
    raise_notice(fleet, "after the loss")
    assert ids(fleet) == [*so_far, "after the replay", "after the loss"]
    assert published(fleet)[0][1].items() >= {"session": "s", "text": "é"}.items()

    admin = fleet.admin()
    for expiry in admin.delete_topics([f"{fleet.namespace}.notices"]).values():
        expiry.result()
    eventually(lambda: published(fleet) is None)
    raise_notice(fleet, "after the topic was deleted")
    assert ids(fleet) == ["after the topic was deleted"]


@needs_kcat
@pytest.mark.fleet
def test_without_the_topic_all_else_goes_on_and_the_notices_follow_later(fleet):
    fleet.environment["PROBANDA_KAFKA_PUBLISH_NOTICES"] = "false"
    raise_notice(fleet, "early")
    assert published(fleet) is None

    fleet.environment |= {"PROBANDA_KAFKA_PUBLISH_NOTICES": "true", "PROBANDA_KAFKA_CREATE_TOPICS": "false"}
    topic, admin = f"{fleet.namespace}.notices", fleet.admin()
    assert fleet.ingest([call("read")])["accepted"] == 1
    assert f"no topic {topic}" in " ".join(fleet("status")["problems"])

    admin.create_topics([NewTopic(topic, 3, 1)])[topic].result()
    eventually(lambda: published(fleet) == [])
    raise_notice(fleet, "late")
    assert ids(fleet) == ["early", "late"]
    assert topic not in " ".join(fleet("status")["problems"])


def test_publishing_goes_on_by_time_when_the_log_has_lost_the_last_published_notice(embedded):
    with embedded.open() as app:
        app.pipeline.decide([notice("a", 10), notice("b", 30), notice("c", 20)])
        with app.reading() as snapshot:

            def after(*mark):
                return [each.id for each in notices.after(*snapshot, notices.Mark(*mark), 10)]

            assert after("b", 30) == ["c"]
            assert after("lost", 15) == after("c", 15) == ["b", "c"]
