"""`forget` finds in the log what has expired from the database."""

import pytest

from probanda.models.text.times import DAY
from support.forgetting import FORGET, history, places_of, session, watch
from support.probing import START
from support.releases import as_then
from support.results import CIRCUMSTANTIAL, DETAIL, projections_of
from support.stores import Store


def figures(store):
    tried = store("backtest", "--kind", "tool-failure-rate", "--since", "all")
    return tried, projections_of(store, without=(*DETAIL, *CIRCUMSTANTIAL))


@pytest.mark.parametrize(
    "mode", ["embedded", pytest.param("fleet", marks=[pytest.mark.fleet, pytest.mark.long])]
)
def test_expired_events_leave_the_totals_and_the_others_can_still_be_read_back(mode, request, tmp_path):
    store, reference = request.getfixturevalue(mode), Store(tmp_path / "reference")
    (events, kept), recent = (
        history(2),
        session("otter-ltd-s1", "otter-ltd", agent="shop1", at=START + 20 * DAY),
    )
    store.configure('[retention]\ndetail = "7d"\n')
    for each, own in (store, events), (reference, kept):
        watch(each)
        with as_then(each, START + 20 * DAY):
            each.ingest(own)
    with as_then(store, START + 20 * DAY + 5000):
        assert store.exported("tool_calls") == []
        assert store(*FORGET)["events"] == 12
        if store.fleet:
            store("log", "rewrite")
        assert (store.exported("tool_calls"), places_of(store)) == ([], [])
        assert store.ingest([each for each in events if "labels" in each] + recent)["accepted"] == len(recent)
        reference.ingest(recent)
        assert figures(store) == figures(reference)
