"""The Faust app's settings, and the agent that hands it batches."""

# pyright: basic

from collections.abc import Awaitable, Callable
from typing import Any

import faust
from faust.auth import OAuthCredentials
from mode import CrashingSupervisor

from .log.base import Batch
from .log.kafka_settings import KafkaSettings
from .runtime.faust_patches import BatchApp, BatchSchema, Reading
from .runtime.pending_batches import FULL_RECORDS


def build_app(kafka: KafkaSettings, on_fetch: Callable[[list[list[Batch]]], Awaitable[None]]) -> BatchApp:
    """`on_fetch` is given each lane's batches."""
    app = BatchApp(
        kafka.topic("workers"),
        broker=[f"kafka://{broker}" for broker in kafka.brokers],
        broker_credentials=_credentials(kafka),
        broker_client_id="probanda-worker",
        # A dead worker's partitions move after this long.
        broker_session_timeout=kafka.session_timeout_ms / 1000,
        broker_heartbeat_interval=min(1, kafka.session_timeout_ms / 8000),
        broker_rebalance_timeout=max(10, kafka.session_timeout_ms / 1000),
        broker_request_timeout=max(20, kafka.session_timeout_ms / 1000),
        broker_max_poll_records=FULL_RECORDS,
        stream_buffer_maxsize=1,  # It counts fetches.
        stream_wait_empty=False,  # A batch cut off by a rebalance is fenced, or read again.
        stream_recovery_delay=0,
        table_standby_replicas=0,
        store="memory://",
        producer_acks=1,
        producer_request_timeout=5,
        topic_allow_declare=False,
        topic_disable_leader=True,
        agent_supervisor=CrashingSupervisor,
        web_enabled=False,
    )
    app.reading = Reading(kafka.topic("events"))
    events = app.topic(app.reading.topic, schema=BatchSchema(key_serializer="raw"), acks=False)

    async def judge(fetches: Any) -> None:
        async for fetched in fetches:
            await on_fetch(fetched)

    app.agent(events)(judge)
    return app


def _credentials(kafka: KafkaSettings) -> Any:
    context = kafka.ssl_context()
    if kafka.oauth:
        return OAuthCredentials(oauth_cb=kafka.oauth, ssl_context=context)
    if kafka.security_protocol.startswith("SASL"):
        return faust.SASLCredentials(
            username=kafka.sasl_username,
            password=kafka.sasl_password,
            ssl_context=context,
            mechanism=kafka.sasl_mechanism,
        )
    return None if context is None else faust.SSLCredentials(context)
