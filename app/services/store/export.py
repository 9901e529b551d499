"""Streams a view out as CSV, JSON Lines or Parquet, and lets analysts read the views in Postgres."""

import csv
import difflib
import importlib
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from typing import Any, BinaryIO, Literal

import orjson

from ....models.errors import BadInput, ProbandaError, Refused
from ....models.text.json_object import Json
from ....projections.db import analysts_role
from ....projections.db.views import View
from ....projections.queries import view_rows
from ....projections.registry import VIEW_VERSION, VIEWS
from ....streams.builder import Progress
from ...wiring import Probanda

Format = Literal["csv", "jsonl", "json", "parquet"]
Batches = Iterable[Sequence[Sequence[Any]]]

# Spreadsheets skip leading blanks, and some read the full-width signs as the plain ones.
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f]*[=+\-@\uff1d\uff0b\uff0d\uff20]")


def shape_of(view: str) -> View:
    if view not in VIEWS:
        close = difflib.get_close_matches(view, VIEWS, n=1)
        hint = f"did you mean {close[0]}?" if close else f"the views are {', '.join(VIEWS)}"
        raise BadInput(f"there is no view {view[:60]!r}; {hint}")
    return VIEWS[view]


def export(app: Probanda, view: str, form: Format, out: BinaryIO, agent: str | None = None) -> int:
    """From one snapshot. Returns the number of rows."""
    shape = shape_of(view)
    with app.reading() as (connection, _), closing(view_rows.batches(connection, view, agent)) as batches:
        total = view_rows.count(connection, view, agent)
        _WRITERS[form](shape, _with_progress(batches, total, app.progress), out)
    return total


def _with_progress(batches: Batches, total: int, progress: Progress) -> Batches:
    done = 0
    for batch in batches:
        if done:
            progress("Exporting", done, total)
        yield batch
        done += len(batch)


def _time_text(value: datetime | str) -> str:
    """Postgres gives a moment, and SQLite this text."""
    if isinstance(value, str):
        return value
    return value.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def inert(text: str) -> str:
    """An apostrophe makes a spreadsheet show the cell, and not run it."""
    return f"'{text}" if _FORMULA.match(text) else text


def _converted(
    shape: View, batch: Sequence[Sequence[Any]], **by_kind: Callable[[Any], object]
) -> Iterator[list[object]]:
    converters = [by_kind.get(kind) for kind in shape.kinds.values()]
    for row in batch:
        yield [
            value if convert is None or value is None else convert(value)
            for convert, value in zip(converters, row, strict=True)
        ]


def _csv(shape: View, batches: Batches, out: BinaryIO) -> None:
    def write(rows: Iterable[Iterable[object]]) -> None:
        text = io.StringIO()
        # All text is quoted, or a spreadsheet that splits at `;` would find a formula inside a cell.
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
        out.write(text.getvalue().encode())

    out.write(",".join(shape.kinds).encode() + b"\r\n")
    for batch in batches:
        write(_converted(shape, batch, text=inert, time=_time_text))


def _objects(shape: View, batch: Sequence[Sequence[Any]]) -> Iterator[bytes]:
    for row in _converted(shape, batch, json=orjson.Fragment, time=_time_text):
        yield orjson.dumps(dict(zip(shape.kinds, row, strict=True)))


def _json_lines(shape: View, batches: Batches, out: BinaryIO) -> None:
    for batch in batches:
        out.write(b"\n".join(_objects(shape, batch)) + b"\n")


def _json_list(shape: View, batches: Batches, out: BinaryIO) -> None:
    out.write(b"[")
    for index, batch in enumerate(batches):
        out.write(b"," * bool(index) + b",".join(_objects(shape, batch)))
    out.write(b"]\n")


def _parquet(shape: View, batches: Batches, out: BinaryIO) -> None:
    try:  # By name, as pyarrow ships no types.
        arrow, parquet = map(importlib.import_module, ("pyarrow", "pyarrow.parquet"))
    except ImportError as error:
        raise ProbandaError(f"Parquet needs pyarrow, which does not load here: {error}") from error
    types = {"int": arrow.int64(), "float": arrow.float64(), "time": arrow.timestamp("ms", "UTC")}
    schema = arrow.schema(
        [(name, types.get(kind, arrow.string())) for name, kind in shape.kinds.items()],
        metadata={"probanda.view_version": str(VIEW_VERSION)},
    )
    with parquet.ParquetWriter(out, schema, compression="zstd") as writer:
        for batch in batches:
            rows = _converted(shape, batch, time=lambda at: datetime.fromisoformat(_time_text(at)))
            writer.write_batch(arrow.record_batch(list(zip(*rows, strict=True)), schema=schema))


_WRITERS = {"csv": _csv, "jsonl": _json_lines, "json": _json_list, "parquet": _parquet}


def analyst_role(app: Probanda, *, create: bool = True) -> Json:
    """Without `create`, only the statements, for whoever administers the database."""
    database = app.pipeline.database
    if (schema := database.schema) is None:
        raise Refused(f"SQLite has no roles; open {database.name} read-only instead (sqlite3 -readonly)")
    if create:
        try:
            with database.write() as connection:
                analysts_role.create(connection, schema, VIEWS)
        except ProbandaError as error:
            raise type(error)(
                f"{error}. With --print, this gives the statements for an administrator"
            ) from error
    return {
        "role": analysts_role.role_name(schema),
        "views": list(VIEWS),
        "statements": [analysts_role.creation(schema), *analysts_role.grants(schema, VIEWS)],
    }
