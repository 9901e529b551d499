"""Questions put to history: backtests, comparisons and a rule's effect. Nothing is stored."""

from collections.abc import Sequence
from typing import Any

from ...models.engine.judge import Judge
from ...models.engine.meter import Sample
from ...models.errors import BadInput, Refused
from ...models.hypotheses.hypothesis import Hypothesis, Revision, Terms
from ...models.hypotheses.proposals import Proposal, moment, new_terms, refined_terms
from ...models.limits import MAX_SWEEP_VALUES
from ...models.roles.classify import Roles, RoleSettings
from ...models.stats.comparison import (
    COMPACTION,
    NO_VALUE,
    LabelMix,
    comparison_in_words,
    crossed,
    effect_in_words,
    effect_verdict,
    in_order,
    split_by,
    split_by_compaction,
)
from ...models.stats.differences import difference_of
from ...models.stats.effect import Exposure
from ...models.stats.false_discoveries import joint_calls
from ...models.stats.rates import Shares, rate_in_words, rate_of
from ...models.text.json_object import Json
from ...models.text.times import format_time, parse_duration
from ...models.text.wording import counted
from ...projections.queries import facts
from ...projections.queries.untimed import untimed_sessions
from ...streams.backtest import Backtested, backtest
from ..wiring import Probanda
from .hypotheses.caveats import notes_on, roles_if_needed
from .hypotheses.descriptions import reading_json
from .hypotheses.lookup import hypothesis_named

_SIDES = ("before", "since")
_CONFOUNDERS = ("model", "source")
_EDITED_ROLES = (
    "This used the edited tool roles. The stored results keep the earlier ones until `probanda replay`; "
    "`probanda replay --diff` shows what that would change."
)
_STORED_ROLES = "This used the tool roles of the stored results. The configuration has other [roles]."


def _judge(terms: Terms, until: int | None = None, **options: Any) -> Judge:
    return Judge(Revision(hypothesis="backtest", number=1, terms=terms, created_at=0, until=until), **options)


def _run(app: Probanda, judges: Sequence[Judge], roles: Roles | None = None) -> list[Backtested]:
    return backtest(app.pipeline.backend, judges, app.progress, roles=roles)


def _notes(app: Probanda, result: Backtested) -> list[str]:
    with app.reading() as snapshot:
        stored = roles_if_needed(snapshot, [result.judge.revision.terms])
    return notes_on(result.reading, {agent: stored[agent] for agent in stored.keys() - result.planners})


def backtests(
    app: Probanda,
    proposals: Sequence[Proposal],
    like: str | None = None,
    until: int | None = None,
    roles: RoleSettings | None = None,
) -> list[Json]:
    """One result for each proposal, over all of history unless it says otherwise. `like` gives their base.

    `roles` are tried in place of those that the stored results were built with.
    """
    if len(proposals) > MAX_SWEEP_VALUES:
        raise BadInput(f"a sweep takes at most {MAX_SWEEP_VALUES} values")
    now, base = app.now(), None
    if like is not None:
        with app.reading() as snapshot:
            base = hypothesis_named(snapshot, like).terms
    judges: list[Judge] = []
    for proposal in proposals:
        filled = (
            {"since": "all"} if base else {"since": "all", "statement": "Backtest", "prediction": "Backtest"}
        )
        proposal = proposal.model_copy(
            update={name: getattr(proposal, name) or filled[name] for name in filled}
        )
        terms = (
            refined_terms(proposal, base, now) if base else new_terms(proposal, app.config.hypotheses, now)
        )
        if until is not None and until <= (terms.since or 0):
            raise BadInput("until must be later than since")
        judges.append(_judge(terms, until))
    stored = app.pipeline.builder.position().generation.roles.settings
    edited = None if roles is None or roles == stored else Roles(roles)
    on_roles = [_EDITED_ROLES] if edited else [_STORED_ROLES] * (app.config.roles not in (None, stored))
    return [
        {
            **reading_json(result.reading),
            "wouldBeFinding": result.reading.is_finding,
            "roles": "edited" if edited else "stored",
            "notes": [*on_roles, *_notes(app, result)],
            "examples": [
                {"event": seen.event.id, "agent": seen.event.agent, "session": seen.event.session}
                | {"at": format_time(seen.at), "verdict": verdict, "detail": detail}
                for seen, _, verdict, detail in result.examples
            ],
        }
        for result in _run(app, judges, edited)
    ]


