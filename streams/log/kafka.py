"""The fleet's log: a Kafka topic that never expires."""

# pyright: reportMissingTypeStubs=false, reportUnknownVariableType=false

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, cast

from aiokafka.partitioner import murmur2

from ...models.engine.admission import Record
from ...models.text.json import NUL_SYMBOL
from .base import Batch, BeingRewritten, Bounds, Entry, Log, LogLost, Place
from .kafka_client import KafkaClient
from .kafka_topics import KEPT_FOR_EVER, create_missing, risks

_FIRST_APPENDED = "probanda-appended-at"


def spare_of(topic: str) -> str:
    """It holds the log's records while `probanda log rewrite` makes the topic anew."""
    return f"{topic}-rewrite"


def _key_bytes(key: str) -> bytes:
    """As its publisher keyed it, before a NUL was made storable."""
    return key.replace(NUL_SYMBOL, "\0").encode()


@lru_cache(maxsize=65_536)
def partition_for(key: str, partitions: int) -> int:
    """What Kafka's Java client picks, and librdkafka with `murmur2_random`."""
    return (cast(int, murmur2(_key_bytes(key))) & 0x7FFFFFFF) % partitions


def records_from(fetched: Iterable[Any]) -> list[Record]:
    return [
        Record(each.offset, _first_appended(each) if each.headers else each.timestamp, each.value or b"")
        for each in fetched
    ]


def _first_appended(fetched: Any) -> int:
    stated: bytes = dict(fetched.headers).get(_FIRST_APPENDED) or b""
    return min(int(stated), fetched.timestamp) if stated.isdigit() and len(stated) < 19 else fetched.timestamp


class KafkaLog(Log):
    """Connects, and creates its topic, on first use: a command that only reads never needs Kafka."""

    def __init__(self, client: KafkaClient, topic: str, partitions_if_new: int) -> None:
        self.name = f"the topic {topic}"
        self.topic = topic
        self._client = client
        self._partitions_if_new = partitions_if_new
        self._partitions: int | None = None

    @property
    def partitions(self) -> int:
        if self._partitions is None:
            self._partitions = self._count_partitions()
        return self._partitions

    def _count_partitions(self) -> int:
        seen_before = self._partitions is not None
        while (count := self._client.partition_count(self.topic, seen_before=seen_before)) is None:
            create_missing(self._client, {self.topic: self._partitions_if_new}, KEPT_FOR_EVER)
        return count

    def partition_of(self, key: str) -> int:
        return partition_for(key, self.partitions)

    def append(self, entries: Sequence[Entry], parts: Sequence[int] | None = None) -> list[Place]:
        """To these partitions, or else by their keys."""
        if not entries:
            return []
        outgoing = [
            (
                self.partition_of(entry.key) if parts is None else parts[index],
                _key_bytes(entry.key),
                entry.value,
                [] if entry.appended_at is None else [(_FIRST_APPENDED, b"%d" % entry.appended_at)],
            )
            for index, entry in enumerate(entries)
        ]
        offsets = self._client.send(self.topic, outgoing)
        return [Place(record[0], offset) for record, offset in zip(outgoing, offsets, strict=True)]

    def bounds(self) -> dict[int, Bounds]:
        return dict(enumerate(Bounds(*each) for each in self._client.bounds(self.topic, self.partitions)))

    def current_partitions(self) -> int:
        return self._count_partitions()

    def loss(self) -> LogLost:
        has_spare = spare_of(self.topic) in self._client.topic_names()
        return BeingRewritten(self.name) if has_spare else LogLost(self.name)

    def warnings(self) -> list[str]:
        return risks(self._client, self.topic)

    def read(self, part: int, start: int, stop: int) -> Iterator[Batch]:
        for fetched, position in self._client.read(self.topic, part, start, stop):
            end = min(position, stop)
            yield Batch(part, start, end, records_from(each for each in fetched if each.offset < end))
            start = end


class OrderedKafkaLog(KafkaLog):
    """All records in one order. It uses the first partition, however many someone else gave the topic."""

    def __init__(self, client: KafkaClient, topic: str) -> None:
        super().__init__(client, topic, 1)

    def _count_partitions(self) -> int:
        return min(1, super()._count_partitions())
