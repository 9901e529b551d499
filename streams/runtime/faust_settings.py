"""How the Faust app is configured."""

# pyright: basic

from typing import Any

import faust
from faust.auth import OAuthCredentials
from mode import CrashingSupervisor

from ..log.kafka_settings import KafkaSettings

_RECORDS_OF_A_FETCH = 5000


def faust_settings(kafka: KafkaSettings) -> dict[str, Any]:
    session = kafka.session_timeout_ms / 1000
    return {
        "broker": [f"kafka://{broker}" for broker in kafka.brokers],
        "broker_credentials": _credentials(kafka),
        "broker_client_id": "probanda-worker",
        # A dead worker's partitions move after this long, and the others hear of it with a heartbeat.
        "broker_session_timeout": session,
        "broker_heartbeat_interval": min(0.4, session / 8),
        "broker_rebalance_timeout": max(10, session),
        "broker_request_timeout": max(20, session),
        "broker_max_poll_records": _RECORDS_OF_A_FETCH,
        # A group that forms while a broker starts may see no topic, and gets nothing until the next look.
        "consumer_metadata_max_age_ms": 5000,
        "stream_buffer_maxsize": 1,  # It counts fetches.
        "stream_wait_empty": False,  # A batch cut off by a rebalance is fenced, or read again.
        "stream_recovery_delay": 0,
        "recovery_consistency_check": False,  # A changelog may be deleted, and start again from 0.
        "table_standby_replicas": 0,
        "store": "memory://",
        "producer_acks": 1,
        "producer_request_timeout": 5,
        "topic_allow_declare": False,
        "topic_disable_leader": True,
        "agent_supervisor": CrashingSupervisor,
        "web_enabled": False,
    }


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
