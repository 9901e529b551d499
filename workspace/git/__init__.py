"""What the experiment loop does to a git repository."""
