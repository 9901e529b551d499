import pytest

from probanda.projections.queries import history
from support.probing import START, call


@pytest.mark.parametrize("newest", [0, 3, 2000])
def test_a_time_is_found_alike_among_the_newest_events_and_by_search(embedded, monkeypatch, newest):
    monkeypatch.setattr(history, "_NEWEST", newest)
    seconds = [1, 2, 2, 5, 3, 7, 8, 9]  # One is late, in a session of its own.
    embedded.ingest(call("read", second, session=f"s{second}") for second in seconds)
    [(part,)] = embedded.sql("SELECT DISTINCT part FROM event_rows")
    with embedded.open() as app, app.reading() as snapshot:
        found = [history.first_position_since(*snapshot, part, START + 1000 * n, 8) for n in range(11)]
    assert found == [0, 0, 1, 3, 3, 3, 5, 5, 6, 7, 8]
