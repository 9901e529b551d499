"""The experiment loop's rules: what a run measured, and whether it is kept."""
