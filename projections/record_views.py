"""Views of what other projections store: claims, notices and reviews."""

from .db.views import LIVE, View
from .stored_events import WITH_FIELDS

VIEWS = {
    "claims": View(
        f"""
        SELECT agent, session, id AS event, TIME(at) AS at, depth, FIELD(subject) AS subject,
            FIELD(text) AS text, FIELD(key) AS key, FLAG(caveat) AS caveat, FIELD(transcript) AS transcript,
            CAST(FIELD(line) AS bigint) AS line, FIELD(labels) AS labels, FLAG(untimed) AS untimed
        FROM {WITH_FIELDS} WHERE generation = {LIVE} AND type = 'claim'""",
        columns="agent session event at:time depth:int subject text key caveat:int transcript line:int "
        "labels:json untimed:int",
        order="at agent event",
    ),
    "notices": View(
        f"""
        SELECT id, kind, agent, session, hypothesis, text, TIME(at) AS at, TIME(delivered_at) AS delivered_at
        FROM notice_rows WHERE generation = {LIVE}""",
        columns="id kind agent session hypothesis text at:time delivered_at:time",
        order="at id",
    ),
    "reviews": View(
        f"""
        SELECT v.hypothesis, v.number, v.revision, r.agent, FIELD(action) AS action, TIME(v.at) AS at,
            FIELD(by) AS reviewer, CAST(FIELD(support) AS bigint) AS support,
            CAST(FIELD(refute) AS bigint) AS refute, FLAG(against_evidence) AS against_evidence,
            FIELD(resolution) AS resolution
        FROM (
            SELECT i.*, CAST(FIELD(at) AS bigint) AS at, CAST(FIELD(revision) AS bigint) AS revision
            FROM (
                SELECT h.generation, h.id AS hypothesis, item.key + 1 AS number, item.value AS body
                FROM hypothesis_rows h, ITEMS(reviews) WHERE h.generation = {LIVE}
            ) i
        ) v
        JOIN revision_rows r ON r.generation = v.generation
            AND r.revision = v.hypothesis || '/' || v.revision""",
        columns="hypothesis number:int revision:int agent action at:time reviewer support:int refute:int "
        "against_evidence:int resolution",
        order="hypothesis number",
    ),
}
