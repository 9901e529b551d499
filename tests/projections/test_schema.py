import shutil

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from probanda.projections.db import schema
from probanda.projections.registry import METADATA
from support.probing import call

RETYPING = """
from alembic import op
from sqlalchemy import Integer, Numeric

revision, down_revision = "9000", "{newest}"

def upgrade():
    with op.batch_alter_table("ask_rows") as table:
        table.alter_column("at", type_=Integer().with_variant(Numeric(), "postgresql"))
"""


def test_the_migrations_make_the_declared_tables_and_a_newer_store_is_left_alone(store):
    with store.open() as app, app.reading() as snapshot:
        assert compare_metadata(MigrationContext.configure(snapshot.connection), METADATA) == []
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
