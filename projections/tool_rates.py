"""Each tool's calls and failures in every stretch of a session: the series in which changes are found."""

from sqlalchemy import Connection, Index

from .changes import Changes
from .db import bulk
from .db.columns import merged, numbers, texts
from .tables import projection

tool_sample_rows = projection(
    "tool_sample_rows",
    "agent session stretch tool",
    *texts("agent session"),
    *numbers("stretch"),
    *texts("tool"),
    *numbers("trials hits"),
    *merged("greatest", numbers("last_at untimed")),
)
Index("tool_sample_rows_by_time", *tool_sample_rows.c["tool", "generation", "last_at"])
# How far each series has been searched for changes. It only saves work, and may be emptied at any time.
detector_rows = projection("detector_rows", "series", *texts("series body"))


def write(connection: Connection, generation: int, changes: Changes) -> None:
    samples: dict[bulk.Row, list[int]] = {}
    for segment in changes.observed.segments:
        for seen in segment.events:
            if seen.tool:
                key = segment.session, segment.stretch, seen.tool
                if (sample := samples.get(key)) is None:
                    sample = samples[key] = [0, 0, 0, 0]
                sample[0] += seen.ok is not None
                sample[1] += seen.ok is False
                if seen.at > sample[2]:
                    sample[2] = seen.at
                if seen.untimed:
                    sample[3] = 1
    rows = [(generation, *session, *rest, *sample) for (session, *rest), sample in samples.items()]
    bulk.upsert(connection, tool_sample_rows, rows, "add")
