"""Where a live agent's events go, and its notices come from."""
