"""Operating a store: status, replay, backup, export and access."""
