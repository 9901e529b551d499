"""Claims in an agent's own words, and the commands that can back them."""
