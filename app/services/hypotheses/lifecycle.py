"""Adding and reviewing hypotheses."""

import getpass
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ....models.decisions import HypothesisAdded, HypothesisReviewed
from ....models.errors import BadInput, Refused, describe
from ....models.hypotheses.hypothesis import Action, Terms
from ....models.hypotheses.proposals import Proposal, new_terms, refined_terms
from ....models.hypotheses.reviews import disagreement, draft_rule, polarity_warning, refine_hint, review_of
from ....models.hypotheses.standing import Standing
from ....models.hypotheses.starters import STARTERS
from ....models.rules.block import clean_rule
from ....models.text.json import storable
from ....models.text.json_object import Json
from ....projections import hypothesis_store
from ....streams.pipeline import new_id
from ...wiring import Probanda
from .. import rules
from .caveats import warnings_on
from .lookup import standing_of, standings_of


def whoever() -> str:
    try:
        return storable(getpass.getuser())[:200] or "unknown"
    except (OSError, KeyError):  # A container's user may have no name.
        return "unknown"


def add(
    app: Probanda, proposals: Sequence[Proposal], source: str | None = None, *, wait: bool = True
) -> list[Json]:
    """All of them or, if one is bad, none. Without `wait`, a server or a worker has to judge the past."""
    if any(proposal.id or proposal.rule_line for proposal in proposals):
        raise BadInput("id and ruleLine go in a file, for `probanda add --file`")
    now = app.now()
    terms = [new_terms(proposal, app.config.hypotheses, now) for proposal in proposals]
    with app.reading() as snapshot:
        others = hypothesis_store.hypotheses(*snapshot)
    ids = free_ids(len(terms), {other.id for other in others})
    sources = [proposal.source or source or whoever() for proposal in proposals]
    if refusals := log_added(app, list(zip(ids, sources, terms, strict=True)), now, wait=wait):
        raise Refused("; ".join(refusals.values()))
    with app.reading() as snapshot:
        status = {each.hypothesis.id: each.status for each in standings_of(snapshot, ids=ids)}
        warnings = [warnings_on(snapshot, *asked, now) for asked in zip(proposals, terms, strict=True)]
    return [
        {
            "id": each,
            "status": status[each],
            **_present(hint=refine_hint(its_terms, others), warnings=own or None),
        }
        for each, its_terms, own in zip(ids, terms, warnings, strict=True)
    ]


def free_ids(count: int, taken: set[str]) -> list[str]:
    ids: dict[str, None] = {}
    while len(ids) < count:
        if (candidate := f"h-{secrets.token_hex(4)}") not in taken:
            ids[candidate] = None
    return list(ids)


def add_starters(app: Probanda) -> list[str]:
    """Once: a starter that was archived or refined stays so. Returns the new ones' ids."""
    app.pipeline.fold_decisions()
    with app.reading() as snapshot:
        known = {hypothesis.id for hypothesis in hypothesis_store.hypotheses(*snapshot)}
    now = app.now()
    missing = [
        (starter, "starter", new_terms(proposal, app.config.hypotheses, now))
        for starter, proposal in STARTERS.items()
        if starter not in known
    ]
    if missing:
        log_added(app, missing, now)  # Losing the race to another report is fine.
    return [starter for starter, _, _ in missing]


def log_added(
    app: Probanda, added: Sequence[tuple[str, str, Terms]], now: int, *, wait: bool = True
) -> dict[str, str]:
    refusals = app.pipeline.decide(
        [
            HypothesisAdded(id=new_id(), at=now, hypothesis=name, source=source, terms=terms)
            for name, source, terms in added
        ]
    )
    if wait:
        settle(app, {f"{name}/1": terms for name, _, terms in added}, now)
    return refusals


def settle(app: Probanda, revisions: dict[str, Terms], now: int) -> None:
    """Only a revision that looks back has to wait for the events that were published before it."""
    looks_back = any((terms.since or 0) < now for terms in revisions.values())
    app.pipeline.settle(None if looks_back else {}, revisions.keys(), app.progress)


def review(
    app: Probanda,
    hypothesis: str,
    action: Action,
    *,
    changes: Proposal | None = None,
    rule: str | None = None,
    resolution: str | None = None,
    workspace: Path | None = None,
    by: str | None = None,
    expects: int | None = None,
    wait: bool = True,
) -> Json:
    """With no `workspace`, a rule is logged and left for `rules sync` to write.

    `expects` is the version that the reviewer saw, by default the present one. `wait` is as in `add`.
    """
    changes = changes or Proposal()
    if rule is not None and action != "confirm":
        raise BadInput(f"a rule goes with confirm, not with {action}")
    if changes.model_dump(exclude_defaults=True, exclude={"source"}) and action != "refine":
        raise BadInput(f"new terms go with refine, not with {action}")
    rule = None if rule is None else clean_rule(storable(rule))
    app.pipeline.fold_decisions()
    with app.reading() as snapshot:
        seen = standing_of(snapshot, hypothesis)
    now, old = app.now(), seen.hypothesis
    try:
        verdict = review_of(seen, action, now, by or changes.source or whoever(), resolution or None)
    except ValidationError as error:
        raise BadInput(describe(error)) from None
    terms = refined_terms(changes, old.terms, now) if action == "refine" else None
    decision = HypothesisReviewed(
        id=new_id(),
        at=now,
        hypothesis=old.id,
        expects=expects or old.version,
        review=verdict,
        terms=terms,
        rule=rule,
    )
    if refusals := app.pipeline.decide([decision]):
        raise Refused(refusals[decision.id])
    written = rules.write(app, old, rule, workspace) if rule and workspace else {}
    if wait and terms is not None:
        settle(app, {f"{old.id}/{old.current.number + 1}": terms}, now)
    elif wait and action != "confirm":
        app.pipeline.settle({}, [old.current.key], app.progress)
    with app.reading() as snapshot:
        after = standing_of(snapshot, old.id)
        warnings = None if terms is None else warnings_on(snapshot, changes, terms, now)
    reply = _present(
        id=old.id, status=after.status, revision=after.revision.number, warnings=warnings or None
    )
    if terms is not None and changes.since is None:
        reply["hint"] = (
            "The new revision starts now, with no evidence. With `--since all` a refinement "
            "judges the past too."
        )
    return {**reply, **_remarks(seen, action, rule), **written}


def _remarks(seen: Standing, action: Action, rule: str | None) -> Json:
    hypothesis = seen.hypothesis
    stands = action in ("refute", "archive") and hypothesis.standing_rules
    return _present(
        polarityWarning=polarity_warning(seen, action),
        rateWarning=disagreement(seen) if action in ("confirm", "refute") else None,
        rule=rule,
        ruleDraft=draft_rule(hypothesis.terms) if action == "confirm" and rule is None else None,
        ruleStands=f"Its rule still stands. To remove it: probanda rules withdraw {hypothesis.id}"
        if stands
        else None,
    )


def _present(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
