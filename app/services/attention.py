"""What needs attention, worst first: the heart of the report and of the dashboard's overview."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import orjson

from ...models.errors import BadInput
from ...models.hypotheses.standing import Standing
from ...models.report import (
    HABITS,
    Concern,
    change_concerns,
    claim_concern,
    discovery_concern,
    figure_of,
    hypothesis_concern,
    is_declared_claim,
    news_of,
    rules_concern,
    worst_first,
)
from ...models.text.json_object import Json
from ...projections.queries import facts
from ...projections.queries.recent_calls import Scope
from ..wiring import Probanda, Snapshot
from . import analysis
from .audit.results import broken_rules
from .changes import described, still_worse
from .discovery.listing import Discovered, discoveries_in


@dataclass(frozen=True)
class Assessment:
    concerns: list[Concern]
    discovered: Discovered
    changes: dict[str, Json]
    """Those for the worse, by id."""
    fine: list[str]
    not_advised: list[str]
    too_early: list[str]
    not_measured: list[str]
    rules_adopted: list[str]
    notes: list[str]
    """What could not be looked at."""


def assess(
    app: Probanda, found: Sequence[Standing], workspace: Path | None, agent: str | None = None
) -> Assessment:
    """With an `agent`, only its calls count, and the totals in `found` should be its own."""
    discovered, broken = discoveries_in(app, Scope(agent)), list[Json]()
    notes = [*filter(None, [discovered.note])]
    try:
        broken = broken_rules(app, workspace, agent) if workspace else []
    except BadInput as error:
        notes.append(f"Your rules were not checked: {error}")
    current = [each for each in discovered.discoveries if not each["stopped"] and not each["adopted"]]
    with_rule = [each for each in found if each.hypothesis.standing_rules]
    # An audit speaks for the checks that were kept from it, and a refuted hypothesis collects no more.
    covered = {row["id"] for row in broken} | {each.hypothesis.id for each in with_rule}
    judged = [each for each in found if each.hypothesis.id not in covered and each.status != "refuted"]
    bad = [each for each in judged if news_of(each) == "bad"]
    harmless = _not_worth_a_rule(app, bad, discovered.since, agent)
    own = [hypothesis_concern(each) for each in bad if each not in harmless and not is_declared_claim(each)]
    with app.reading() as snapshot:
        unbacked = [_claim_concern(snapshot, each, agent) for each in bad if is_declared_claim(each)]
        worse = still_worse(snapshot, found, agent)
    concerns = worst_first(
        sorted(unbacked, key=lambda concern: -concern.reach),
        change_concerns(worse),
        [rules_concern(broken)] if broken else [],
        [discovery_concern(each, name_projects=discovered.projects > 1) for each in current],
        sorted(own, key=lambda concern: -concern.reach),
    )
    early = [each.hypothesis.id for each in judged if news_of(each) == "early"]
    return Assessment(
        concerns,
        discovered,
        changes={each.id: described(each) for each in worse},
        fine=[figure_of(each) for each in judged if news_of(each) == "good" and not each.is_outdated],
        not_advised=[HABITS[each.revision.terms.kind] for each in harmless],
        too_early=[name for name in early if all(name != each.hypothesis for each in worse)],
        not_measured=[each.hypothesis.id for each in judged if news_of(each) == "unmeasured"],
        rules_adopted=[each.hypothesis.id for each in with_rule],
        notes=notes,
    )


def _claim_concern(snapshot: Snapshot, standing: Standing, agent: str | None) -> Concern:
    for latest in facts.evidence(*snapshot, standing.revision.key, 1, agent, violations_first=True):
        called = [each["tool"] for each in facts.tools(*snapshot, agent)]
        return claim_concern(standing, latest.session, orjson.loads(latest.detail)["summary"], called)
    return hypothesis_concern(standing)


def _not_worth_a_rule(
    app: Probanda, bad: Sequence[Standing], since: int | None, agent: str | None
) -> list[Standing]:
    habits = [
        each for each in bad if each.revision.terms.kind in HABITS and each.hypothesis.source == "starter"
    ]
    compared = analysis.comparisons(app, [each.hypothesis.id for each in habits], since, agent)
    return [
        each for each, found in zip(habits, compared, strict=True) if found["difference"]["call"] != "lower"
    ]