def _group(name: str, shares: Shares, bound: float, unit: str, hit: str) -> Json:
    rate = rate_of(shares, bound)
    return {"group": name, "rate": rate.model_dump(), "rateInWords": rate_in_words(rate, unit, hit)}


def split(app: Probanda, name: str, by: str, *crossed_with: str) -> Json:
    keys = list(dict.fromkeys([by, *crossed_with]))
    with app.reading() as snapshot:
        hypothesis = hypothesis_named(snapshot, name)
        terms = hypothesis.terms
        compactions = facts.first_compactions(*snapshot, terms.agent) if COMPACTION in keys else {}
    if "depth" in keys:
        terms = terms.model_copy(update={"main_session_only": False})
    splits = [split_by_compaction(compactions) if key == COMPACTION else split_by(key) for key in keys]
    [result] = _run(app, [_judge(terms, hypothesis.current.until, split=crossed(splits))])
    (unit, hit), groups = result.judge.probe.rate_words(), in_order(result.shares_by())
    reply: Json = {
        "id": hypothesis.id,
        "by": ", ".join(keys),
        "groups": [_group(group, shares, terms.bound, unit, hit) for group, shares in groups.items()],
        "notes": _notes(app, result),
    }
    together = joint_calls([(shares, terms.bound) for shares in groups.values()])
    for group, call in zip(reply["groups"], together, strict=True):
        group["jointCall"] = call
    if list(groups) == [NO_VALUE] and by != "tool":
        reply["notes"].append(
            f"No event in its scope has the label {by.removeprefix('label:')}. "
            "A split is by agent, tool, depth, compaction or label:NAME."
        )
    if COMPACTION in keys and not compactions:
        reply["notes"].append("No session in its scope has had a compaction.")
    if len(groups) == 2:
        difference = difference_of(*groups.values())
        first, second = groups
        words = comparison_in_words(difference, f"The share of {unit} that {hit}", first, second)
        reply |= {"difference": difference.model_dump(), "summary": words}
    return reply


def compare(app: Probanda, name: str, since: int | None = None) -> Json:
    """Whether planned, or probed, bursts fail less per call than the others."""
    return comparisons(app, [name], since)[0]


def comparisons(
    app: Probanda, names: Sequence[str], since: int | None, agent: str | None = None
) -> list[Json]:
    """In one pass over the history. `agent` narrows those about the fleet."""
    with app.reading() as snapshot:
        named = [hypothesis_named(snapshot, name) for name in names]
    results = _run(app, [_comparing(each, since, agent) for each in named]) if named else []
    return [_comparison(app, each.id, result) for each, result in zip(named, results, strict=True)]


def _comparing(hypothesis: Hypothesis, since: int | None, agent: str | None) -> Judge:
    own = hypothesis.terms
    terms = own.model_copy(
        update={"agent": own.agent or agent, "since": own.since if since is None else since}
    )
    judge = _judge(terms, hypothesis.current.until, compare=True)
    if judge.probe.groups is None:
        raise BadInput(
            f"{hypothesis.terms.kind} has no two groups of its own; split it with --by agent, "
            "tool, depth, compaction or a label"
        )
    return judge


def _comparison(app: Probanda, name: str, result: Backtested) -> Json:
    probe = result.judge.probe
    assert probe.groups is not None
    (wanted, other), shares, unit = probe.groups, result.shares_by(), probe.unit
    difference = difference_of(shares[other], shares[wanted])
    bound = shares[other].mean or 0
    return {
        "id": name,
        "groups": [
            _without_bound(_group(group, shares[group], bound, "calls", "failed"))
            for group in (wanted, other)
        ],
        "difference": difference.model_dump(),
        "summary": comparison_in_words(
            difference, "The failure rate per call", f"{other} {unit}", f"{wanted} {unit}"
        ),
        "notes": _notes(app, result),
    }


