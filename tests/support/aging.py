"""A synthetic fleet that works day after day, and the room that its store takes."""

from probanda.models.events import Usage
from probanda.models.simulation import Fleet, events
from probanda.models.text.times import DAY
from support.probing import START


def day_of(number, agents=1, sessions=1, calls=20):
    start = START + number * DAY
    for each in events(Fleet(agents=agents, sessions=sessions, calls=calls, seed=number, start=start)):
        if each.type == "message" and each.role == "assistant":
            place = each.model_dump(include={"agent", "session", "at", "depth", "labels"})
            yield Usage(id=f"{each.id}-u", request=each.id, input=900, output=number, **place)
        yield each


def evening_of(number):
    return START + number * DAY + DAY // 2


def bytes_by_table(store):
    """With their indexes. Postgres is vacuumed first, as it would have been within a real day."""
    if not store.fleet:
        query = "SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_master USING (name) GROUP BY 1"
        return dict(store.sql(query))
    with store.analyst() as connection:
        own = "FROM pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace"
        names = connection.exec_driver_sql(f"SELECT relname {own}").scalars().all()
        connection.exec_driver_sql(f"VACUUM {', '.join(names)}")
        return dict(connection.exec_driver_sql(f"SELECT relname, pg_total_relation_size(oid) {own}").all())
