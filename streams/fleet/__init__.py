"""Fleet mode: Kafka as the log and Faust as the runner."""
