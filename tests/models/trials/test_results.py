from collections import Counter
from random import Random

import pytest

from probanda.models.decisions import TrialStarted, TrialStopped, decode_decision, encode_decision
from probanda.models.errors import Refused
from probanda.models.hypotheses.proposals import Defaults, new_terms, proposal_from
from probanda.models.text.times import HOUR
from probanda.models.trials.changes import evolve
from probanda.models.trials.coin import arm_of, offers_in
from probanda.models.trials.forecast import PastSession, forecast, forecast_in_words
from probanda.models.trials.results import TrialSession, results_of
from probanda.models.trials.trial import Stop, Trial
from probanda.models.trials.wording import cautions

CLAIM = {"statement": "s", "prediction": "p", "probe": {"kind": "tool-failure-rate"}}
TERMS = new_terms(proposal_from(CLAIM), Defaults(), 0)


def trial(name, rule="Look first."):
    return Trial(
        id=f"t-{name}", hypothesis=name, rule=rule, salt="0" * 32, terms=TERMS, started_at=0, by="me"
    )


def test_coins_are_fair_and_independent_between_trials_and_agents():
    ways = (("a" * 32, "builder"), ("b" * 32, "builder"), ("a" * 32, "tester"))
    falls = Counter(tuple(arm_of(*way, f"s{n}") for way in ways) for n in range(8000))
    assert len(falls) == 8
    assert all(900 < count < 1100 for count in falls.values())


def test_only_well_formed_offers_are_taken():
    offer = trial("a").offer
    assert offers_in([offer, {**offer, "rule": 1}, {**offer, "labels": []}, "x", None]) == [offer]
    assert offers_in({"error": "no"}) == offers_in("text") == []


def test_a_rule_that_only_removes_the_clean_chances_does_not_seem_to_harm():
    """Among the sessions that had a chance, all with the rule violate, and half of those without."""
    random = Random(1)
    kinds = [(random.random() < 0.5, random.random() < 0.5) for _ in range(300)]
    results = results_of([TrialSession(rule, int(bad or not rule), int(bad)) for rule, bad in kinds])
    assert results.call == "undecided"
    assert "Fewer sessions have any calls" in cautions(TERMS, results)[0]


def test_what_a_helping_rule_costs_is_said_beside_it():
    random = Random(2)
    sessions = [
        TrialSession(rule, 1, not rule, 10, 5 * rule, random.randrange(10**6) + rule * 10**6, 1 - rule / 2)
        for rule in (random.random() < 0.5 for _ in range(60))
    ]
    results = results_of(sessions)
    assert results.call == "helps"
    assert [each.split()[0] for each in cautions(TERMS, results)] == ["More", "Sessions", "Tasks"]


def test_of_racing_starts_the_first_wins_and_there_are_limits():
    def start(running, new):
        return evolve(running, TrialStarted(id="d", at=0, trial=new))

    with pytest.raises(Refused, match="has a running trial"):
        start([trial("a")], trial("a").model_copy(update={"id": "t-b"}))
    with pytest.raises(Refused, match="10 trials run"):
        start([trial(str(n)) for n in range(10)], trial("a"))
    with pytest.raises(Refused, match="3,200 characters"):
        start([trial("a", "x" * 1600)], trial("b", "y" * 1600))


def test_a_stop_keeps_its_results_through_the_log():
    results = results_of([TrialSession(True, 2, 1, tokens=5), TrialSession(False, 1, 1, score=0.5)])
    stopped = TrialStopped(
        id="d", at=5, trial="t-a", stop=Stop(ending="dropped", at=5, by="me", results=results)
    )
    after = evolve([trial("a")], decode_decision(encode_decision(stopped)))
    assert (after.stop.results, after.revision.until) == (results, 5)


@pytest.mark.parametrize(
    ("sessions", "hits", "words"),
    [(4, 1, "No estimate"), (30, 0, "there was no violation"), (30, 1, "after more than 2,000 sessions")],
)
def test_a_forecast_says_when_it_has_none(sessions, hits, words):
    history = [PastSession(n * HOUR, 1000, hits) for n in range(sessions)]
    assert words in forecast_in_words(forecast(history))
