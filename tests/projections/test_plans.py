"""Postgres's statistics know nothing of a new generation, which must not make reading it quadratic."""

import pytest
from sqlalchemy import text

from probanda.projections.db import generations
from probanda.projections.queries import history

pytestmark = pytest.mark.fleet


@pytest.fixture
def analysed(fleet):
    fleet("list")
    with fleet.analyst() as connection:
        connection.exec_driver_sql("ALTER TABLE stored_events SET (autovacuum_enabled = off)")
        fleet.start_worker()
        fleet("simulate", "--agents", "8", "--sessions", "5")
        fleet.stop_workers()
        connection.exec_driver_sql("ANALYZE stored_events")
    return fleet


def test_a_page_of_an_unknown_generation_is_read_from_the_index_of_offsets(analysed):
    with analysed.open() as app, app.pipeline.database.write() as connection:
        part = connection.scalar(text("SELECT min(part) FROM stored_events"))
        for table in ("stored_events", "event_contexts"):
            connection.exec_driver_sql(f"UPDATE {table} SET generation = -7")
        scans = text("SELECT pg_stat_get_xact_numscans('stored_events_pkey'::regclass)")
        before = connection.scalar(scans)

        assert len(history.page(connection, -7, part, 0, 20, None)) == 20
        assert history.first_position_since(connection, -7, part, 0, 20) == 0
        assert connection.scalar(scans) == before + 2


def test_a_replay_tells_the_planner_of_its_generation(analysed):
    analysed("replay")

    with analysed.analyst() as connection:
        known = connection.exec_driver_sql(
            "SELECT most_common_vals::text::bigint[] FROM pg_stats "
            "WHERE (schemaname, tablename, attname) = (current_schema(), 'stored_events', 'generation')"
        ).scalar()
        assert generations.live(connection).number in known
