"""Rewrites a fleet's topics without what was forgotten.

Kafka frees a record's bytes for certain only with its topic. So each log is copied to a spare topic, deleted,
and copied back. A copy adds only what its target lacks, and nothing is deleted before it has a whole copy.
So a run after a crash needs no record of how far the last one came.
"""

from collections.abc import Callable, Collection
from contextlib import closing
from functools import partial
from itertools import islice

from ....models.engine.admission import Record
from ....models.errors import BadInput, Refused
from ....models.events import decode_event
from ....models.forgetting.forgotten import Forgotten
from ....projections import notices
from ....projections.db import outbox
from ....streams import replay
from ....streams.log import kafka_topics
from ....streams.log.base import Entry, LogLost
from ....streams.log.kafka import KafkaLog, OrderedKafkaLog, spare_of
from ....streams.log.kafka_client import KafkaClient
from ....streams.log.kafka_settings import KafkaSettings
from ....streams.log.notice_topic import NoticeTopic
from ...wiring import Probanda
from ..store.known_records import KnownRecords
from .forget import log_done
from .leftovers import hand_on_summaries

_BATCH = 2000


def rewrite_topics(app: Probanda, kafka: KafkaSettings, lost: Collection[str]) -> int | None:
    """Returns how many records it left out, or None if there was nothing to do."""
    pipeline, backend = app.pipeline, app.pipeline.backend
    generation, gone = pipeline.builder.position().generation, pipeline.forgotten()
    with closing(KafkaClient(kafka)) as client:
        topics = client.topic_names()
        spares = {name: spare_of(kafka.topic(name)) for name in backend.logs}
        for name, log in backend.logs.items():
            if name in lost and spares[name] not in topics:
                raise LogLost(log.name)
        if gone.remains_in is None and topics.isdisjoint(spares.values()) and not _came_again(app, gone):
            return None
        if not kafka.create_topics:
            raise Refused("a rewrite deletes and creates topics, and PROBANDA_KAFKA_CREATE_TOPICS is false")
        if backend.running_workers():
            raise Refused("the topics are made anew, so stop the workers first, and any producer of your own")
        # With new connections for what follows the copies, as the old ones remember the old topics.
        with closing(Probanda.wired(app.settings, pipeline.clock, app.progress)) as anew:
            with backend.database.exclusive("rewrite"):  # Probanda's own publishers are told to come back.
                erased = sum(
                    _rewrite(app, client, name, generation.partitions, partial(gone.covers_record, name))
                    for name in backend.logs
                )
                _delete_outputs(app, client)
                # The offsets have changed. Until this replay, the spares tell that the log is not lost.
                roles, hand_on = generation.roles.settings, partial(hand_on_summaries, examples=True)
                replay.rebuild(anew.pipeline.backend, roles, app.progress, accept_loss=True, hand_on=hand_on)
                kafka_topics.delete(client, list(spares.values()))
            app.progress("Writing the tables again", 0, 1)
            backend.database.compact()
            log_done(anew, "log")
            anew.pipeline.settle(progress=app.progress)
    return erased


def _delete_outputs(app: Probanda, client: KafkaClient) -> None:
    """The changelogs, and the notices if any of them has gone: their consumers then get the rest again."""
    workers = client.settings.topic("workers-")
    topics = [
        name for name in client.topic_names() if name.startswith(workers) and name.endswith("-changelog")
    ]
    with closing(NoticeTopic(client.settings)) as topic, app.reading(partial=True) as snapshot:
        published, has_gone = topic.texts(), False
        while not has_gone and (page := list(islice(published, _BATCH))):
            kept = notices.texts_of(*snapshot, [name for name, _ in page])
            has_gone = any(kept.get(name) != text for name, text in page)
    if has_gone:
        topics.append(topic.name)
        with app.pipeline.database.write() as connection:
            outbox.save(connection, topic.name, outbox.Published())
    # With no wait, as a consumer of the notices may have the broker create their topic again at once.
    kafka_topics.delete(client, topics, wait=False)


def _came_again(app: Probanda, gone: Forgotten) -> bool:
    """A publisher that writes straight to Kafka may have sent forgotten events once more."""
    records = app.pipeline.backend.events.records(lambda done, total: app.progress("Searching", done, total))
    return bool(gone) and any(gone.covers_record("events", record) for _, record in records)


def _rewrite(
    app: Probanda, client: KafkaClient, name: str, partitions: int, goes: Callable[[Record], bool]
) -> int:
    def opened(topic: str, count: int) -> KafkaLog:
        return KafkaLog(client, topic, count) if name == "events" else OrderedKafkaLog(client, topic)

    topic = client.settings.topic(name)
    is_first_try = spare_of(topic) not in client.topic_names()
    log, spare = opened(topic, partitions), opened(spare_of(topic), partitions)
    ends = log.ends()
    erased = _copy(app, log, spare, goes)
    if log.ends() != ends:
        kafka_topics.delete(client, [spare.topic] * is_first_try)
        raise _still_publishing(log)
    kafka_topics.delete(client, [topic])
    _copy(app, spare, log := opened(topic, spare.partitions), goes)
    if sum(log.ends().values()) > sum(spare.ends().values()):  # The next run puts those behind the old ones.
        raise _still_publishing(log)
    return erased


def _still_publishing(log: KafkaLog) -> Refused:
    return Refused(f"something still publishes to {log.name}; stop it, and run this again. Nothing is lost")


def _copy(app: Probanda, source: KafkaLog, target: KafkaLog, goes: Callable[[Record], bool]) -> int:
    """Returns how many it left out."""
    erased, is_alike = 0, source.partitions == target.partitions
    with closing(KnownRecords()) as known:
        known.add_all(target, app.progress)
        records = source.records(lambda done, total: app.progress(f"Copying {source.name}", done, total))
        while batch := list(islice(records, _BATCH)):
            kept = [(part, record) for part, record in batch if not goes(record)]
            erased += len(batch) - len(kept)
            new = [(part, record) for part, record in kept if not known.holds(record)]
            entries = [Entry(_key(record), record.value, record.appended_at) for _, record in new]
            # A record that lies on the wrong partition stays there, and so stays set aside.
            target.append(entries, [part for part, _ in new] if is_alike else None)
    return erased


def _key(record: Record) -> str:
    try:
        return decode_event(record.value).agent
    except BadInput:
        return ""
