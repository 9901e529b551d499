"""Text, JSON and time as people write and read them."""
