"""A fleet's store in one file: its Postgres schema as SQL, and each Kafka record with its partition."""

import json
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import sqlalchemy
from confluent_kafka.admin import NewTopic

from support.releases import PLACE

_NAMESPACE = "frozen_namespace"
_LOGS = ("events", "decisions")


def freeze(fleet, file, token):
    with fleet.open() as app:
        logs = {name: getattr(app.pipeline.backend, name) for name in _LOGS}
        records = [
            json.dumps([name, part, record.offset, record.appended_at, record.value.decode()])
            for name, log in logs.items()
            for part, bounds in log.bounds().items()
            for batch in log.read(part, *bounds)
            for record in batch.records
        ]
        facts = {"partitions": logs["events"].partitions, "token": token}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as files:
        files.writestr("postgres.sql", _dump(fleet))
        files.writestr("kafka.jsonl", "\n".join(records) + "\n")
        files.writestr("facts.json", json.dumps(facts))


def _dump(fleet):
    program = shutil.which("pg_dump") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_dump"))
    url = sqlalchemy.make_url(fleet.services.database).set(drivername="postgresql")
    options = "--schema", fleet.namespace, "--no-owner", "--no-privileges", "--rows-per-insert=1000"
    command = [program, *options, url.render_as_string(hide_password=False)]
    dump = subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout
    dump = re.sub(r"^(--|\\restrict|\\unrestrict).*\n", "", dump, flags=re.M)  # Only psql reads these.
    return dump.replace(fleet.namespace, _NAMESPACE).replace(str(fleet.folder), PLACE)


def restore(fleet, file):
    """With no Probanda code, so that nothing is upgraded on the way. Returns the secret of its token."""
    with zipfile.ZipFile(file) as files:
        dump, records = files.read("postgres.sql").decode(), files.read("kafka.jsonl").splitlines()
        facts = json.loads(files.read("facts.json"))
    bookmarks = f"UPDATE {_NAMESPACE}.bookmarks SET path = replace(path, '{PLACE}', '{fleet.folder}')"
    with fleet.analyst() as connection:
        connection.connection.driver_connection.execute(
            f"{dump}\n{bookmarks}".replace(_NAMESPACE, fleet.namespace)
        )
    settings = {"retention.ms": "-1", "retention.bytes": "-1", "message.timestamp.type": "LogAppendTime"}
    counts = {"events": facts["partitions"], "decisions": 1}
    admin, producer = fleet.admin(), fleet.producer()
    topics = [NewTopic(f"{fleet.namespace}.{name}", counts[name], config=settings) for name in _LOGS]
    for creation in admin.create_topics(topics).values():
        creation.result()
    for name, part, _, appended_at, value in map(json.loads, records):
        headers = {"probanda-appended-at": str(appended_at)}
        producer.produce(f"{fleet.namespace}.{name}", value, partition=part, headers=headers)
    assert producer.flush(60) == 0
    return facts["token"]
