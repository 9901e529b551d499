import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probanda.models.errors import BadInput
from probanda.models.experiments.summary import summarise
from probanda.sources.experiment_logs import read_studies
from support.places import SHARED

CORPUS = SHARED / "corpus"
ROWS = [
    ["commit", "val_bpb", "memory_gb", "status", "description"],
    ["1e5", "1.250000", "4.5", "keep", '"wide" layers, café; more'],
    ["aaa", "0.000000", "0.0", "crash", "too deep"],
    ["aaa", "1.100000", "4.5", "keep", 'a 5" gap'],
    ["bbb", "1.050000", "9.0", "discard", "costs memory"],
]
RAW = "".join("\t".join(row) + "\n" for row in ROWS)


def read(folder, content, direction=None):
    path, warnings = folder / "log", []
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_studies(path, "a", 0, direction, warnings), warnings


def figures(studies):
    return [(summary["runs"], summary["best"]) for summary in (summarise(*each) for each in studies)]


def resaved(delimiter, point="."):
    text = io.StringIO()
    rows = [[row[0], *(cell.replace(".", point) for cell in row[1:3]), *row[3:], ""] for row in ROWS]
    csv.writer(text, delimiter=delimiter).writerows([["Results"], [], *rows, [""] * 6])
    return text.getvalue()


def lines(*objects):
    return "".join((each if isinstance(each, str) else json.dumps(each)) + "\n" for each in objects)


def test_neither_a_crashs_zero_nor_a_discarded_run_is_the_best(tmp_path):
    studies, warnings = read(tmp_path, RAW)
    assert (figures(studies), warnings) == ([(4, 1.1)], [])
    assert (studies[0][1][0].idea, studies[0][1][0].metrics) == (ROWS[1][4], {"memory_gb": 4.5})


@pytest.mark.parametrize(
    "content",
    [
        resaved("\t").encode("utf-16"),
        resaved(",").encode("utf-8-sig"),
        resaved(";", ",").encode("cp1252"),
        RAW.replace("\n", "\r").encode(),
        "".join("\t".join(row[at] for at in (0, 2, 3, 1, 4)) + "\n" for row in ROWS).replace(
            "val_b", "Val B"
        ),
    ],
    ids=["utf-16", "csv", "semicolons", "old-mac", "moved-columns"],
)
def test_a_table_that_a_spreadsheet_saved_reads_the_same(tmp_path, content):
    assert read(tmp_path, content) == read(tmp_path, RAW)


def test_what_is_ambiguous_is_named(tmp_path):
    with pytest.raises(BadInput, match="lower or a higher score"):
        read(tmp_path, RAW.replace("val_bpb", "score"))
    assert figures(read(tmp_path, RAW.replace("val_bpb", "score"), "higher")[0]) == [(4, 1.25)]
    with pytest.raises(BadInput, match="line 2: 1,250 is ambiguous"):
        read(tmp_path, "commit\tloss\tstatus\na\t1,250\tkeep\n")
    assert figures(read(tmp_path, "commit\tloss\tstatus\na\t1,250\tkeep\nb\t1,300.5\tkeep\n")[0]) == [
        (2, 1250)
    ]


def test_each_config_starts_a_study_with_its_own_direction(tmp_path):
    def run(metric, status="keep"):
        return {"run": 1, "metric": metric, "status": status, "description": "d", "timestamp": 1.7e9}

    first = {"type": "config", "name": "a", "metricName": "ms", "bestDirection": "lower"}
    second = {"type": "config", "name": "b", "metric_name": "hits", "direction": "higher"}
    log = first, run(9), run(0, "crash"), {"type": "hook"}, '{"run": 4, "met', run(1, "checks_failed"), second
    studies, warnings = read(tmp_path, lines(*log, run(2), run(3) | {"type": "result"}))
    assert figures(studies) == [(3, 9), (2, 3)]
    assert studies[0][1][0].timestamp == "2023-11-14T22:13:20.000Z"
    assert ["line 5 was skipped" in warning for warning in warnings] == [True]
    with pytest.raises(BadInput, match="line 3: this config line is damaged"):
        read(tmp_path, lines(first, run(9), json.dumps(second)[:-5], run(2)))


def test_the_dsh_plugins_log_takes_its_direction_from_the_charter(tmp_path):
    runs = (5, True), (7, True), (None, False)
    log = lines(
        *({"index": 1, "idea": "i", "value": value, "kept": kept, "unit": "x"} for value, kept in runs)
    )
    with pytest.raises(BadInput, match="--direction"):
        read(tmp_path, log)
    (tmp_path / "prompt.md").write_text("# Speed\n\n- **Metric**: ops\n- **Direction**: higher is better\n")
    studies, _ = read(tmp_path, log)
    assert (figures(studies), studies[0][0].name, studies[0][0].metric) == ([(3, 7)], "Speed", "ops")


@given(st.sampled_from([RAW, '{"kept":true,"value":1,"ts":5}\n']), st.integers(0, 150), st.binary(max_size=6))
def test_damage_gives_studies_or_a_message(tmp_path_factory, text, at, junk):
    try:
        studies, _ = read(
            tmp_path_factory.getbasetemp(), text.encode()[:at] + junk + text.encode()[at:], "lower"
        )
    except BadInput as error:
        studies = str(error)
    assert studies


@pytest.mark.skipif(not CORPUS.is_dir(), reason="../shared is absent")
def test_every_recorded_log_imports_each_run_and_its_best_keep():
    files = [*CORPUS.glob("pi-autoresearch/**/*.jsonl"), *CORPUS.glob("autoresearch-tsv/**/*.tsv")]
    assert files
    for path in files:
        studies = read_studies(path, "a", 0, "higher" if "pr245" in str(path) else None, [])
        text = path.read_text().splitlines()
        if path.suffix == ".tsv":
            runs = [(float(line.split("\t")[1]), "\tkeep\t" in line) for line in text[1:]]
        else:
            runs = [
                (run["metric"], run["status"] == "keep") for run in map(json.loads, text) if "status" in run
            ]
        for study, results in studies:
            own, runs = runs[: len(results)], runs[len(results) :]
            pick = min if study.direction == "lower" else max
            assert summarise(study, results)["best"] == pick(value for value, kept in own if kept)
        assert runs == []


def test_a_status_inside_a_quoted_cell_is_no_column(tmp_path):
    with pytest.raises(BadInput, match="no `status` column"):
        read(tmp_path, '"value\tstatus\tidea"\n1\tkeep\tx\n')
