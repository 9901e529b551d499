"""What keeps a Faust worker running: its threads, health, housekeeping and patches to Faust."""
