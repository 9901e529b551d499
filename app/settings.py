"""Where the store is, from the environment."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_data_path

from ..models.errors import BadInput
from ..streams.log.kafka_settings import KafkaSettings

if TYPE_CHECKING:
    from ..streams.log.kafka_oauth import OAuthTokens

_PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
_MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER")
_CREDENTIALS = {"KAFKA_SASL_USERNAME", "KAFKA_SASL_PASSWORD"}
_PASSED_THROUGH = (
    "sasl_username",
    "sasl_password",
    "ssl_cafile",
    "ssl_certfile",
    "ssl_keyfile",
    "ssl_password",
)


@dataclass(frozen=True)
class Settings:
    home: Path
    config_file: Path | None = None
    """None: `config.toml` in the home folder, if it is there."""
    agent: str | None = None
    kafka: KafkaSettings | None = None
    """Set in fleet mode, with `database_url`."""
    database_url: str | None = field(default=None, repr=False)

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> "Settings":
        values = {
            name.removeprefix("PROBANDA_"): value.strip()
            for name, value in environment.items()
            if name.startswith("PROBANDA_") and value.strip()
        }
        if ("BROKER" in values) != ("DATABASE" in values):
            missing = "DATABASE" if "BROKER" in values else "BROKER"
            raise BadInput(
                f"fleet mode needs PROBANDA_BROKER and PROBANDA_DATABASE, and PROBANDA_{missing} is not set"
            )
        return cls(
            home=Path(values["HOME"]).expanduser() if "HOME" in values else user_data_path("probanda"),
            config_file=Path(values["CONFIG"]).expanduser() if "CONFIG" in values else None,
            agent=values.get("AGENT"),
            kafka=_kafka(values) if "BROKER" in values else None,
            database_url=values.get("DATABASE"),
        )


def _kafka(values: Mapping[str, str]) -> KafkaSettings:
    brokers = tuple(each.strip().removeprefix("kafka://") for each in values["BROKER"].split(","))
    if not all(re.fullmatch(r"(?:[\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}", broker) for broker in brokers):
        raise BadInput("PROBANDA_BROKER: expected host:port, or several with commas between")
    namespace = values.get("NAMESPACE", "probanda")
    if not re.fullmatch(r"(?!pg_)[A-Za-z0-9_][A-Za-z0-9_.-]{0,62}", namespace):
        raise BadInput(
            "PROBANDA_NAMESPACE: expected up to 63 letters, digits, `_`, `-` and `.`, not starting with pg_"
        )
    protocol = _choice(values, "KAFKA_SECURITY_PROTOCOL", _PROTOCOLS)
    mechanism = _choice(values, "KAFKA_SASL_MECHANISM", _MECHANISMS)
    oauth = _oauth(values) if protocol.startswith("SASL") and mechanism == "OAUTHBEARER" else None
    if protocol.startswith("SASL") and not oauth and not values.keys() >= _CREDENTIALS:
        raise BadInput(f"{protocol} needs PROBANDA_KAFKA_SASL_USERNAME and PROBANDA_KAFKA_SASL_PASSWORD")
    return KafkaSettings(
        brokers=brokers,
        namespace=namespace,
        partitions=_number(values, "PARTITIONS", 1, 10_000) or KafkaSettings.partitions,
        replication=_number(values, "REPLICATION", 1, 100),
        create_topics=_choice(values, "KAFKA_CREATE_TOPICS", ("TRUE", "FALSE")) == "TRUE",
        publish_notices=_choice(values, "KAFKA_PUBLISH_NOTICES", ("TRUE", "FALSE")) == "TRUE",
        session_timeout_ms=_number(values, "KAFKA_SESSION_TIMEOUT_MS", 1000, 300_000)
        or KafkaSettings.session_timeout_ms,
        security_protocol=protocol,
        sasl_mechanism=mechanism,
        oauth=oauth,
        **{name: values.get(f"KAFKA_{name.upper()}") for name in _PASSED_THROUGH},
    )


def _oauth(values: Mapping[str, str]) -> "OAuthTokens":
    from ..streams.log.kafka_oauth import OAuthTokens  # Embedded mode does not pay for importing aiokafka.

    file, url = values.get("KAFKA_OAUTH_TOKEN_FILE"), values.get("KAFKA_OAUTH_TOKEN_URL")
    if bool(file) == bool(url) or (url and not values.keys() >= _CREDENTIALS):
        raise BadInput(
            "OAUTHBEARER needs either PROBANDA_KAFKA_OAUTH_TOKEN_FILE, or PROBANDA_KAFKA_OAUTH_TOKEN_URL "
            "with the client's id and secret in PROBANDA_KAFKA_SASL_USERNAME and PROBANDA_KAFKA_SASL_PASSWORD"
        )
    if url and not re.match(r"https://|http://(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?(?:/|$)", url):
        raise BadInput("PROBANDA_KAFKA_OAUTH_TOKEN_URL: expected https://, as the secret is sent there")
    pairs = [each.strip() for each in values.get("KAFKA_OAUTH_EXTENSIONS", "").split(",") if each.strip()]
    if not all(re.fullmatch(r"[A-Za-z]+=[ -~]+", pair) for pair in pairs):
        raise BadInput("PROBANDA_KAFKA_OAUTH_EXTENSIONS: expected name=value, or several with commas between")
    client = values.get("KAFKA_SASL_USERNAME", ""), values.get("KAFKA_SASL_PASSWORD", "")
    extensions = dict(pair.split("=", 1) for pair in pairs)
    return OAuthTokens(file, url, client, values.get("KAFKA_OAUTH_SCOPE"), extensions)


def _choice(values: Mapping[str, str], name: str, choices: tuple[str, ...]) -> str:
    if (value := values.get(name, choices[0]).upper()) not in choices:
        raise BadInput(f"PROBANDA_{name}: expected one of {', '.join(choices)}")
    return value


def _number(values: Mapping[str, str], name: str, least: int, most: int) -> int | None:
    if name not in values:
        return None
    if not (re.fullmatch(r"[0-9]{1,9}", values[name]) and least <= int(values[name]) <= most):
        raise BadInput(f"PROBANDA_{name}: expected a whole number from {least} to {most:,}")
    return int(values[name])
