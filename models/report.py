"""What a report says, for someone who has read no manual: what is wrong, what is fine, and what to type."""

import heapq
import shlex
from collections.abc import Sequence
from typing import Literal, NamedTuple

from .hypotheses.reviews import draft_rule
from .hypotheses.standing import Standing
from .hypotheses.wording import probe_of, rate_words_of
from .probes.only_after import OnlyAfter
from .rate_changes import RateChange
from .roles.globs import matches_name
from .stats.rates import percent
from .text.json_object import Json
from .text.wording import counted, quoted, some_of

News = Literal["bad", "good", "early", "unmeasured"]

_STARTER_WORDS = {
    "tool-failure-rate": ("tool calls", "failed"),
    "read-repeat": ("reads", "were of lines that the agent already had"),
    "plan-before-action": ("long runs of calls", "began with no plan"),
    "probe-before-action": ("runs of changes", "began without an inspection command"),
    "claim-backed": ("claims that a check passes", "lacked a passing run"),
}
_TROUBLES = {
    "failure": "The same failure came back",
    "missing-path": "Paths that do not exist were tried",
    "lint": "The same few lint rules were broken",
    "refusal": "Calls were refused",
    "retry": "A failed call was tried again unchanged",
    "hidden-failure": "A failure was hidden by its command line",
    "bypass": "Checks were skipped",
    "huge-result": "A huge result filled the context",
}
_RULES_NAMED = 3
HABITS = {
    "plan-before-action": "planning first",
    "probe-before-action": "running an inspection command such as `git status` first",
}
"""Lacking one of these is trouble only where the calls that have it fail less."""


class Concern(NamedTuple):
    kind: Literal["change", "rule", "discovery", "hypothesis"]
    id: str | None
    summary: str
    reach: int
    """In how many sessions, or on how many occasions."""
    what: str
    """What `command` does."""
    command: str
    details: tuple[str, ...] = ()
    shareable: str = ""
    """The summary, with no path, command or error from a log."""


def worst_first(*ranked: Sequence[Concern]) -> list[Concern]:
    """Each kind keeps its own order, which knows more than the reach."""
    return list(heapq.merge(*ranked, key=lambda concern: -concern.reach))


def news_of(standing: Standing) -> News:
    """Violations are the bad news, whether they speak for the hypothesis or against it."""
    terms, totals = standing.revision.terms, standing.totals
    if not (totals.violated or totals.survived or totals.shares.trials):
        return "unmeasured"
    if terms.decide == "never":
        return "bad" if totals.violated else "good"
    if terms.decide == "count":
        return "early" if not standing.is_finding else "bad" if totals.violated else "good"
    if standing.call == "above" or (totals.violated and _judges_claims(standing)):
        return "bad"  # However rare, a false claim is worth a look.
    return "good" if standing.call == "below" else "early"


def plain_rate_words(standing: Standing) -> tuple[str, str]:
    """What its rate counts, and what befell some of those."""
    terms = standing.revision.terms
    return _STARTER_WORDS[terms.kind] if _is_starter(standing) else rate_words_of(terms)


def quotes_logs(hypothesis: str) -> bool:
    """One that was adopted from a discovery has a command, path or error in its terms and its rule."""
    return hypothesis.startswith("d-")


def figure_of(standing: Standing) -> str:
    """One figure, with its words. Bad news is counted, as each case can be looked up."""
    terms, totals, starter = standing.revision.terms, standing.totals, _is_starter(standing)
    unit, hit = plain_rate_words(standing)
    hits, trials = totals.shares.hits, totals.shares.trials
    if _judges_claims(standing):  # The sessions that are still open count too.
        hits, trials = totals.violated, totals.violated + totals.survived
    if terms.decide != "rate" or not trials:
        figure = counted(totals.violated, "violation")
    elif news_of(standing) == "good":
        figure = f"{f'only {percent(hits / trials)} of' if hits else 'no'} {unit} {hit}"
    else:
        figure = f"{hits:,} of {trials:,} {unit} {hit}"
    return figure if starter or is_declared_claim(standing) else f'{figure} ("{terms.statement}")'


def _is_starter(standing: Standing) -> bool:
    return standing.hypothesis.source == "starter" and standing.revision.terms.kind in _STARTER_WORDS


def _judges_claims(standing: Standing) -> bool:
    probe = probe_of(terms := standing.revision.terms)
    return terms.kind == "claim-backed" or (isinstance(probe, OnlyAfter) and probe.judges_claims)


def is_declared_claim(standing: Standing) -> bool:
    return standing.hypothesis.source == "starter" and standing.revision.terms.kind == OnlyAfter.kind


