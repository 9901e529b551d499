"""Makes a hypothesis of a discovery, and puts a rule against it in force."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from ....models.decisions import RuleChanged
from ....models.discovery.hypotheses import hypothesis_id, proposal_for
from ....models.errors import BadInput, NotFound, Refused
from ....models.hypotheses.hypothesis import Hypothesis
from ....models.hypotheses.proposals import new_terms
from ....models.rules.block import clean_rule
from ....models.text.json import storable
from ....models.text.json_object import Json
from ....models.text.wording import some_of
from ....projections import hypothesis_store
from ....projections.queries.recent_calls import Scope
from ....sources.repositories import belongs_to
from ....streams.pipeline import new_id
from ...wiring import Probanda
from .. import analysis, rules
from ..hypotheses import lifecycle
from ..hypotheses.lookup import standing_of
from .listing import EVERYTHING, Discovered, adoptions, discover


def adopt(
    app: Probanda,
    name: str,
    scope: Scope = EVERYTHING,
    *,
    rule: str | Literal[True] | None = None,
    workspace: Path | None = None,
    by: str | None = None,
    found: Discovered | None = None,
) -> Json:
    """A `rule` of True is the draft. With no `workspace`, it is logged and left for `rules sync` to write.

    `found` is what the caller has discovered in this scope already.
    """
    text = clean_rule(storable(rule)) if isinstance(rule, str) else None
    found = found or discover(app, scope)
    with app.reading() as snapshot:
        known = adoptions(hypothesis_store.hypotheses(*snapshot), scope.agent)
    own = {key: each for key, each in known.items() if each.terms.agent == scope.agent}
    listed = {each["id"]: each for each in found.discoveries}
    chosen = _named(name, {*listed, *own})
    draft = listed[chosen]["rule"] if chosen in listed else None
    if rule is True:
        if draft is None:
            raise Refused(
                f'the history supports no draft rule; write your own: probanda adopt {chosen} --rule "TEXT"'
            )
        text = clean_rule(draft)
    if chosen not in own:
        _add(app, listed[chosen], found, scope, by or lifecycle.whoever())
    with app.reading() as snapshot:
        standing = standing_of(snapshot, hypothesis_id(chosen, scope.agent))
    hypothesis = standing.hypothesis
    reply: Json = {"id": hypothesis.id, "status": standing.status, "statement": hypothesis.terms.statement}
    reply |= {"new": chosen not in own, "agent": hypothesis.terms.agent, "labels": hypothesis.terms.labels}
    if text is None:
        return reply | ({"ruleDraft": draft} if draft and not hypothesis.standing_rules else {})
    reply |= {"rule": text} | put_in_force(app, hypothesis, text, workspace)
    if workspace and "file" in reply and found.projects > 1 and chosen in listed:
        reply |= _project_warning(hypothesis, listed[chosen]["projects"], workspace)
    return reply


def _project_warning(hypothesis: Hypothesis, projects: list[str], workspace: Path) -> Json:
    """A harness keeps all projects' transcripts in one folder, so a report mixes their troubles."""
    if not projects or any(belongs_to(str(workspace.resolve()), each, None) for each in projects):
        return {}
    return {
        "projectWarning": f"This trouble was seen in {some_of(projects, 3)}, and not in this project. If the "
        f"rule belongs elsewhere, run `probanda rules withdraw {hypothesis.id}`, and adopt it again there."
    }


def _named(name: str, ids: set[str]) -> str:
    start = name.partition(".")[0].removeprefix("d-")
    matches = sorted(each for each in ids if start and each.startswith(f"d-{start}"))
    if not matches:
        raise NotFound(
            f"there is no discovery {name[:80]!r}; `probanda discover` lists them, and adopt needs the same "
            "--agent, --label and --since"
        )
    if len(matches) > 1:
        raise BadInput(f"{name!r} could be {', '.join(matches[:5])}")
    return matches[0]


def _add(app: Probanda, discovery: Json, found: Discovered, scope: Scope, source: str) -> None:
    if found.projects > 1 and len(discovery["projects"]) == 1:  # Its rule is no use to the other projects.
        scope = replace(scope, labels={**scope.labels, "project": discovery["projects"][0]})
    proposal = proposal_for(discovery["summary"], discovery["probe"], scope.agent, scope.labels, found.since)
    [tried] = analysis.backtests(app, [proposal], None, None)
    rate = tried["rate"]["mean"] or tried["support"] / max(1, tried["support"] + tried["refute"])
    now, proposal = app.now(), proposal.model_copy(update={"bound": max(0.001, round(rate / 2, 3))})
    terms = new_terms(proposal, app.config.hypotheses, now)
    # Losing the race to another adoption is fine.
    lifecycle.log_added(app, [(hypothesis_id(discovery["id"], scope.agent), source, terms)], now)


def put_in_force(app: Probanda, hypothesis: Hypothesis, text: str, workspace: Path | None) -> Json:
    if text not in [each.text for each in hypothesis.standing_rules]:
        adopted = RuleChanged(
            id=new_id(), at=app.now(), hypothesis=hypothesis.id, text=text, change="adopted"
        )
        app.pipeline.decide([adopted])
    return rules.write(app, hypothesis, text, workspace) if workspace else {}
