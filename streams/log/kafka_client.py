"""aiokafka behind plain calls. Its event loop runs in a thread that starts on first use."""

# pyright: reportMissingTypeStubs=false, reportUnknownMemberType=false, reportUnknownVariableType=false

import asyncio
import itertools
import logging
import threading
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition, errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from ...models.errors import ProbandaError, Unavailable
from ...models.limits import MAX_EVENT_BYTES
from .kafka_settings import KafkaSettings

Result = TypeVar("Result")
Outgoing = tuple[int, bytes, bytes, list[tuple[str, bytes]]]
"""Partition, key, value and headers."""

MAX_MESSAGE_BYTES = MAX_EVENT_BYTES + 48_000
_TIMEOUT_SECONDS = 30
_FETCH_RECORDS = 5000
_FIRST_READER = "consumer"

# Failures reach the caller as errors, so aiokafka's own reports must not reach a terminal too.
logging.getLogger("aiokafka").addHandler(logging.NullHandler())


class Refusal(NamedTuple):
    code: int
    reason: str


class Replicas(NamedTuple):
    assigned: int
    in_sync: int


class KafkaClient:
    def __init__(self, settings: KafkaSettings, compression: str | None = "lz4") -> None:
        self.settings = settings
        self._compression = compression
        self._starting = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._clients: dict[str, Any] = {}
        self._connecting = asyncio.Lock()
        self._reader_numbers = itertools.count(1)
        self._idle_readers = [_FIRST_READER]

    def _run(self, work: Callable[[], Awaitable[Result]]) -> Result:
        with self._starting:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                self._loop.set_exception_handler(lambda _loop, _context: None)
                threading.Thread(target=self._loop.run_forever, name="kafka", daemon=True).start()
        return asyncio.run_coroutine_threadsafe(self._explained(work), self._loop).result()

    async def _explained(self, work: Callable[[], Awaitable[Result]]) -> Result:
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                return await work()
        except (errors.KafkaError, OSError) as error:
            await self._disconnect()
            name, cause = self.settings.name, str(error) or "no answer in time"
            if "Authenticat" in type(error).__name__ or "Authoriz" in type(error).__name__:
                raise ProbandaError(f"{name} refuses this user: {cause}") from error
            if isinstance(error, errors.KafkaConnectionError):
                cause = "no connection; check PROBANDA_BROKER and any PROBANDA_KAFKA_ settings"
            raise Unavailable(f"cannot use {name}: {cause}") from error

    async def _client(self, role: str, make: Callable[..., Any], **options: Any) -> Any:
        async with self._connecting:
            if role not in self._clients:
                if self.settings.oauth:
                    await self.settings.oauth.token()  # aiokafka would hide why there is none.
                client = self._clients[role] = make(**self.settings.client_options(), **options)
                await client.start()
            return self._clients[role]

    async def _consumer(self, role: str = _FIRST_READER) -> Any:
        options = {"isolation_level": "read_committed", "auto_offset_reset": "none", "fetch_max_wait_ms": 50}
        return await self._client(role, AIOKafkaConsumer, enable_auto_commit=False, **options)

    async def _disconnect(self) -> None:
        clients, self._clients = self._clients, {}
        for role, client in clients.items():
            if role == "producer":
                await client.client.close()  # First, or stopping would wait to flush to a dead broker.
            with suppress(Exception, asyncio.CancelledError):
                await asyncio.wait_for(client.close() if role == "admin" else client.stop(), 1)

    def close(self) -> None:
        if self._loop is not None:
            asyncio.run_coroutine_threadsafe(self._disconnect(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._loop = None

    def partition_count(self, topic: str, *, seen_before: bool) -> int | None:
        """None if there is no such topic."""

        async def count() -> int | None:
            admin = await self._client("admin", AIOKafkaAdminClient)
            # Asking for an unknown topic by name could make the broker create it, with an expiry.
            described = await admin.describe_topics([topic] if seen_before else None)
            return next((len(each["partitions"]) for each in described if each["topic"] == topic), 0) or None

        return self._run(count)

    def _ask(self, question: Callable[[Any], Awaitable[Result]]) -> Result:
        async def ask() -> Result:
            return await question(await self._client("admin", AIOKafkaAdminClient))

        return self._run(ask)

    def topic_names(self) -> set[str]:
        """Those that this user may describe."""
        return {each["topic"] for each in self._ask(lambda admin: admin.describe_topics())}

    def broker_count(self) -> int:
        """Those that are up."""
        return len(self._ask(lambda admin: admin.describe_cluster())["brokers"])

    def replicas(self, topic: str) -> list[Replicas]:
        """Of each partition."""
        [described] = self._ask(lambda admin: admin.describe_topics([topic]))
        return [Replicas(len(each["replicas"]), len(each["isr"])) for each in described["partitions"]]

    def topic_settings(self, topic: str, names: Sequence[str]) -> dict[str, str] | None:
        """None if this user may not read them."""
        wanted = ConfigResource(ConfigResourceType.TOPIC, topic, dict.fromkeys(names))
        [reply] = self._ask(lambda admin: admin.describe_configs([wanted]))
        [(error_code, _, _, _, entries)] = reply.resources
        return None if error_code else {entry[0]: entry[1] for entry in entries}

    def create_topics(
        self, topics: Mapping[str, int], replicas: int, config: Mapping[str, str], validate_only: bool = False
    ) -> Refusal | None:
        new = [NewTopic(name, count, replicas, topic_configs=dict(config)) for name, count in topics.items()]
        reply = self._ask(lambda admin: admin.create_topics(new, validate_only=validate_only))
        for _, code, message in reply.topic_errors:
            if code not in (0, errors.TopicAlreadyExistsError.errno):
                return Refusal(code, message or f"error {code}")
        return None

    def delete_topics(self, topics: Sequence[str]) -> Refusal | None:
        reply = self._ask(lambda admin: admin.delete_topics(list(topics)))
        self._run(self._disconnect)  # What the clients know of them would not fit new ones of those names.
        for topic, code in reply.topic_error_codes:
            if code not in (0, errors.UnknownTopicOrPartitionError.errno):
                return Refusal(code, f"{topic}: {errors.for_code(code).__name__}")
        return None

    def send(self, topic: str, records: Sequence[Outgoing]) -> list[int]:
        """Each record's offset, once all in-sync replicas have it."""

        async def send() -> list[int]:
            options = {
                "compression_type": self._compression,
                "max_batch_size": 256_000,
                "max_request_size": MAX_MESSAGE_BYTES,
            }
            producer = await self._client("producer", AIOKafkaProducer, enable_idempotence=True, **options)
            sent = [
                await producer.send(topic, value, key, part, headers=headers)
                for part, key, value, headers in records
            ]
            return [(await each).offset for each in sent]

        return self._run(send)

    def bounds(self, topic: str, partitions: int) -> list[tuple[int, int]]:
        async def bounds() -> list[tuple[int, int]]:
            consumer, parts = (
                await self._consumer(),
                [TopicPartition(topic, part) for part in range(partitions)],
            )
            firsts, ends = await consumer.beginning_offsets(parts), await consumer.end_offsets(parts)
            return [(firsts[part], ends[part]) for part in parts]

        return self._run(bounds)

    def read(self, topic: str, partition: int, start: int, stop: int) -> Iterator[tuple[list[Any], int]]:
        """Committed records from `start` on, some at a time, each with the offset that they reach.

        Reads that overlap get a consumer each, as moving one to another partition drops what it has fetched.
        """
        part = TopicPartition(topic, partition)
        try:
            role = self._idle_readers.pop()
        except IndexError:
            role = f"consumer {next(self._reader_numbers)}"
        placed: Any = None

        async def fetch() -> tuple[list[Any], int]:
            nonlocal placed
            if (consumer := await self._consumer(role)) is not placed:
                consumer.assign([part])
                consumer.seek(part, start)
                placed = consumer
            records: list[Any] = []
            while (position := await consumer.position(part)) == start:
                records = (await consumer.getmany(timeout_ms=100, max_records=_FETCH_RECORDS)).get(part, [])
            if position >= stop:
                consumer.pause(part)
            return records, position

        try:
            while start < stop:
                records, start = self._run(fetch)
                yield records, start
        finally:
            self._idle_readers.append(role)
