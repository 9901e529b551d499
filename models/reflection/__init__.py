"""The daily reflection: when it is due, and what it says."""
