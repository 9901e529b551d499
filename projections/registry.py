"""Every projection. A new one is a module with its tables, a migration, and a line here."""

from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import Connection

from . import (
    ask_readouts,
    collisions,
    decisions,
    events,
    evidence,
    experiment_log,
    failures,
    horizon,
    rates,
    record_views,
    replays,
    session_totals,
    sessions,
    states,
    stored_events,
    tool_rates,
    trials,
    usage,
    wrong_clocks,
)
from .changes import Changes
from .db.views import LIVE, View
from .expiry import ids, pages
from .tables import metadata

RULES_VERSION = 2
"""Rises with each release that makes other rows of the same log: a corrected rule, or a new projection."""
VIEW_VERSION = 2
"""Rises when a release adds a view or a column."""


class Projection(NamedTuple):
    views: dict[str, View]
    write: Callable[[Connection, int, Changes], None] | None = None
    """Stores one step's rows. What follows from the decisions is written by `decisions.fold` instead."""


PROJECTIONS = (
    Projection(decisions.VIEWS),
    Projection({}, session_totals.write),  # Before the writers of evidence and usage.
    Projection(evidence.VIEWS, evidence.write),
    Projection(rates.VIEWS, rates.write),
    Projection(sessions.VIEWS, sessions.write),
    Projection({}, stored_events.write),
    Projection(events.VIEWS, events.write),
    Projection(failures.VIEWS, failures.write),
    Projection(collisions.VIEWS, collisions.write),
    Projection(record_views.VIEWS),
    Projection(ask_readouts.VIEWS, ask_readouts.write),
    Projection(experiment_log.VIEWS, experiment_log.write),
    Projection(usage.VIEWS, usage.write),
    Projection(trials.VIEWS, trials.write),
    Projection({}, tool_rates.write),
    Projection({}, wrong_clocks.write),
    Projection(replays.VIEWS),
    Projection(horizon.VIEWS),
)

WRITERS = [each.write for each in PROJECTIONS if each.write]
VIEWS = {
    **{name: view for each in PROJECTIONS for name, view in each.views.items()},
    "view_version": View(
        f"""
        SELECT CAST({VIEW_VERSION} AS bigint) AS version,
            CASE WHEN EXISTS (SELECT 1 FROM generations WHERE live = 1 AND rules < {RULES_VERSION})
                THEN 1 ELSE 0 END AS replay_due,
            CASE WHEN EXISTS (SELECT 1 FROM checkpoints WHERE generation = {LIVE} AND position < goal)
                THEN 1 ELSE 0 END AS rebuilding""",
        columns="version:int replay_due:int rebuilding:int",
        order="version",
    ),
}
INNER_VIEWS = {"event_rows": stored_events.EVENT_ROWS}
"""For Probanda's own queries. They may change, and analysts are not granted them."""
BOOKKEEPING = states.state_rows, horizon.horizon_rows, ids.expired_ids, pages.expired_pages
"""Tables of a generation that hold no result."""
METADATA = metadata
"""Complete, now that each projection has declared its tables."""
GENERATION_TABLES = [table for table in metadata.tables.values() if table.info.get("projection")]
