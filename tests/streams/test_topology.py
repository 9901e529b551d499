"""Faust's own commands show what a worker runs."""

import json
import sys

import pytest

NOWHERE = {"PROBANDA_BROKER": "127.0.0.1:1", "PROBANDA_DATABASE": "postgresql://127.0.0.1:1/none"}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("agents", {"step_machines", "fold_decisions"}),
        (
            "tables",
            {
                "burst",
                "read-repeat",
                "failure-rate",
                "claim-vs-evidence",
                "asks",
                "sessions",
                "rates",
                "custom",
            },
        ),
    ],
)
def test_faust_lists_them(embedded, command, expected):
    faust = [sys.executable, "-m", "faust", "-A", "probanda.app.topology", "--json"]
    out, errors = embedded.spawn(command, command=faust, env=NOWHERE).communicate()
    assert out, errors
    assert {row["name"].rpartition(".")[2] for row in json.loads(out)} == expected
