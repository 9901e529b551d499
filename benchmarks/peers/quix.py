"""Quix Streams as it is meant to be used: keyed state per event, and a batching sink.

It runs Probanda's own starter probes, drops repeated ids, and writes the same rows to the same Postgres.
"""

import gc
import os

from metering import BROKER, TOPIC, Meter
from quixstreams import Application
from quixstreams.sinks import BatchingSink

from probanda.models.engine.admission import Logged
from probanda.models.engine.collector import Judged
from probanda.models.engine.judge import Judge
from probanda.models.engine.observer import Observed, observe, observer_keys
from probanda.models.engine.segments import segments_of
from probanda.models.engine.states import States
from probanda.models.events import decode_event
from probanda.projections import hypothesis_store
from probanda.projections.changes import Changes
from probanda.projections.db import generations
from probanda.projections.db.checkpoints import Checkpoint
from probanda.projections.db.postgres import PostgresDatabase
from probanda.projections.registry import WRITERS

gc.set_threshold(100_000, 20, 100)  # As the worker does.
database, meter = PostgresDatabase(os.environ["PROBANDA_DATABASE"], os.environ["PROBANDA_NAMESPACE"]), Meter()
with database.read() as connection:
    generation = generations.live(connection)
    judges = [Judge(each.current) for each in hypothesis_store.hypotheses(connection, generation.number)]


def step(raw, state):
    meter.start()
    event = decode_event(raw)
    if state.exists(event.id):
        return None
    state.set_bytes(event.id, b"1")

    def load(keys):
        return States({key: stored for key in keys if (stored := state.get_bytes("\0".join(key)))})

    sessions = [(event.agent, event.session)]
    own = load(observer_keys(sessions))
    observed = observe([event], generation.roles, own)
    probes = load(key for judge in judges for key in judge.keys(sessions))
    judged = [judge.run(observed.segments, probes) for judge in judges]
    for key, changed in (own.changed() | probes.changed()).items():
        state.set_bytes("\0".join(key), changed)
    return event, observed, judged


class PostgresSink(BatchingSink):
    def write(self, batch):
        fresh, observed, judged = [], Observed(), [Judged() for _ in judges]
        for item in batch:
            event, one, results = item.value
            fresh.append(Logged(item.offset, item.timestamp, event))
            observed.seen += one.seen
            observed.asks += one.asks
            observed.sessions |= one.sessions
            for all_of_them, result in zip(judged, results, strict=True):
                all_of_them.evidence += result.evidence
                all_of_them.samples += result.samples
        observed.segments = segments_of(observed.seen)
        start = Checkpoint(batch.partition, 0, 0, 0, 0)
        results = [(judge.revision, each) for judge, each in zip(judges, judged, strict=True)]
        changes = Changes(start, start, accepted=fresh, observed=observed, judged=results)
        with database.write() as connection:
            for write in WRITERS:
                write(connection, generation.number, changes)
        meter.count(len(fresh))


app = Application(
    BROKER, consumer_group=f"{TOPIC}.quix", auto_offset_reset="earliest", commit_interval=1, loglevel="ERROR"
)
frame = app.dataframe(app.topic(TOPIC, value_deserializer="bytes"))
frame.apply(step, stateful=True).filter(bool).sink(PostgresSink())
app.run()
