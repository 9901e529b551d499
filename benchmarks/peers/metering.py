"""Times a peer as the worker is timed, from the end of its first batch to its last. Then ends the process."""

import json
import os
import sys
import time

BROKER, TOPIC, COUNT, PARTITIONS = sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])


class Meter:
    def __init__(self):
        self._seen, self._first = 0, None

    def count(self, events=1):
        self._seen += events
        if events and self._first is None:
            self._first = self._now()
        if self._seen >= COUNT:
            spent = {name: now - self._first[name] for name, now in self._now().items()}
            print(json.dumps(spent), flush=True)
            os._exit(0)

    def _now(self):
        return {"events": self._seen, "seconds": time.perf_counter(), "cpu": time.process_time()}
