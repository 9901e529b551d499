"""A Probanda of either mode to run commands against. The `store` fixture gives one of each."""

import io
import json
import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from unittest import mock

import sqlalchemy
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient

from probanda.app.cli.root import run
from probanda.app.settings import Settings
from probanda.app.wiring import Probanda
from probanda.models.events import encode_event

PROBANDA = [sys.executable, "-c", "from probanda.app.cli.main import main; main()"]


def eventually(condition, seconds=90, what="the condition"):
    """The limit only ends a test that would hang. It measures nothing."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"{what} never held"
        time.sleep(0.1)
    return result


def as_line(event):
    if isinstance(event, bytes):
        return event
    return json.dumps(event).encode() if isinstance(event, dict) else encode_event(event)


@dataclass
class Ran:
    code: int
    out: str
    err: str


class Store:
    fleet = False

    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.home = folder / "home"
        self.environment = {"PROBANDA_HOME": str(self.home)}

    def run(self, *arguments):
        """The command line, in this process."""
        out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
        with mock.patch.dict(os.environ, self.environment), redirect_stdout(out), redirect_stderr(err):
            try:
                run([str(argument) for argument in arguments])
                code = 0
            except SystemExit as stop:
                code = stop.code
        return Ran(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())

    def __call__(self, *arguments):
        """What a command that must succeed prints with `--json`."""
        ran = self.run(*arguments, "--json")
        assert ran.code == 0, ran.err
        return json.loads(ran.out)

    def exported(self, view):
        return json.loads(self.run("export", view, "--format", "json").out)

    def error(self, *arguments):
        """The message of a command that must fail."""
        ran = self.run(*arguments)
        assert ran.code != 0, ran.out
        return ran.err

    def spawn(self, *arguments, command=PROBANDA, **options):
        """The command line, in a process of its own."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": self.folder, **options}
        environment = {**os.environ, **self.environment, **options.pop("env", {})}
        return subprocess.Popen([*command, *map(str, arguments)], env=environment, text=True, **options)

    def open(self, **options):
        return Probanda.open(Settings.from_environment(self.environment), **options)

    def write(self, events, name=None):
        """A file of events, which may be models, dictionaries or raw lines."""
        path = self.folder / (name or f"{uuid.uuid4().hex}.jsonl")
        path.write_bytes(b"".join(as_line(event) + b"\n" for event in events))
        return path

    def ingest(self, events):
        return self("ingest", self.write(events))

    def add(self, kind, *flags, since="all"):
        terms = "--kind", kind, "--statement", f"about {kind}", "--prediction", "it shows"
        return self("add", *terms, *(("--since", since) if since else ()), *flags)["id"]

    def configure(self, toml):
        self.home.mkdir(exist_ok=True)
        (self.home / "config.toml").write_text(toml)

    def sql(self, statement, **parameters):
        with self.open() as app, app.pipeline.database.write() as connection:
            result = connection.execute(sqlalchemy.text(statement), parameters)
            return [tuple(row) for row in result] if result.returns_rows else None

    def drop_database(self):
        for file in self.home.glob("store.sqlite*"):
            file.unlink()

    def close(self):
        pass


class FleetStore(Store):
    fleet = True

    def __init__(self, folder, services, partitions=4):
        super().__init__(folder)
        self.services = services
        self.namespace = f"test_{uuid.uuid4().hex[:12]}"
        self.topic = f"{self.namespace}.events"
        self.environment |= {
            **services.environment,
            "PROBANDA_NAMESPACE": self.namespace,
            "PROBANDA_PARTITIONS": str(partitions),
        }
        self.workers = []

    def start_worker(self, *arguments, wait=True, **options):
        """The process has `.log`, the path of its output."""
        log = self.folder / f"worker-{len(self.workers)}.log"
        with log.open("w") as output:
            worker = self.spawn("worker", *arguments, stdout=output, stderr=output, **options)
        worker.log = log
        self.workers.append(worker)
        if wait:
            eventually(
                lambda: '"Assigned"' in log.read_text() or worker.poll() is not None, what="assignment"
            )
            assert worker.poll() is None, log.read_text()
        return worker

    def producer(self, **settings):
        """A publisher with no Probanda code in it."""
        basics = {"bootstrap.servers": self.services.broker, "partitioner": "murmur2_random", "log_level": 0}
        return Producer({**basics, "enable.idempotence": True, **settings})

    def admin(self):
        return AdminClient({"bootstrap.servers": self.services.broker, "log_level": 0})

    @contextmanager
    def analyst(self):
        """A plain connection to the schema."""
        engine = sqlalchemy.create_engine(self.services.database, isolation_level="AUTOCOMMIT")
        try:
            with engine.connect() as connection:
                connection.exec_driver_sql(f"SET search_path = {self.namespace}")
                yield connection
        finally:
            engine.dispose()

    def drop_database(self):
        with self.analyst() as connection:
            connection.exec_driver_sql(f"DROP SCHEMA IF EXISTS {self.namespace} CASCADE")

    def stop_workers(self):
        for worker in self.workers:
            if worker.poll() is None:
                worker.send_signal(signal.SIGCONT)
                worker.terminate()
        for worker in self.workers:
            with suppress(subprocess.TimeoutExpired):
                worker.wait(30)
            worker.kill()
            worker.wait()

    def close(self):
        self.stop_workers()
        self.drop_database()
        admin = self.admin()
        if topics := [
            name for name in admin.list_topics(timeout=30).topics if name.startswith(self.namespace)
        ]:
            for deletion in admin.delete_topics(topics).values():
                deletion.result()
