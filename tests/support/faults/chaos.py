"""The faults. Each returns once it has really happened, with three workers running again."""

import shutil
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from probanda.app.services.hypotheses import lifecycle
from probanda.app.wiring import wall_clock
from probanda.models.errors import Refused
from probanda.models.hypotheses.proposals import Proposal
from support.faults import tripwire
from support.stores import eventually

WORKERS = 3
LIMIT = 240


class Chaos:
    def __init__(self, store, servers, publisher, random):
        self.store, self.servers, self.publisher, self.random = store, servers, publisher, random
        self.running = []
        self.resume_seconds = []
        self.contested = store.add("read-repeat", "--agent", "sim-001")
        self._replenish()

    def faults(self):
        at_steps = {f"kill -9 once {step}": partial(self.kill, step) for step in tripwire.COMMIT_STEPS}
        pauses = {f"pause once {step}": partial(self.pause, step) for step in ("stepped", "all-written")}
        plain = (
            *(
                self.kill,
                self.join_and_leave,
                self.restart_broker,
                self.restart_postgres,
                self.reject_changelog,
            ),
            *(self.lose_local_state, self.send_old_file_again, self.race_reviews),
            *(self.publisher.retry, self.publisher.transact, self.publisher.misplace),
        )
        return {**at_steps, **pauses, **{fault.__name__.replace("_", " "): fault for fault in plain}}

    def check_workers(self):
        for worker in self.running:
            assert worker.poll() is None, (
                f"a worker ended by itself, with {worker.returncode}:\n{worker.log.read_text()[-3000:]}"
            )

    def _until(self, condition, what):
        return eventually(lambda: self.check_workers() or condition(), LIMIT, what)

    def _start(self):
        folder = self.store.folder / f"state-{len(self.store.workers)}"
        folder.mkdir()
        environment = {"TRIPWIRE": str(folder / "wire"), "HOME": str(folder), "PROBANDA_HOME": str(folder)}
        command = [sys.executable, "-P", tripwire.__file__]
        worker = self.store.start_worker(wait=False, command=command, env=environment, cwd=folder)
        worker.folder = folder
        self.running.append(worker)
        return worker

    def _replenish(self):
        started = [self._start() for _ in range(WORKERS - len(self.running))]
        self._until(lambda: all('"Assigned"' in worker.log.read_text() for worker in started), "assignment")

    def _positions(self):
        with self.store.analyst() as connection:
            query = (
                "SELECT part, position FROM checkpoints JOIN generations USING (generation) WHERE live = 1"
            )
            return {part: position for part, position in connection.exec_driver_sql(query) if part >= 0}

    def _wait_for_progress(self):
        """Until every partition that has an agent has committed again."""
        before = {part: position for part, position in self._positions().items() if position}

        def moved():
            now = self._positions()
            return all(now[part] > position for part, position in before.items())

        self._until(moved, "progress on every partition")

    def _victim(self):
        self._wait_for_progress()
        return self.running.pop(self.random.randrange(len(self.running)))

    def kill(self, step=None):
        victim = self._victim()
        if step is None:
            victim.kill()
        else:
            (victim.folder / "wire").write_text(f"KILL {step}")
        self._until(lambda: victim.poll() is not None, "the kill")
        assert victim.returncode == -signal.SIGKILL, victim.log.read_text()[-3000:]
        died_at = time.monotonic()
        self._wait_for_progress()
        self.resume_seconds.append(time.monotonic() - died_at)
        self._replenish()
        return victim

    def pause(self, step):
        """It wakes with a batch in its hands that others have committed since."""
        victim = self._victim()
        (victim.folder / "wire").write_text(f"STOP {step}")
        stat = Path(f"/proc/{victim.pid}/stat")
        self._until(lambda: stat.read_text().rpartition(") ")[2].startswith("T"), "the pause")
        self._wait_for_progress()
        victim.send_signal(signal.SIGCONT)
        self.running.append(victim)
        self._wait_for_progress()

    def join_and_leave(self):
        joined = self._start()
        self._until(lambda: '"Assigned"' in joined.log.read_text(), "assignment")
        leaving = self._victim()
        leaving.terminate()
        assert leaving.wait(LIMIT) == 0, leaving.log.read_text()[-3000:]

    def lose_local_state(self):
        victim = self._victim()
        victim.kill()
        victim.wait()
        shutil.rmtree(victim.folder)
        self._replenish()

    def _restart(self, server):
        self.random.choice([server.kill, server.stop])()
        time.sleep(1)
        server.start()
        self._wait_for_progress()

    def restart_broker(self):
        self._restart(self.servers.kafka)

    def restart_postgres(self):
        self._restart(self.servers.postgres)

    def reject_changelog(self):
        def rejections():
            return sum(worker.log.read_text().count("changelog writes failed") for worker in self.running)

        before = rejections()
        self._limit_changelog(70)
        self._until(lambda: rejections() > before, "a rejected changelog write")
        self._limit_changelog(1_000_000)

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
