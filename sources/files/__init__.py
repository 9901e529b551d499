"""Finding files and reading their records, whatever their format."""
