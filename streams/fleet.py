"""Fleet mode: the log in Kafka, and the projections in Postgres."""

from ..projections.db.postgres import PostgresDatabase
from .builder import Backend
from .log.kafka import KafkaLog, OrderedKafkaLog
from .log.kafka_client import KafkaClient
from .log.kafka_settings import KafkaSettings
from .log.notice_topic import NoticeTopic


def open_fleet(kafka: KafkaSettings, database_url: str) -> Backend:
    database, client = PostgresDatabase(database_url, kafka.namespace), KafkaClient(kafka)
    notices = NoticeTopic(kafka) if kafka.publish_notices else None

    def close() -> None:
        if notices:
            notices.close()
        client.close()
        database.close()

    events = KafkaLog(client, kafka.topic("events"), kafka.partitions)
    decisions = OrderedKafkaLog(client, kafka.topic("decisions"))
    return Backend(database, events, decisions, close, has_workers=True, notices=notices)
