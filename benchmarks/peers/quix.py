"""Quix Streams with Probanda's own batch step and commit as its sink, so only the runtimes differ.

The sink gets every partition's batch at once, as the worker does. Its states stay in memory: Quix's keyed
state works one event at a time, which costs several times as much. So it pays for no changelog.
"""

import gc
import os
from collections import defaultdict
from functools import partial

from metering import BROKER, PARTITIONS, TOPIC, Meter
from quixstreams import Application
from quixstreams.sinks import BaseSink

from probanda.models.engine.admission import Record
from probanda.projections.db.postgres import PostgresDatabase
from probanda.streams.log.base import Batch
from probanda.streams.log.kafka import partition_for
from probanda.streams.processor import Processor
from probanda.streams.runtime.lane import MOST_UNSAVED

gc.set_threshold(100_000, 20, 100)  # As the worker does.
database, meter = PostgresDatabase(os.environ["PROBANDA_DATABASE"], os.environ["PROBANDA_NAMESPACE"]), Meter()
processor = Processor(
    database, partial(partition_for, partitions=PARTITIONS), most_unsaved=MOST_UNSAVED, memory=256 * 2**20
)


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
