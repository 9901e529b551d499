"""Times a peer from its first event to its last, and then ends its process."""

import json
import os
import sys
import time

BROKER, TOPIC, COUNT = sys.argv[1], sys.argv[2], int(sys.argv[3])


class Meter:
    def __init__(self):
        self.seen = 0

    def start(self):
        if not hasattr(self, "_started"):
            self._started = time.perf_counter(), time.process_time()

    def count(self, events=1):
        self.seen += events
        if self.seen >= COUNT:
            seconds, cpu = time.perf_counter() - self._started[0], time.process_time() - self._started[1]
            print(json.dumps({"events": self.seen, "seconds": seconds, "cpu": cpu}), flush=True)
            os._exit(0)
