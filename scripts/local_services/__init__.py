"""Real Kafka and Postgres on loopback, without Docker. Needs only the standard library."""
