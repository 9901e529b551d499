import csv
import io
import json
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from probanda.app.services.store import export
from probanda.models.errors import Unavailable
from probanda.projections.queries import view_rows
from support.probing import call

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "\uff1d1"]
PLAIN = ["read", 'a,"b"\nc', "a;=1", "读取"]


def test_csv_keeps_text_from_running_in_a_spreadsheet_and_the_other_formats_keep_it_as_it_is(embedded):
    embedded.ingest(call(tool, second) for second, tool in enumerate([*FORMULAS, *PLAIN]))
    text = embedded.run("export", "tool_calls", "--format", "csv").out
    assert [row["tool"] for row in csv.DictReader(io.StringIO(text))] == [
        *(f"'{each}" for each in FORMULAS),
        *PLAIN,
    ]
    assert '"a;=1"' in text
    lines = embedded.run("export", "tool_calls", "--format", "jsonl").out.splitlines()
    assert [json.loads(line)["tool"] for line in lines] == [*FORMULAS, *PLAIN]
    assert embedded("export", "tool_calls") == [json.loads(line) for line in lines]
    assert embedded.run("export", "tool_calls", "--bom").out == "\ufeff" + text


def test_parquet_has_types_where_there_are_no_values_and_goes_through_a_pipe(embedded):
    embedded("export", "asks", "-o", file := embedded.folder / "asks.parquet")
    assert (pq.read_table(file).num_rows, pq.read_schema(file).field("calls_since_last").type) == (
        0,
        pa.int64(),
    )
    embedded.ingest([call("ask_user_question", 0.123)])
    with embedded.spawn("export", "asks", "--format", "parquet") as process:
        [row] = pq.read_table(io.BytesIO(process.stdout.buffer.read())).to_pylist()
    assert (row["at"], row["calls_since_last"]) == (datetime(2026, 3, 2, 9, 0, 0, 123_000, UTC), None)


@pytest.mark.parametrize("form", ["csv", "jsonl", "json", "parquet"])
def test_rows_are_written_as_they_are_read(embedded, monkeypatch, form):
    monkeypatch.setattr(view_rows, "_BATCH_ROWS", 10)
    embedded.ingest(call("read", second) for second in range(35))
    out, sizes = io.BytesIO(), []
    with embedded.open(progress=lambda *_: sizes.append(out.tell())) as app:
        sizes.clear()
        assert export.export(app, "tool_calls", form, out) == 35
    assert 0 < sizes[0] < sizes[1] < sizes[2] < out.tell()
    assert form != "json" or len(json.loads(out.getvalue())) == 35


def test_an_agents_export_has_its_own_rows_and_the_fleets(embedded):
    wanted = {embedded.add("read-repeat", "--agent", "a"), embedded.add("read-repeat")}
    embedded.add("read-repeat", "--agent", "b")
    rows = embedded("export", "hypotheses", "--agent", "a")
    assert {row["id"] for row in rows} == wanted
    assert rows[0]["parameters"]["repeatCount"] == 2


def test_a_failed_export_leaves_the_old_file(embedded, monkeypatch):
    def lost(*_):
        raise Unavailable("the database went away")

    (file := embedded.folder / "asks.csv").write_text("last week's")
    assert "did you mean asks?" in embedded.error("export", "ask", "-o", file)
    assert "cannot write" in embedded.error("export", "asks", "-o", embedded.folder / "no/such.csv")
    monkeypatch.setattr(view_rows, "count", lost)
    assert "went away" in embedded.error("export", "asks", "-o", file)
    assert file.read_text() == "last week's"
    assert not list(embedded.folder.glob(".probanda-*"))
