"""Fleet mode: the log in Kafka, and the projections in Postgres."""

from ..projections.db.postgres import PostgresDatabase
from .builder import Backend
from .log.kafka import KafkaLog, OrderedKafkaLog
from .log.kafka_client import KafkaClient
from .log.kafka_settings import KafkaSettings


def open_fleet(kafka: KafkaSettings, database_url: str) -> Backend:
    database, client = PostgresDatabase(database_url, kafka.namespace), KafkaClient(kafka)

    def close() -> None:
        client.close()
        database.close()

    events = KafkaLog(client, kafka.topic("events"), kafka.partitions)
    decisions = OrderedKafkaLog(client, kafka.topic("decisions"))
    return Backend(database, events, decisions, close, has_workers=True)
