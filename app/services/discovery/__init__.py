"""Finding recurring trouble, and making hypotheses of it."""
