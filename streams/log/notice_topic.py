"""The output topic: one JSON record for each notice, which any Kafka client can read."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import orjson

from ...models.decisions import NoticeRaised
from ...models.errors import BadInput
from ...models.text.times import format_time, parse_time
from ...projections.notices import Mark
from .kafka_client import KafkaClient
from .kafka_settings import KafkaSettings
from .kafka_topics import create_missing

# The key is the notice's id, so compaction drops only repeats.
_CONFIG = {"cleanup.policy": "compact"}


class NoticeTopic:
    """Uses only the first partition, so that the notices have one order."""

    def __init__(self, kafka: KafkaSettings) -> None:
        self.name = kafka.topic("notices")
        # A client of its own, as a refusal disconnects it. Some stock clients can decompress only gzip.
        self._client = KafkaClient(kafka, compression=None)

    def create(self) -> None:
        create_missing(self._client, {self.name: 1}, _CONFIG)

    def append(self, notices: Sequence[NoticeRaised]) -> None:
        self._client.send(self.name, [(0, each.id.encode(), _encoded(each), []) for each in notices])

    def last(self) -> Mark | None:
        [(first, end)] = self._client.bounds(self.name, 1)
        for records, _ in self._client.read(self.name, 0, max(first, end - 1), end):
            with suppress(BadInput, LookupError, TypeError, ValueError):  # Someone else wrote it.
                notice = orjson.loads(records[0].value)
                return Mark(str(notice["id"]), parse_time(notice["at"]))
        return None

    def texts(self) -> Iterator[tuple[str, str]]:
        """The id and text of each notice in it."""
        if self.name in self._client.topic_names():
            [(first, end)] = self._client.bounds(self.name, 1)
            for records, _ in self._client.read(self.name, 0, first, end):
                for record in records:
                    with suppress(LookupError, TypeError, ValueError):  # Someone else wrote it.
                        notice = orjson.loads(record.value)
                        yield str(notice["id"]), str(notice["text"])

    def close(self) -> None:
        self._client.close()


def _encoded(notice: NoticeRaised) -> bytes:
    return orjson.dumps(
        {
            "v": 1,
            "id": notice.id,
            "kind": notice.kind,
            "at": format_time(notice.at),
            "agent": notice.agent,
            "session": notice.session,
            "hypothesis": notice.hypothesis,
            "text": notice.text,
        }
    )
