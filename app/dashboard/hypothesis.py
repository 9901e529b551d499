"""One hypothesis: where it stands, its evidence, its history and what a review would be told."""

from collections.abc import Mapping

import orjson

from ...models.errors import NotFound
from ...models.hypotheses.hypothesis import Hypothesis, Revision, Terms
from ...models.hypotheses.reviews import disagreement, draft_rule, polarity_warning
from ...models.hypotheses.standing import Reading, Standing
from ...models.hypotheses.wording import rate_words_of
from ...models.probes.registry import KINDS, build_probe
from ...models.rules.advice import sync_command
from ...models.text.json_object import Json
from ...projections import horizon, replays
from ...projections.queries import browsing, facts, standings
from ..services.hypotheses.caveats import why_no_evidence
from ..services.hypotheses.descriptions import listing, reading_json
from .periods import last_days
from .races import returned_form
from .terms import fields_of, parameter_forms, stated
from .trends import trends
from .view import Viewing

# Explaining a blank counts the sessions in scope, which is quick only for so many.
_MOST_COUNTED = 5000


def hypothesis_page(view: Viewing, name: str, sent: Mapping[str, str] | None = None) -> Json:
    """`sent` is a review form that comes back to its writer."""
    hypothesis = view.hypothesis(name)
    revisions = [each for each in hypothesis.revisions if not view.bound or view.covers(each.terms)]
    totals = standings.totals_of(*view.snapshot, [each.key for each in revisions])
    readings = {each.number: Reading(each, totals[each.key]) for each in revisions}
    standing = Standing(hypothesis.current, totals[hypothesis.current.key], hypothesis)
    if (reading := readings.get(view.filters.revision or hypothesis.current.number)) is None:
        raise NotFound(f"{hypothesis.id} has no revision {view.filters.revision}")
    current, terms = reading.revision == hypothesis.current, reading.revision.terms
    review: Json = {"form": fields_of(hypothesis.terms), "race": None, "preview": None}
    if sent is not None:
        review |= returned_form(view, hypothesis, sent)
    unseen = _why_effect_is_unseen(hypothesis, reading.revision)
    return {
        "h": listing(view.snapshot, [standing])[0] | ({} if current else reading_json(reading)),
        "current": current,
        "version": hypothesis.version,
        "measure": _measure(terms),
        "stated": stated(terms),
        "trends": trends(view, hypothesis, reading.revision) | ({"around": None} if unseen else {}),
        "effect_unseen": unseen,
        "replays": _replays(view, reading.revision),
        **_evidence(view, reading),
        "why_none": None if reading.support + reading.refute else _why_none(view, reading),
        "revisions": [
            reading_json(each) | {"measure": _measure(each.revision.terms)}
            for each in readings.values()
            if len(readings) > 1
        ],
        "reviews": [each for each in hypothesis.reviews if each.revision in readings],
        "warnings": {action: polarity_warning(standing, action) for action in ("confirm", "refute")},
        "rate_warning": disagreement(standing),
        "draft": draft_rule(hypothesis.terms),
        "how_to_sync": sync_command(hypothesis.terms.agent, hypothesis.terms.labels),
        "refine_losses": _refine_losses(standing),
        "parameters": parameter_forms(hypothesis.terms.kind, review["form"]),
        **review,
    }


def _measure(terms: Terms) -> str:
    return " that ".join(rate_words_of(terms))


def _why_effect_is_unseen(hypothesis: Hypothesis, revision: Revision) -> str | None:
    """A revision has sessions on both sides of a rule only if the rule was written while it collected."""
    if (written := hypothesis.rule_written_at) is None:
        return None
    if revision.until is not None:
        return "this revision has stopped collecting"
    return "this revision starts after the rule" if (revision.terms.since or 0) >= written else None


def _refine_losses(standing: Standing) -> list[str]:
    """What a new revision cannot judge again."""
    imported = standing.imported_counts.counted
    return ["Its imported evidence stays with this revision, so the new one will lack it."] * bool(imported)


def _replays(view: Viewing, revision: Revision) -> list[Json]:
    causes = {"rolesChanged": "new tool roles", "rulesChanged": "a new release's rules"}
    return [
        each | {"at": summary["at"], "causes": [words for key, words in causes.items() if summary[key]]}
        for summary in replays.kept(*view.snapshot)
        for each in summary["hypotheses"]
        if each["changed"] and (each["id"], each["revision"]) == (revision.hypothesis, revision.number)
    ]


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
    since = last_days(view, revision.terms.agent or view.agent).since
    page = browsing.evidence(*view.snapshot, revision.key, agent, verdicts, view.filters.before, since)
    events = facts.events(*view.snapshot, [(row.agent, row.event) for row in page.rows])
    expired = horizon.expired_before(*view.snapshot) or 0
    pieces = [
        {
            "row": row,
            "supports": row.verdict == supporting,
            "summary": orjson.loads(row.detail).get("summary", ""),
            "event": events.get((row.agent, row.event)),  # Imported evidence has none.
            "expired": row.at < expired,
        }
        for row in page.rows
    ]
    reaches_expired = verdicts and not page.older and (revision.terms.since or 0) < expired
    return {"evidence": pieces, "older": page.older, "expired_before": expired if reaches_expired else None}


def _why_none(view: Viewing, reading: Reading) -> str:
    terms = reading.revision.terms
    sessions = sum(each.sessions for each in browsing.agents(*view.snapshot, terms.agent))
    if not sessions and view.bound:  # The full answer would name other agents.
        return f"No event has come from the agent {terms.agent}."
    if sessions <= _MOST_COUNTED or terms.kind not in KINDS:
        return why_no_evidence(view.snapshot, reading)
    needs = build_probe(terms.kind, terms.parameters).needs()
    return f"Evidence needs {needs}. `probanda show {reading.revision.hypothesis}` checks its scope too."
