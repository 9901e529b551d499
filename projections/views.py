"""The SQL views that analysts read. They follow the live generation, so they work through a replay.

Columns may be added at the end, with a migration that makes stores pick them up. None may change.
"""

import re

from sqlalchemy import Connection

from .db import analysts_role
from .db.database import is_sqlite

VERSION = 1
"""Rises when a release adds a view or a column."""

_LIVE = "(SELECT generation FROM generations WHERE live = 1)"
_SUPPORTS = "r.polarity = 'violation-supports'"

# TIME(x) and FIELD(a.b) stand for each database's way to make a timestamp and to read the event's JSON.
VIEWS = {
    "hypotheses": f"""
        SELECT h.id, r.statement, r.prediction, r.agent, r.labels,
            CASE WHEN h.stage <> 'active' THEN h.stage
                WHEN r.decide = 'count' AND coalesce(t.violated + t.survived, 0) >= r.threshold THEN 'finding'
                WHEN n.id IS NOT NULL THEN 'finding'
                ELSE 'active' END AS status,
            r.kind, r.parameters, r.polarity, r.threshold, r.decide, r.bound,
            coalesce(CASE WHEN {_SUPPORTS} THEN t.violated ELSE t.survived END, 0) AS support,
            coalesce(CASE WHEN {_SUPPORTS} THEN t.survived ELSE t.violated END, 0) AS refute,
            r.number AS revision, h.source, TIME(r.since) AS since, TIME(r.until) AS until
        FROM hypothesis_rows h
        JOIN revision_rows r ON r.generation = h.generation AND r.revision = h.revision
        LEFT JOIN notice_rows n ON n.generation = h.generation AND n.id = 'finding:' || h.revision
        LEFT JOIN (
            SELECT revision, CAST(sum(violated) AS bigint) AS violated,
                CAST(sum(survived) AS bigint) AS survived
            FROM tallies WHERE generation = {_LIVE} GROUP BY revision
        ) t ON t.revision = h.revision
        WHERE h.generation = {_LIVE}""",
    "evidence": f"""
        SELECT r.hypothesis, r.number AS revision, e.agent, e.session, e.event, TIME(e.at) AS at, e.verdict,
            CASE WHEN (e.verdict = 'violated') = ({_SUPPORTS}) THEN 1 ELSE 0 END AS supports,
            e.hindsight, e.detail
        FROM evidence_rows e
        JOIN revision_rows r ON r.generation = e.generation AND r.revision = e.revision
        WHERE e.generation = {_LIVE} AND e.verdict <> 'skipped'""",
    "session_rates": f"""
        SELECT r.hypothesis, r.number AS revision, s.agent, s.session, s.stretch,
            TIME(s.started_at) AS started_at, TIME(s.ended_at) AS ended_at, s.trials, s.hits
        FROM sample_rows s
        JOIN revision_rows r ON r.generation = s.generation AND r.revision = s.revision
        WHERE s.generation = {_LIVE}""",
    "asks": f"""
        SELECT agent, session, event, TIME(at) AS at, evidence_calls, calls_since_last, since_user_message,
            tools, line
        FROM ask_rows WHERE generation = {_LIVE}""",
    "reflections": f"""
        SELECT r.agent, r.day, TIME(r.at) AS at, r.outcome, r.reason, r.notice,
            TIME(n.delivered_at) AS delivered_at, n.text
        FROM reflection_record_rows r
        LEFT JOIN notice_rows n ON n.generation = r.generation AND n.id = r.notice
        WHERE r.generation = {_LIVE}""",
    "experiments": f"""
        SELECT agent, study, name, metric, unit, direction, number AS run, event, TIME(at) AS at, idea,
            command, status, kept, value,
            CASE WHEN direction = 'lower' THEN min(CASE WHEN kept = 1 THEN value END) OVER so_far
                ELSE max(CASE WHEN kept = 1 THEN value END) OVER so_far END AS best,
            noise, repeats, source, supplied, mismatch, metrics
        FROM experiment_rows WHERE generation = {_LIVE} AND step = 'log'
        WINDOW so_far AS (PARTITION BY study ORDER BY number, at, event)""",
    "experiment_steps": f"""
        SELECT agent, study, name, event, TIME(at) AS at, step, number AS run, command, status, value,
            ref, error
        FROM experiment_rows WHERE generation = {_LIVE}""",
    "tool_calls": f"""
        SELECT agent, session, id AS event, TIME(at) AS at, depth, tool, role, ok,
            coalesce(FIELD(args.file_path), FIELD(args.path)) AS path, FIELD(args.command) AS command,
            FIELD(error) AS error, CAST(FIELD(duration_ms) AS double precision) AS duration_ms,
            FIELD(labels.harness) AS harness, FIELD(labels.model) AS model, FIELD(labels.project) AS project,
            FIELD(labels.team) AS team
        FROM event_rows WHERE generation = {_LIVE} AND type = 'tool_call'""",
    "daily_tools": f"""
        SELECT TIME(day) AS day, agent, tool, calls, failures, unknown
        FROM tool_days WHERE generation = {_LIVE}""",
    "rules": f"""
        SELECT u.hypothesis, u.number, r.agent, u.text,
            CASE WHEN u.withdrawn_at IS NOT NULL THEN 'withdrawn'
                WHEN u.written_at IS NOT NULL THEN 'written' ELSE 'not written' END AS state,
            TIME(u.adopted_at) AS adopted_at, TIME(u.written_at) AS written_at,
            TIME(u.withdrawn_at) AS withdrawn_at
        FROM rule_rows u
        JOIN hypothesis_rows h ON h.generation = u.generation AND h.id = u.hypothesis
        JOIN revision_rows r ON r.generation = h.generation AND r.revision = h.revision
        WHERE u.generation = {_LIVE}""",
    "revisions": f"""
        SELECT hypothesis, number AS revision, statement, prediction, agent, labels, kind, parameters,
            polarity, threshold, decide, bound, TIME(created_at) AS created_at, TIME(since) AS since,
            TIME(until) AS until
        FROM revision_rows WHERE generation = {_LIVE}""",
    "sessions": f"""
        SELECT agent, session, TIME(first_at) AS started_at, TIME(last_at) AS last_event_at, events, depth,
            ended
        FROM session_rows WHERE generation = {_LIVE}""",
    "session_labels": f"""
        SELECT agent, session, stretch, labels
        FROM stretch_rows WHERE generation = {_LIVE} AND labels IS NOT NULL""",
    "view_version": f"SELECT CAST({VERSION} AS bigint) AS version",
}


def create_views(connection: Connection) -> None:
    sqlite = is_sqlite(connection)
    for name, query in VIEWS.items():
        if sqlite:
            connection.exec_driver_sql(f"DROP VIEW IF EXISTS {name}")
            connection.exec_driver_sql(f"CREATE VIEW {name} AS {_for_sqlite(query)}")
        else:
            # Replacing keeps the grants, and analysts' own views on top.
            connection.exec_driver_sql(f"CREATE OR REPLACE VIEW {name} AS {_for_postgres(query)}")
    if not sqlite:
        analysts_role.grant_if_present(connection, VIEWS)


def _for_sqlite(query: str) -> str:
    query = re.sub(r"TIME\(([\w.]+)\)", r"strftime('%Y-%m-%dT%H:%M:%fZ', \1 / 1000.0, 'unixepoch')", query)
    return re.sub(r"FIELD\(([\w.]+)\)", r"json_extract(body, '$.\1')", query)


def _for_postgres(query: str) -> str:
    query = re.sub(r"TIME\(([\w.]+)\)", r"to_timestamp(\1 / 1000.0)", query)
    return re.sub(
        r"FIELD\(([\w.]+)\)", lambda path: f"(body::json #>> '{{{path[1].replace('.', ',')}}}')", query
    )
