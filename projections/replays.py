"""The summaries of the last replays. They do not follow from the log: a replay hands them on to the next.

They quote evidence, so they belong to a generation, and a rebuild that does not hand them on erases them.
"""

import orjson
from sqlalchemy import Connection, select

from ..models.text.json_object import Json
from .db import bulk
from .db.columns import numbers, texts
from .db.views import View
from .tables import projection

MOST_KEPT = 20

replay_rows = projection("replay_rows", "age", *numbers("age"), *texts("body"))

VIEWS: dict[str, View] = {}


def kept(connection: Connection, generation: int) -> list[Json]:
    """The newest first."""
    query = select(replay_rows.c.body).where(replay_rows.c.generation == generation)
    return [orjson.loads(body) for body in connection.scalars(query.order_by(replay_rows.c.age))]


def keep(connection: Connection, generation: int, summaries: list[Json]) -> None:
    rows = [(generation, age, orjson.dumps(each).decode()) for age, each in enumerate(summaries[:MOST_KEPT])]
    bulk.insert(connection, replay_rows, rows)