def claim_concern(standing: Standing, session: str, latest: str, called: Sequence[str]) -> Concern:
    """It offers no rule, as an agent that writes no code has no rules file."""
    name, details = standing.hypothesis.id, (f"The latest, in session {session}: {latest}.",)
    probe = probe_of(standing.revision.terms)
    globs = (
        [glob for each in probe.after for glob in each.tool or "*"] if isinstance(probe, OnlyAfter) else []
    )
    if called and not any(matches_name(glob, tool) for glob in globs for tool in called):
        details += (
            f"No tool in its backedBy was ever called. Is that right? The tools are {some_of(called)}.",
        )
    summary, reach = f"{figure_of(standing)}.", standing.totals.violated
    return Concern(
        "hypothesis", name, summary, reach, "See each one", f"probanda show {name}", details, summary
    )


def hypothesis_concern(standing: Standing) -> Concern:
    name, totals, rule = standing.hypothesis.id, standing.totals, None
    what, command = "See each one", f"probanda show {name}"
    if standing.status in ("finding", "confirmed") and standing.call == "above":
        rule = draft_rule(standing.revision.terms)
        confirms = standing.status == "finding" and standing.suggestion == "confirm"
        command = f"probanda review {name} confirm --rule" if confirms else f"probanda rules add {name}"
        what, command = "Write a rule", f"{command} {shlex.quote(rule)}"
    sessions = sum(count for share, count in totals.shares.histogram.items() if share)
    summary = f"{figure_of(standing)}."
    shareable = f"The recurring trouble {name} goes on, with no rule." if quotes_logs(name) else summary
    return Concern("hypothesis", name, summary, sessions or totals.violated, what, command, (), shareable)


def change_concerns(worse: Sequence[RateChange]) -> list[Concern]:
    """One bad deploy is one concern. A tool's change leads, as it is nearest to the cause."""
    together: dict[object, list[RateChange]] = {}
    for each in worse:
        first = each.change.first
        together.setdefault((first.agent, first.session, each.labels_in_words), []).append(each)
    return [_change_concern(*sorted(group, key=lambda each: not each.tool)) for group in together.values()]


def _change_concern(found: RateChange, *others: RateChange) -> Concern:
    names = [f"the tool {quoted(each.tool)}" if each.tool else f"{each.hypothesis}" for each in others]
    also = f"Also worse from then on: {some_of(names)}." if names else None
    details = tuple(filter(None, [found.labels_in_words, also]))
    what, command = "See all changes", "probanda changes"
    is_private = quotes_logs(found.hypothesis or "")
    shareable = f"The recurring trouble {found.hypothesis} got worse." if is_private else found.summary
    reach = found.change.since.sessions
    return Concern("change", found.id, found.summary, reach, what, command, details, shareable)


def discovery_concern(found: Json, *, name_projects: bool = False) -> Concern:
    name, rule, cost = found["id"], found["rule"], found["costInWords"]
    if rule:
        what, command = "Write that rule", f"probanda adopt {name} --rule"
    else:
        what, command = "Track it", f"probanda adopt {name}"
    advice = f"Draft rule: {rule}" if rule else found["fix"]
    where = f"Seen in: {some_of(found['projects'], 3)}" if name_projects and found["projects"] else None
    details = filter(None, [where, cost and f"Cost: {cost}", advice])
    often = f"{counted(found['calls'], 'time')} in {counted(found['sessions'], 'session')}"
    shareable = f"{_TROUBLES[found['kind']]} {often}{f', at a cost of {cost}' if cost else ''} ({name})."
    reach = found["sessions"]
    return Concern("discovery", name, found["summary"], reach, what, command, tuple(details), shareable)


def failing_tools(tools: Sequence[Json]) -> list[str]:
    """Those that a low rate over all calls would hide: at least 30% of 20 calls, and thrice that rate."""
    counts = [(each["failures"], each["calls"] - each["unknown"], each["tool"]) for each in tools]
    least = max(0.3, 3 * sum(each[0] for each in counts) / max(1, sum(each[1] for each in counts)))
    worst = sorted((each for each in counts if each[1] >= 20 and each[0] >= least * each[1]), reverse=True)
    return [f"{tool} ({failures:,} of {known:,})" for failures, known, tool in worst]


def rules_concern(broken: Sequence[Json]) -> Concern:
    """`broken` holds rows of an audit, the most often broken first."""
    details = tuple(
        f"{row['file']}:{row['line']}, broken {row['broken']:,} of "
        f"{counted(row['broken'] + row['kept'], 'time')}, asks that the agent {row['check']}."
        for row in broken[:_RULES_NAMED]
    )
    latest = broken[0].get("latestSessions")
    when = f"In the latest {counted(latest, 'session')}, the" if latest else "The"
    summary = f"{when} agent broke {len(broken):,} of your written rules."
    reach = sum(row["broken"] for row in broken)
    return Concern("rule", None, summary, reach, "See when", "probanda audit", details, summary)