def _without_bound(group: Json) -> Json:
    return {
        "group": group["group"],
        "rate": {k: v for k, v in group["rate"].items() if k not in ("bound", "call")},
    }


def effect_range(
    at: str | None, baseline: str | None, now: int, prefix: str = ""
) -> tuple[int | None, int | None]:
    """The last two arguments of `effect`, from text. In a message, `prefix` goes before their names."""
    span = None if baseline is None else parse_duration(baseline)
    if span is None and baseline not in (None, "all"):
        raise BadInput(f"{prefix}baseline: expected a span such as 30d")
    when = moment(at, now, f"{prefix}at")
    if when is None and at is not None:
        raise BadInput(f"{prefix}at: expected a date, a time, or a span such as 7d")
    return when, span


def effect(
    app: Probanda, name: str, at: int | None = None, baseline_ms: int | None = None, agent: str | None = None
) -> Json:
    """The baseline is all of history or `baseline_ms` of it, not just the stretch behind the finding.

    `agent` narrows a hypothesis about the fleet.
    """
    with app.reading() as snapshot:
        hypothesis = hypothesis_named(snapshot, name)
        agent = hypothesis.terms.agent or agent
        starts = facts.session_starts(*snapshot, agent) if at is None else []
        untimed = untimed_sessions(*snapshot)
    turn = hypothesis.rule_written_at if at is None else at
    if turn is None:
        raise Refused(f"{hypothesis.id} has no written rule; name a moment with --at")
    terms = hypothesis.terms.model_copy(
        update={"agent": agent, "since": None if baseline_ms is None else max(0, turn - baseline_ms)}
    )
    calls = terms.model_copy(update={"kind": "tool-failure-rate", "parameters": {}})
    own, failures, *mixes = _run(
        app,
        [
            _judge(terms),
            _judge(calls),
            *(_judge(calls, split=split_by(f"label:{label}")) for label in _CONFOUNDERS),
        ],
    )

    newest = next((rule.text for rule in reversed(hypothesis.rules) if rule.written_at == turn), "")
    exposure = Exposure(hypothesis.id, newest, starts)

    unrecorded: set[tuple[str, str]] = set()

    def side(agent: str, session: str, sample: Sample) -> str:
        if (agent, session) in untimed:
            return "neither"
        # An agent reads its rules when a session starts, so a session belongs wholly to one side.
        in_force = exposure.of(agent, session, sample)
        if in_force is None and (in_force := sample.started_at >= turn) and at is None:
            unrecorded.add((agent, session))
        return "since" if in_force else "before"

    def by_side(result: Backtested) -> dict[str, Shares]:
        sides = {name: Shares() for name in (*_SIDES, "neither")}
        for name, sample in result.by_side(side):
            sides[name].add(sample.trials, sample.hits)
        return sides

    shares, failing, probe = by_side(own), by_side(failures), own.judge.probe
    difference = difference_of(shares["before"], shares["since"], disjoint=True)
    notes = _notes(app, own)
    if left_out := shares["neither"].sessions:
        notes.append(f"Left out, as their logs have no times: {counted(left_out, 'session')}.")
    if unrecorded:
        notes.append(
            f"Whether the rule was in force is not known for {counted(len(unrecorded), 'later session')}, "
            "for lack of a record of the instructions. Such a session counts as since."
        )
    changes = (
        LabelMix(
            label,
            ((name, sample.group, sample.trials) for name, sample in mix.by_side(side) if name in _SIDES),
        ).change()
        for label, mix in zip(_CONFOUNDERS, mixes, strict=True)
    )
    return {
        "id": hypothesis.id,
        "at": format_time(turn),
        "verdict": effect_verdict(difference),
        "summary": effect_in_words(
            difference, shares["before"], shares["since"], " that ".join(probe.rate_words())
        ),
        **{name: rate_of(shares[name], terms.bound).model_dump() for name in _SIDES},
        "difference": difference.model_dump(),
        "failureRate": {
            name: rate_of(failing[name], failures.judge.probe.default_bound()).model_dump() for name in _SIDES
        },
        "warnings": [warning for warning in changes if warning],
        "notes": notes,
    }
