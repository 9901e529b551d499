"""What leaves the database past the horizon, and what is kept in its place."""
