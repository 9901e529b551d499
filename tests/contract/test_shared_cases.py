"""Small inputs that release 0.1.0 got wrong. They are kept beside the repository, and skipped without it."""

import json
import shutil

import pytest

from support.places import SHARED

# A study is checked by what it keeps, which its case only describes in words.
CASES = sorted(case.parent for case in SHARED.glob("cases/*/case.json") if (case.parent / "logs").is_dir())


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_a_case_gives_its_expected_result(folder, embedded, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "case"))
    case = json.loads((folder / "case.json").read_text())
    for command in case["commands"]:
        ran = embedded.run(*command)
        assert ran.code == 0, ran.err
    rows, expected = json.loads(ran.out), case["expected"]
    if command[0] == "tools":
        totals = expected if isinstance(expected, dict) else {"failures": expected}
        assert {name: sum(row[name] for row in rows) for name in totals} == totals
    else:
        verdicts = [piece["verdict"] for row in rows for piece in row["evidence"]]
        assert verdicts in (expected["any_of"] if isinstance(expected, dict) else [expected])
