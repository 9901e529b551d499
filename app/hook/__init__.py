"""`probanda hook`: a few milliseconds inside the harness, and a background process for the rest."""
