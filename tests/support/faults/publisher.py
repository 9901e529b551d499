"""A steady publisher of synthetic events, which can be told to misbehave."""

import json
import queue
import threading
import time
from collections import deque
from concurrent.futures import Future
from itertools import islice

from probanda.models.events import encode_event
from probanda.models.simulation import Fleet, events
from probanda.streams.log.kafka import partition_for

PATIENT = {"message.timeout.ms": 0, "linger.ms": 20}


class Publisher:
    """Every event that should count is also written to `path`, in the order sent."""

    def __init__(self, store, seed, per_second):
        self.path = store.folder / "published.jsonl"
        self.count = 0
        self.misplaced = 0
        self.per_second = per_second
        self._store = store
        self._events = events(
            Fleet(agents=120, sessions=2000, calls=60, seed=seed, start="2020-01-01T00:00:00Z")
        )
        self._producer = store.producer(**PATIENT)
        self._file = self.path.open("wb")
        self._recent = deque(maxlen=500)
        self._requests = queue.Queue()
        self._failures = []
        self._stopping = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def _run(self):
        while not self._stopping:
            started = time.monotonic()
            while not self._requests.empty():
                work, result = self._requests.get()
                try:
                    result.set_result(work())
                except Exception as error:
                    result.set_exception(error)
            if len(self._producer) < 50_000:
                self._send(self._producer, self._next(self.per_second // 10))
            self._producer.poll(0)
            time.sleep(max(0, 0.1 - (time.monotonic() - started)))

    def _next(self, count):
        records = [(event.agent, encode_event(event)) for event in islice(self._events, count)]
        self._file.writelines(value + b"\n" for _, value in records)
        self._recent.extend(records)
        self.count += len(records)
        return records

    def _send(self, producer, records, **options):
        for agent, value in records:
            producer.produce(self._store.topic, value, agent, on_delivery=self._delivered, **options)

    def _delivered(self, error, _message):
        if error:
            self._failures.append(error)

    def _in_turn(self, work):
        result = Future()
        self._requests.put((work, result))
        return result.result(300)

    def _ghost(self, number):
        """An event that must never count."""
        agent, value = self._recent[-1]
        ghost = {
            **json.loads(value),
            "type": "tool_call",
            "tool": "ghost",
            "id": f"ghost-{self.count}-{number}",
        }
        return agent, json.dumps(ghost).encode()

    def retry(self):
        self._in_turn(lambda: self._send(self._producer, list(self._recent)))

    def old_file(self):
        """The first events, once they are all in the log."""

        def copy():
            self._producer.flush()
            self._file.flush()
            with self.path.open("rb") as lines:
                return [line.rstrip() for line in islice(lines, 2000)]

        return self._in_turn(copy)

    def send_again(self, lines):
        self._in_turn(
            lambda: self._send(self._producer, [(json.loads(line)["agent"], line) for line in lines])
        )

    def misplace(self):
        def send():
            agent, value = self._ghost(f"misplaced-{self.misplaced}")
            partitions = int(self._store.environment["PROBANDA_PARTITIONS"])
            self._send(
                self._producer,
                [(agent, value)],
                partition=(partition_for(agent, partitions) + 1) % partitions,
            )
            self.misplaced += 1

        self._in_turn(send)

    def transact(self):
        """One aborted transaction and one committed, which leave gaps in the offsets."""

        def send():
            self._producer.flush()  # So that each agent's events stay in order.
            producer = self._store.producer(**{"transactional.id": f"{self._store.namespace}-publisher"})
            producer.init_transactions(120)
            producer.begin_transaction()
            self._send(producer, [self._ghost(number) for number in range(50)])
            producer.flush()
            producer.abort_transaction(120)
            producer.begin_transaction()
            self._send(producer, self._next(500))
            producer.commit_transaction(120)

        self._in_turn(send)

    def stop(self):
        """Returns once the broker has acknowledged everything."""
        self._stopping = True
        self._thread.join()
        self._file.close()
        assert self._producer.flush(120) == 0
        assert self._failures == []
