"""Creates the topics that are missing, and says what puts an existing one at risk."""

# pyright: reportMissingTypeStubs=false

import time
from collections.abc import Collection, Mapping

from aiokafka import errors

from ...models.errors import ProbandaError, Unavailable
from .kafka_client import MAX_MESSAGE_BYTES, KafkaClient, Refusal

KEPT_FOR_EVER = {
    "cleanup.policy": "delete",
    "retention.ms": "-1",
    "retention.bytes": "-1",
    # "In the future" is judged against the broker's clock, not the publisher's.
    "message.timestamp.type": "LogAppendTime",
}
_REPLICAS = 3
_BAD_SETTING = (errors.InvalidConfigurationError.errno, errors.PolicyViolationError.errno)
_POLLS_UNTIL_LISTED = 300


def create_missing(client: KafkaClient, wanted: Mapping[str, int], config: Mapping[str, str]) -> None:
    """`wanted` gives each topic's partitions. Topics that exist need no permission to create."""
    existing = client.topic_names()
    missing = {name: count for name, count in wanted.items() if name not in existing}
    if not missing:
        return
    if not client.settings.create_topics:
        raise _not_created(client, missing, config, "PROBANDA_KAFKA_CREATE_TOPICS is false")
    if refusal := _create(client, missing, config):
        raise _not_created(client, missing, config, refusal.reason)
    for _ in range(_POLLS_UNTIL_LISTED):
        if missing.keys() <= client.topic_names():
            return
        time.sleep(0.05)
    raise Unavailable(
        f"{client.settings.name} does not list {', '.join(missing)}; may this user describe it?"
    )


def delete(client: KafkaClient, topics: Collection[str], *, wait: bool = True) -> None:
    """With `wait`, it returns once none of them is listed."""
    if not (existing := client.topic_names().intersection(topics)):
        return
    if refusal := client.delete_topics(sorted(existing)):
        raise ProbandaError(f"{client.settings.name} refuses to delete {refusal.reason}")
    for _ in range(_POLLS_UNTIL_LISTED):
        if not wait or existing.isdisjoint(client.topic_names()):
            return
        time.sleep(0.05)
    raise Unavailable(
        f"{client.settings.name} still lists {', '.join(existing)}; does a client create it again?"
    )


def _create(client: KafkaClient, topics: Mapping[str, int], config: Mapping[str, str]) -> Refusal | None:
    """Asks for three replicas first, as a broker that is down still counts but is not listed."""
    chosen, refusal = client.settings.replication, None
    for replicas in [chosen] if chosen else range(_REPLICAS, 0, -1):
        full = {
            **config,
            "max.message.bytes": str(MAX_MESSAGE_BYTES),
            "min.insync.replicas": str(max(1, replicas - 1)),
        }
        refusal = client.create_topics(topics, replicas, full)
        if refusal and refusal.code in _BAD_SETTING:
            refusal = _create_with_what_is_allowed(client, topics, replicas, full)
        if not refusal or refusal.code != errors.InvalidReplicationFactorError.errno:
            break
    return refusal


def _create_with_what_is_allowed(
    client: KafkaClient, topics: Mapping[str, int], replicas: int, config: Mapping[str, str]
) -> Refusal | None:
    """Managed services fix some settings. Only a log that would expire is left for a person to accept."""
    allowed = {"retention.ms": "-1"} if config.get("retention.ms") == "-1" else {}
    for name, value in config.items():
        if not client.create_topics(topics, replicas, {**allowed, name: value}, validate_only=True):
            allowed[name] = value
    return client.create_topics(topics, replicas, allowed)


def _not_created(
    client: KafkaClient, topics: Mapping[str, int], config: Mapping[str, str], reason: str
) -> ProbandaError:
    settings = ", ".join(f"{name}={value}" for name, value in config.items())
    return ProbandaError(
        f"{client.settings.name} shows this user no topic {', '.join(topics)}, and Probanda cannot create "
        f"it: {reason.rstrip('.')}. Have it created with {max(topics.values())} partition(s) and {settings}, "
        "and allow this user to describe, read and write it"
    )


def risks(client: KafkaClient, topic: str) -> list[str]:
    """Ways in which a topic that holds a log could lose records."""
    found = client.topic_settings(topic, [*KEPT_FOR_EVER, "min.insync.replicas"])
    return [*_risky_settings(topic, found), *_risky_replicas(client, topic, found or {})]


def _risky_settings(topic: str, found: Mapping[str, str] | None) -> list[str]:
    if found is None:
        return [
            f"Cannot tell whether the topic {topic} expires, as this user may not read its settings. "
            "Grant DescribeConfigs on it, and make sure of retention.ms=-1 and retention.bytes=-1."
        ]
    wrong = [f"{name}={wanted}" for name, wanted in KEPT_FOR_EVER.items() if found.get(name) != wanted]
    advice = f"Set {', '.join(wrong)} on the topic {topic}, or a replay may not give the same results."
    return [advice] if wrong else []


def _risky_replicas(client: KafkaClient, topic: str, found: Mapping[str, str]) -> list[str]:
    partitions = client.replicas(topic)
    copies = min((each.assigned for each in partitions), default=0)
    wanted = client.settings.replication or min(_REPLICAS, client.broker_count())
    warnings: list[str] = []
    if copies < wanted:
        warnings.append(
            f"The topic {topic} has {copies} replica(s), and should have {wanted}. "
            "Add them with kafka-reassign-partitions.sh."
        )
    if behind := sum(each.in_sync < each.assigned for each in partitions):
        warnings.append(
            f"The topic {topic} is under-replicated on {behind} of {len(partitions)} partition(s): "
            "a broker is down or behind."
        )
    if copies >= _REPLICAS and found.get("min.insync.replicas") == "1":
        warnings.append(
            f"Set min.insync.replicas=2 on the topic {topic}, or one broker can lose its records."
        )
    return warnings
