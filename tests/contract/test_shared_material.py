"""Extra checks against material that is kept beside the repository, and skipped without it."""

import json

import pytest

from support.places import SHARED

pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason="no ../shared folder")


@pytest.mark.parametrize("hypotheses_first", [True, False], ids=["added-early", "added-late"])
def test_every_conformance_case_gives_the_expected_result(store, hypotheses_first):
    cases = [json.loads(line) for line in (SHARED / "conformance/probes.jsonl").read_text().splitlines()]
    proposals = [
        {"statement": case["name"], "prediction": "p", "since": "all", "probe": case["probe"]}
        | {"agent": case["events"][0]["agent"]}
        for case in cases
        if "probe" in case
    ]
    steps = [
        ("add", "--file", store.write(proposals)),
        ("ingest", store.write(event for case in cases for event in case["events"])),
    ]
    for step in steps if hypotheses_first else reversed(steps):
        store(*step)

    listed = {each["statement"]: each for each in store("list", "--evidence")}
    assert len(cases) == 50
    for case in cases:
        if "probe" in case:
            found = listed[case["name"]]
            found["evidence"] = [{"event": e["event"], "verdict": e["verdict"]} for e in found["evidence"]]
        else:
            asks = store("asks", "--agent", case["events"][0]["agent"])
            found = {
                "asks": [{k: a[k] for k in ("event", "evidence_calls", "calls_since_last")} for a in asks]
            }
        assert {name: found[name] for name in case["expect"]} == case["expect"], case["name"]


@pytest.mark.fleet
def test_the_corpus_reads_the_same_in_both_modes_and_a_second_run_changes_nothing(embedded, fleet):
    fleet.start_worker()
    corpus = SHARED / "corpus/claude-code"

    def results(store):
        report = store("report", corpus)
        return report.pop("ingest"), report, store("list", "--evidence"), store("asks")

    first = results(embedded)
    assert results(fleet) == first
    # The paired calls, those seen only in progress records, and the unanswered if the files are old.
    assert first[1]["calls"] in (2176 + 53, 2176 + 53 + 6)
    assert sum(tool["failures"] for tool in first[1]["tools"]) == 118
    for store in (embedded, fleet):
        imported, *again = results(store)
        assert (imported["accepted"], imported["rejected"], *again) == (0, 0, *first[1:])
