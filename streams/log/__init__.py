"""The append-only log: on Kafka, on SQLite, and as an export."""
