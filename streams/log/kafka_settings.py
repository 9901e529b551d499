"""How to reach Kafka, and what the topics are called."""

import ssl
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ...models.errors import BadInput

if TYPE_CHECKING:  # Embedded mode does not pay for importing aiokafka.
    from .kafka_oauth import OAuthTokens


@dataclass(frozen=True)
class KafkaSettings:
    brokers: tuple[str, ...]
    namespace: str = "probanda"
    partitions: int = 32
    """Used only when the topic is created."""
    replication: int | None = None  # None: up to three, as the cluster allows.
    create_topics: bool = True
    publish_notices: bool = True
    session_timeout_ms: int = 6000
    """The least that a broker allows by default."""
    security_protocol: str = "PLAINTEXT"
    sasl_mechanism: str = "PLAIN"
    sasl_username: str | None = None
    sasl_password: str | None = field(default=None, repr=False)
    oauth: "OAuthTokens | None" = None
    ssl_cafile: str | None = None
    ssl_certfile: str | None = None
    ssl_keyfile: str | None = None
    ssl_password: str | None = field(default=None, repr=False)

    @property
    def name(self) -> str:
        return f"Kafka at {','.join(self.brokers)}"

    def topic(self, name: str) -> str:
        return f"{self.namespace}.{name}"

    def ssl_context(self) -> ssl.SSLContext | None:
        if not self.security_protocol.endswith("SSL"):
            return None
        reading = self.ssl_cafile
        try:
            context = ssl.create_default_context(cafile=self.ssl_cafile)
            if reading := self.ssl_certfile:
                context.load_cert_chain(self.ssl_certfile, self.ssl_keyfile, self.ssl_password or "")
        except OSError as error:
            raise BadInput(f"cannot load the Kafka TLS file {reading}: {error.strerror or error}") from None
        return context

    def client_options(self) -> dict[str, Any]:
        return {
            "bootstrap_servers": list(self.brokers),
            "client_id": "probanda",
            "request_timeout_ms": 15_000,
            "security_protocol": self.security_protocol,
            "ssl_context": self.ssl_context(),
            "sasl_mechanism": self.sasl_mechanism,
            "sasl_plain_username": self.sasl_username,
            "sasl_plain_password": self.sasl_password,
            "sasl_oauth_token_provider": self.oauth,
        }
