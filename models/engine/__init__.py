"""The pure step: admit events, place them in sessions, and run the probes over them."""
