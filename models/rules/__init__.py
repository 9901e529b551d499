"""Rules in an agent's instruction files."""
