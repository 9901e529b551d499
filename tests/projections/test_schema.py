from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from probanda.projections import tables


def test_the_migrations_make_the_declared_tables_and_a_newer_store_is_left_alone(store):
    with store.open() as app, app.reading() as snapshot:
        assert compare_metadata(MigrationContext.configure(snapshot.connection), tables.metadata) == []
    store.sql("UPDATE alembic_version SET version_num = '9999'")
    assert "upgrade Probanda" in store.error("list")
