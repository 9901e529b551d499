"""Quix Streams with Probanda's own batch step and commit as its sink, so only the runtimes differ.

The sink gets every partition's batch at once, as the worker does. Its states stay in memory: Quix's keyed
state works one event at a time, which costs several times as much. So it pays for no changelog.
"""

import gc
from collections import defaultdict

from metering import BROKER, TOPIC, Meter
from quixstreams import Application
from quixstreams.sinks import BaseSink

from probanda.app.settings import Settings
from probanda.app.wiring import Probanda
from probanda.models.engine.admission import Record
from probanda.streams.log.base import Batch
from probanda.streams.processor import Processor
from probanda.streams.runtime.lane import MOST_UNSAVED

gc.set_threshold(100_000, 20, 100)  # As the worker does.
backend, meter = Probanda.wired(Settings.from_environment()).pipeline.backend, Meter()
processor = Processor(backend.database, backend.events, most_unsaved=MOST_UNSAVED, memory=256 * 2**20)


class ProbandaSink(BaseSink):
    def __init__(self):
        super().__init__()
        self._records = defaultdict(list)

    def add(self, value, key, timestamp, headers, topic, partition, offset):
        self._records[partition].append(Record(offset, timestamp, value))

    def flush(self):
        taken, self._records = self._records, defaultdict(list)
        processor.take(*(Batch(part, own[0].offset, own[-1].offset + 1, own) for part, own in taken.items()))
        meter.count(sum(map(len, taken.values())))


app = Application(
    BROKER,
    consumer_group=f"{TOPIC}.quix",
    auto_offset_reset="earliest",
    commit_interval=0.25,
    loglevel="ERROR",
)
app.dataframe(app.topic(TOPIC, value_deserializer="bytes")).sink(ProbandaSink())
app.run()
