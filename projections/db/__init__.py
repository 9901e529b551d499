"""The database under the projections: connections, bulk writes, checkpoints and generations."""
