"""What a process loads before it works. Every command and every test pays for that."""

import subprocess
import sys

SLOW = {"alembic", "chardet", "fastapi", "httpx", "jinja2", "markdown_it", "mcp", "pyarrow", "yaml"}
SLOW |= {"probanda.models.claims.grammar", "probanda.models.audit.grammar", "probanda.sources.formats"}


def modules(errors):
    return {line.rpartition("|")[2].strip() for line in errors.splitlines()}


def loaded_by(store, *arguments):
    process = store.spawn(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
    errors = process.communicate()[1]
    assert process.returncode == 0, errors
    return modules(errors)


def test_the_version_needs_no_store(embedded):
    loaded = loaded_by(embedded, "--version")
    assert "typer" in loaded
    assert not loaded & {*SLOW, "sqlalchemy", "pydantic"}


def test_a_first_listing_loads_only_its_own_command_and_no_migrations(embedded):
    loaded = loaded_by(embedded, "--json", "list")
    assert "sqlalchemy" in loaded
    assert not loaded & {*SLOW, "faust", "aiokafka", "psycopg", "sqlalchemy.dialects.postgresql.base"}
    assert "probanda.app.services.trials.lifecycle" not in loaded


def test_a_worker_loads_no_reader_and_no_other_front():
    imports = "import probanda.app.cli.commands.worker, probanda.streams.worker, probanda.streams.fleet"
    ran = subprocess.run([sys.executable, "-X", "importtime", "-c", imports], capture_output=True, text=True)
    loaded = modules(ran.stderr)
    assert (ran.returncode, "faust" in loaded) == (0, True)
    assert not loaded & SLOW - {"yaml"}  # Faust loads that one.
