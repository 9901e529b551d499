import shutil

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect

from probanda.projections.db import schema
from probanda.projections.db.database import is_sqlite
from probanda.projections.registry import INNER_VIEWS, METADATA, VIEWS
from support.probing import call

RETYPING = """
from alembic import op
from sqlalchemy import Integer, Numeric

revision, down_revision = "9000", "{newest}"

def upgrade():
    with op.batch_alter_table("ask_rows") as table:
        table.alter_column("at", type_=Integer().with_variant(Numeric(), "postgresql"))
"""


def _layout(connection):
    found = inspect(connection)
    return {
        table: (
            {
                column["name"]: (repr(column["type"]), column["nullable"])
                for column in found.get_columns(table)
            },
            found.get_pk_constraint(table),
            {
                index["name"]: index
                | {"dialect_options": [*map(str, index.get("dialect_options", {}).values())]}
                for index in found.get_indexes(table)
            },
        )
        for table in found.get_table_names()
    }


def test_the_migrations_make_the_declared_tables_and_a_newer_store_is_left_alone(store):
    with store.open() as app, app.pipeline.database.write() as connection:
        declared, rehearsal = _layout(connection), connection.begin_nested()
        for view in (*VIEWS, *INNER_VIEWS):
            connection.exec_driver_sql(
                f"DROP VIEW IF EXISTS {view}" + " CASCADE" * (not is_sqlite(connection))
            )
        for table in declared:
            connection.exec_driver_sql(f"DROP TABLE {table}")
        schema.upgrade(connection, schema.known_versions()[-1])
        assert _layout(connection) == declared
        assert compare_metadata(MigrationContext.configure(connection), METADATA) == []
        rehearsal.rollback()
    store.sql("UPDATE alembic_version SET version_num = '9999'")
    assert "upgrade Probanda" in store.error("list")


@pytest.mark.parametrize("mode", ["embedded", pytest.param("fleet", marks=pytest.mark.fleet)])
def test_a_migration_may_alter_a_table_under_a_view_and_an_analysts_view_survives(
    mode, request, tmp_path, monkeypatch
):
    store = request.getfixturevalue(mode)
    store.ingest([call("AskUserQuestion", 0)])
    store.sql("CREATE VIEW own_asks AS SELECT agent, evidence_calls FROM asks")
    before, newest = store.sql("SELECT * FROM own_asks"), schema.known_versions()[-1]
    shutil.copytree(schema.MIGRATIONS, folder := tmp_path / "migrations")
    (folder / "versions/v_9000_retype.py").write_text(RETYPING.format(newest=newest))
    monkeypatch.setattr(schema, "MIGRATIONS", folder)

    assert store.sql("SELECT version_num FROM alembic_version") == [("9000",)]
    assert store.sql("SELECT * FROM own_asks") == before != []
