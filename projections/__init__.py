"""What the log adds up to, in SQL: tables, migrations, the commit and queries."""
