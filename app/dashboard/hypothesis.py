"""One hypothesis: where it stands, its evidence, its history and what a review would be told."""

import orjson

from ...models.errors import NotFound
from ...models.hypotheses.reviews import disagreement, draft_rule, polarity_warning
from ...models.hypotheses.standing import Reading, Standing
from ...models.hypotheses.wording import rate_words_of
from ...models.probes.registry import KINDS, build_probe
from ...models.text.json_object import Json
from ...projections.queries import browsing, facts, standings
from ..services.hypotheses.caveats import why_no_evidence
from ..services.hypotheses.descriptions import listing, reading_json
from .terms import fields_of, kind_forms
from .trends import trends
from .view import Viewing

# Explaining a blank counts the sessions in scope, which is quick only for so many.
_MOST_COUNTED = 5000


def hypothesis_page(view: Viewing, name: str) -> Json:
    hypothesis = view.hypothesis(name)
    revisions = [each for each in hypothesis.revisions if not view.bound or view.covers(each.terms)]
    totals = standings.totals_of(*view.snapshot, [each.key for each in revisions])
    readings = {each.number: Reading(each, totals[each.key]) for each in revisions}
    standing = Standing(hypothesis.current, totals[hypothesis.current.key], hypothesis)
    if (reading := readings.get(view.filters.revision or hypothesis.current.number)) is None:
        raise NotFound(f"{hypothesis.id} has no revision {view.filters.revision}")
    current, terms = reading.revision == hypothesis.current, reading.revision.terms
    return {
        "h": listing(view.snapshot, [standing])[0] | ({} if current else reading_json(reading)),
        "current": current,
        "version": hypothesis.version,
        "measure": " that ".join(rate_words_of(terms)),
        "trends": trends(view, hypothesis, reading.revision),
        **_evidence(view, reading),
        "why_none": None if reading.support + reading.refute else _why_none(view, reading),
        "revisions": [reading_json(each) for each in readings.values()] if len(readings) > 1 else [],
        "reviews": [each for each in hypothesis.reviews if each.revision in readings],
        "warnings": {action: polarity_warning(standing, action) for action in ("confirm", "refute")},
        "rate_warning": disagreement(standing),
        "draft": draft_rule(hypothesis.terms),
        "form": fields_of(hypothesis.terms),
        "kinds": [each for each in kind_forms() if each["kind"] == hypothesis.terms.kind],
    }


def _evidence(view: Viewing, reading: Reading) -> Json:
    revision, side = reading.revision, view.filters.side
    supporting = revision.terms.supporting_verdict
    # A verdict that the tallies do not have is not worth a search.
    verdicts = [
        verdict
        for verdict, count in (("violated", reading.totals.violated), ("survived", reading.totals.survived))
        if count and side in (None, "for" if verdict == supporting else "against")
    ]
    agent = None if revision.terms.agent else view.agent
    page = browsing.evidence(*view.snapshot, revision.key, agent, verdicts, view.filters.before)
    events = facts.events(*view.snapshot, [(row.agent, row.event) for row in page.rows])
    pieces = [
        {
            "row": row,
            "supports": row.verdict == supporting,
            "summary": orjson.loads(row.detail).get("summary", ""),
            "event": events.get((row.agent, row.event)),  # Imported evidence has none.
        }
        for row in page.rows
    ]
    return {"evidence": pieces, "older": page.older}


def _why_none(view: Viewing, reading: Reading) -> str:
    terms = reading.revision.terms
    sessions = sum(each.sessions for each in browsing.agents(*view.snapshot, terms.agent))
    if not sessions and view.bound:  # The full answer would name other agents.
        return f"No event has come from the agent {terms.agent}."
    if sessions <= _MOST_COUNTED or terms.kind not in KINDS:
        return why_no_evidence(view.snapshot, reading)
    needs = build_probe(terms.kind, terms.parameters).needs()
    return f"Evidence needs {needs}. `probanda show {reading.revision.hypothesis}` checks its scope too."
