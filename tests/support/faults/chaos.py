"""The faults. Each returns once it has really happened, and a worker is on its way for any that ended."""

import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from functools import partial
from pathlib import Path

import sqlalchemy
from confluent_kafka import KafkaException, TopicCollection
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from probanda.app.services.hypotheses import lifecycle
from probanda.app.wiring import wall_clock
from probanda.models.errors import Refused
from probanda.models.hypotheses.proposals import Proposal
from support.faults import tripwire
from support.faults.forks import Forks
from support.stores import eventually

WORKERS = 3
LIMIT = 240


class Chaos:
    """Workers are given up after a second, and faults overlap with the joins that follow them."""

    def __init__(self, store, servers, publisher, random):
        self.store, self.servers, self.publisher, self.random = store, servers, publisher, random
        self.running = []
        self.resume_seconds = []
        self._choosing = threading.Lock()
        self._forks = Forks(store, {"HURRY": "1", "PROBANDA_KAFKA_SESSION_TIMEOUT_MS": "1000"})
        self._database = sqlalchemy.create_engine(store.services.database, isolation_level="AUTOCOMMIT")
        self.contested = store.add("read-repeat", "--agent", "sim-001")
        self._wait_for_assignment(*(self._start() for _ in range(WORKERS)))

    def close(self):
        self._forks.close()
        self._database.dispose()

    def worker_faults(self):
        kills = {f"kill -9 once {step}": partial(self.kill, step) for step in tripwire.COMMIT_STEPS}
        kills["kill -9 between a commit and a snapshot"] = partial(self.kill, "unsaved")
        pauses = {
            f"pause once {step}": partial(self.pause, step) for step in ("stepped", "all-written", "unsaved")
        }
        plain = self.kill, self.join_and_leave, self.lose_local_state, self.write_changelog_late
        return {**kills, **pauses, **_named(plain)}

    def other_faults(self):
        """One at a time, as some need the servers that others stop."""
        return _named(
            [
                *(self.restart_broker, self.restart_postgres, self.reject_changelog, self.delete_changelog),
                *(self.send_old_file_again, self.race_reviews),
                *(self.publisher.retry, self.publisher.transact, self.publisher.misplace),
            ]
        )

    def round(self, tell):
        """Every fault once, in a random order. Two workers and one other thing may be struck at a time."""

        def inject(name, fault):
            tell(name)
            fault()
            return name

        with ThreadPoolExecutor(2) as at_workers, ThreadPoolExecutor(1) as at_others:
            try:
                injected = [
                    pool.submit(inject, *each)
                    for pool, faults in ((at_workers, self.worker_faults()), (at_others, self.other_faults()))
                    for each in self.random.sample(list(faults.items()), len(faults))
                ]
                return [each.result() for each in as_completed(injected)]
            finally:
                for pool in (at_workers, at_others):
                    pool.shutdown(wait=False, cancel_futures=True)

    def check_workers(self):
        with self._choosing:
            for worker in self.running:
                assert worker.poll() is None, (
                    f"a worker ended by itself, with {worker.returncode}:\n{worker.log.read_text()[-3000:]}"
                )

    def _until(self, condition, what):
        return eventually(lambda: self.check_workers() or condition(), LIMIT, what)

    def _start(self):
        self.running.append(worker := self._forks.start())
        return worker

    def _wait_for_assignment(self, *workers):
        self._until(lambda: all(map(_is_assigned, workers)), "assignment")

    def _checkpoints(self, column):
        """Of the partitions that have an agent. None while Postgres is down."""
        schema = self.store.namespace
        query = (
            f"SELECT part, {column} FROM {schema}.checkpoints JOIN {schema}.generations USING (generation) "
            "WHERE live = 1 AND part >= 0 AND position > 0"
        )
        with suppress(sqlalchemy.exc.OperationalError), self._database.connect() as connection:
            return dict(connection.exec_driver_sql(query).all())
        return None

    def _wait_for_progress(self, column="position"):
        """Until every partition has committed again."""
        before = self._until(lambda: self._checkpoints(column), "a checkpoint")

        def moved():
            now = self._checkpoints(column)
            return now and all(now[part] != value for part, value in before.items())

        self._until(moved, "progress on every partition")

    def _victim(self):
        def choose():
            with self._choosing:
                if ready := list(filter(_is_assigned, self.running)):
                    self.running.remove(victim := self.random.choice(ready))
                    return victim
            return None

        return self._until(choose, "a worker with partitions")

    def _replace(self, victim):
        """Waits for its death, and for the others to take over."""
        self._until(lambda: victim.poll() is not None, "the kill")
        assert victim.returncode == -signal.SIGKILL, victim.log.read_text()[-3000:]
        died_at = time.monotonic()
        self._start()
        self._wait_for_progress()
        self.resume_seconds.append(time.monotonic() - died_at)

    def kill(self, step=None):
        victim = self._victim()
        if step is None:
            victim.kill()
        else:
            _set_wire(victim, f"KILL {step}")
        self._replace(victim)
        return victim

    def _paused(self, step):
        victim = self._victim()
        _set_wire(victim, f"STOP {step}")
        stat = Path(f"/proc/{victim.pid}/stat")
        self._until(lambda: stat.read_text().rpartition(") ")[2].startswith("T"), "the pause")
        return victim

    def pause(self, step):
        """It wakes with a batch or states in its hands that others have gone past since."""
        victim = self._paused(step)
        self._wait_for_progress()
        victim.send_signal(signal.SIGCONT)
        self.running.append(victim)
        self._wait_for_progress()

    def write_changelog_late(self):
        """An old snapshot lands after newer ones, and then their writer dies too."""
        victim = self._paused("changelog-due")
        self._start()
        self._wait_for_progress("snapshot")
        _set_wire(victim, "KILL changelog-written")
        victim.send_signal(signal.SIGCONT)
        assert victim.wait(LIMIT) == -signal.SIGKILL, victim.log.read_text()[-3000:]
        self.kill()

    def join_and_leave(self):
        joined = self._forks.start()
        self._wait_for_assignment(joined)
        leaving = self._victim()
        self.running.append(joined)
        leaving.terminate()
        assert leaving.wait(LIMIT) == 0, leaving.log.read_text()[-3000:]

    def lose_local_state(self):
        victim = self._victim()
        victim.kill()
        victim.wait()
        shutil.rmtree(victim.folder)
        self._replace(victim)

    def _restart(self, server):
        self.random.choice([server.kill, server.stop])()
        time.sleep(0.5)
        server.start()
        self._wait_for_progress()

    def restart_broker(self):
        self._restart(self.servers.kafka)

    def restart_postgres(self):
        self._restart(self.servers.postgres)

    def reject_changelog(self):
        def rejections():
            return sum(
                worker.log.read_text().count("changelog writes failed") for worker in self.store.workers
            )

        before = rejections()
        self._limit_changelog(70)
        self._until(lambda: rejections() > before, "a rejected changelog write")
        self._limit_changelog(1_000_000)

    def delete_changelog(self):
        machine = self.random.choice(["sessions", "rates", "burst", "read-repeat", "claims"])
        topic, admin = f"{self.store.namespace}.workers-{machine}-changelog", self.store.admin()

        def identity():
            with suppress(KafkaException):
                return str(admin.describe_topics(TopicCollection([topic]))[topic].result().topic_id)
            return None

        before = self._until(identity, "a changelog")
        admin.delete_topics([topic])[topic].result()
        self._until(lambda: identity() not in (None, before), "a new changelog")
        self._wait_for_progress()

    def _limit_changelog(self, size):
        entry = ConfigEntry("max.message.bytes", str(size), incremental_operation=AlterConfigOpType.SET)
        topic = f"{self.store.namespace}.workers-failure-rate-changelog"
        admin = self.store.admin()
        for change in admin.incremental_alter_configs(
            [ConfigResource("topic", topic, incremental_configs=[entry])]
        ).values():
            change.result()

    def send_old_file_again(self):
        lines = self.publisher.old_file()
        self.publisher.send_again(lines)
        assert self.store.ingest(lines)["rejected"] == 0

    def race_reviews(self):
        winners, losers = race_two_refinements(self.store, self.contested)
        assert (len(winners), len(losers)) == (1, 1)


def _named(faults):
    return {fault.__name__.replace("_", " "): fault for fault in faults}


def _is_assigned(worker):
    return '"Assigned"' in worker.log.read_text()


def _set_wire(worker, text):
    (worker.folder / "wire").write_text(text)


def race_two_refinements(store, hypothesis):
    """Both reviewers read the same version before either appends."""
    both_have_read = threading.Barrier(2)

    def review(threshold):
        waited = []

        def clock():
            if not waited:
                waited.append(both_have_read.wait(LIMIT))
            return wall_clock()

        with store.open() as app:
            app.pipeline.clock = clock
            return lifecycle.review(
                app, hypothesis, "refine", changes=Proposal(threshold=threshold, since="all")
            )

    with ThreadPoolExecutor(2) as pool:
        reviews = [pool.submit(review, threshold) for threshold in (7, 8)]
    losers = [each.exception() for each in reviews if isinstance(each.exception(), Refused)]
    return [each.result() for each in reviews if each.exception() not in losers], losers
