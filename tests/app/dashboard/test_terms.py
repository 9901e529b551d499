"""What a form shows is what is saved."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probanda.app.dashboard import term_words
from probanda.app.dashboard.controls import controls_of
from probanda.app.dashboard.terms import fields_of, first_fields, proposal_of
from probanda.models.errors import BadInput
from probanda.models.hypotheses.proposals import Defaults, Proposal, new_terms, refined_terms
from probanda.models.probes.matchers import Conditions
from probanda.models.probes.registry import KINDS, build_probe
from probanda.models.text.inline import inline_value
from support.probing import START

CLAIM = {"statement": "s", "prediction": "p"}


def terms_of(decide=None, **probe):
    return new_terms(Proposal(**CLAIM, probe=probe, decide=decide), Defaults(), START)


def added(kind, **fields):
    return new_terms(proposal_of(first_fields(kind, Defaults()) | CLAIM | fields), Defaults(), START)


def refined(old, **edits):
    return refined_terms(proposal_of(fields_of(old) | edits, old), old, START + 1)


def test_a_new_form_judges_all_history_by_rate_and_a_ban_by_one_violation():
    assert (added("read-repeat").decide, added("read-repeat").since) == ("rate", None)
    ban = added("never", **{"never.action.0.command": "git push --force"})
    assert (ban.decide, ban.bound) == ("never", 0)
    assert (terms_of(kind="read-repeat").decide, terms_of(kind="read-repeat").since) == ("count", START)


def test_the_bound_that_is_shown_is_saved_and_a_blank_one_is_the_probes_own():
    old, limit = terms_of(kind="tool-failure-rate"), {"tool-failure-rate.failureRateAbove": "0.5"}
    assert (refined(old, **limit).bound, added(old.kind, **limit).bound) == (0.3, 0.3)
    assert (refined(old, **limit, bound="").bound, added(old.kind, **limit, bound="").bound) == (0.5, 0.5)
    ban = refined(old, decide="never")
    assert (ban.bound, fields_of(ban)["bound"]) == (0, "")
    assert (refined(ban, decide="rate").decide, refined(ban, decide="rate").bound) == ("rate", 0.3)


_patterns = st.lists(st.text("ab *,[]=é", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=3)
_conditions = st.fixed_dictionaries(
    {},
    optional={
        "command": _patterns,
        "path": _patterns,
        "outcome": st.sampled_from([["ok"], ["failed", "unknown"]]),
        "role": st.sampled_from([["looking"], ["read", "search"]]),
        "edit": st.booleans(),
        "largerThan": st.integers(0, 1000),
        "message": st.just("user"),
    },
)
_matchers = st.lists(
    st.just({"turnEnd": True})
    | _conditions
    | st.builds(
        lambda own, unless: own | {"unless": unless},
        _conditions,
        st.lists(_conditions, min_size=1, max_size=2),
    ),
    min_size=1,
    max_size=3,
)


@settings(max_examples=60)
@given(_matchers, _matchers)
def test_the_fields_of_any_matchers_give_them_back_whatever_stood_there(before, after):
    old, new = (terms_of(kind="never", action=each) for each in (before, after))
    assert added("never", **fields_of(new)) == new
    assert refined_terms(proposal_of(fields_of(new), old), old, START) == new


@pytest.mark.parametrize("text", ['{ command = "git commit" }', '[{"command": ["git commit"]}]'])
def test_a_matcher_is_taken_as_its_error_spells_it(embedded, text):
    with pytest.raises(BadInput, match=r'such as \{ command = "git commit" \}'):
        build_probe("never", {"action": "git commit"})
    wanted = terms_of(kind="never", action={"command": "git commit"}).parameters
    assert terms_of(kind="never", action=text).parameters == wanted
    assert added("never", **{"never.action": text}).parameters == wanted
    assert added("never", **{"never.action.0.tool": text.strip("[]")}).parameters == wanted
    tried = embedded("backtest", "--kind", "never", "--set", f"action={text}")
    assert tried["probe"]["action"] == wanted["action"]


@pytest.mark.parametrize("text", ["{ command = git }", "[1] [2]", "1\nb = 2", "[" * 5000, "{\ud800", ""])
def test_text_that_is_no_single_value_is_bad_input(text):
    with pytest.raises(BadInput):
        inline_value(text)


def test_every_built_in_kind_parameter_and_condition_has_words():
    built_in = {kind: probe for kind, probe in KINDS.items() if probe.__module__.startswith("probanda.")}
    assert term_words.KINDS.keys() == built_in.keys()
    assert term_words.CONDITIONS.keys() == controls_of(Conditions).keys()
    names = [(kind, name) for kind, probe in built_in.items() for name in controls_of(probe)]
    assert [name for kind, name in names if term_words.parameter_label(kind, name) == name] == []
