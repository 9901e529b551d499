"""What a reader must be told beside a hypothesis's figures, and why one has no evidence."""

import difflib
from collections.abc import Mapping, Sequence

from ....models.errors import BadInput
from ....models.hypotheses.hypothesis import ImportedCounts, Terms
from ....models.hypotheses.proposals import Proposal
from ....models.hypotheses.standing import Reading, Standing
from ....models.hypotheses.wording import change_in_words, rate_words_of
from ....models.probes.only_after import OnlyAfter
from ....models.probes.registry import KINDS, build_probe
from ....models.text.times import format_time
from ....models.text.wording import counted, some_of
from ....projections.queries import facts
from ....projections.queries.recent_events import is_known
from ...wiring import Snapshot


def _notes_on_import(counts: ImportedCounts) -> list[str]:
    remarks = (
        (counts.assumed, "assumed to be violated, as no verdict was recorded"),
        (counts.unknown, "not counted, as no verdict was recorded or can be assumed"),
        (counts.late, "not counted, as Probanda judges that time itself"),
    )
    return [f"Imported evidence: {count:,} {remark}." for count, remark in remarks if count]


def roles_if_needed(snapshot: Snapshot, terms: Sequence[Terms]) -> Mapping[str, Mapping[str, int]]:
    return facts.calls_by_role(*snapshot) if any(each.kind == "plan-before-action" for each in terms) else {}


def notes_on(reading: Reading, calls_by_role: Mapping[str, Mapping[str, int]]) -> list[str]:
    """What a reader must know in order not to misread the figures."""
    terms, notes = reading.revision.terms, list[str]()
    if terms.kind not in KINDS:
        notes.append(f"The probe {terms.kind} is not installed here.")
    if reading.totals.catching_up:
        notes.append("It is still catching up with history, so its figures may change.")
    if change := reading.change:
        notes.append(f"Its rate has changed: {change_in_words(change, *rate_words_of(terms))}")
    if change and reading.is_outdated:
        notes.append(
            "Its totals mostly describe the time before that. To judge only the time since: "
            f"probanda review {reading.revision.hypothesis} refine --since {format_time(change.first.at)}"
        )
    if terms.kind == "plan-before-action":
        agents = [agent for agent in calls_by_role if terms.agent in (None, agent)]
        if never := sorted(agent for agent in agents if "planning" not in calls_by_role[agent]):
            notes.append(
                f"No planning tool was ever seen for {some_of(never, 3)}. The harness may offer none, "
                "so an unplanned burst may say nothing about the agent."
            )
    if isinstance(reading, Standing) and reading.confirmed_against_evidence:
        notes.append("It was confirmed while its evidence pointed the other way.")
    if isinstance(reading, Standing):
        notes += _notes_on_import(reading.imported_counts)
    return notes


def warnings_on(snapshot: Snapshot, proposal: Proposal, terms: Terms, now: int) -> list[str]:
    """Terms that may be meant, but are more often a slip. No other agent is named, for bound callers."""
    warnings: list[str] = []
    if proposal.since == "":
        warnings.append("since is empty, so it starts now; `all` judges the past too")
    if terms.since is not None and terms.since > now:
        warnings.append(f"since is in the future, so nothing counts before {format_time(terms.since)}")
    if terms.agent is not None and not is_known(*snapshot, terms.agent):
        warnings.append(
            f"no event of the agent {terms.agent} has been seen yet; `probanda status` lists the agents"
        )
    return warnings


def why_no_evidence(snapshot: Snapshot, reading: Reading) -> str:
    terms = reading.revision.terms
    sessions = facts.sessions_in_scope(*snapshot, terms)
    who = "any agent" if terms.agent is None else f"the agent {terms.agent}"
    if not sessions["all"]:
        known = [each["agent"] for each in facts.agents(*snapshot)]
        return f"No event has come from {who}." + (
            f" Known agents: {', '.join(known[:10])}." if known else ""
        )
    if not sessions["since"]:
        return (
            f"It starts at {format_time(terms.since or 0)}, and no event from {who} is that recent. "
            f"To judge the past too: probanda review {reading.revision.hypothesis} refine --since all"
        )
    if not sessions["main"]:
        return "All events since its start came from subagents, and it counts main sessions only."
    try:
        needs = (probe := build_probe(terms.kind, terms.parameters)).needs()
    except BadInput as error:
        return f"Its probe cannot run here: {error}."
    if isinstance(tool := terms.parameters.get("tool"), str):
        called = [each["tool"] for each in facts.tools(*snapshot, terms.agent)]
        if tool not in called:
            close = difflib.get_close_matches(tool, called, n=3)
            return f"No tool named {tool} has been called." + (
                f" Similar: {', '.join(close)}." if close else ""
            )
    labels = ", ".join(f"{name}={value}" for name, value in terms.labels.items())
    about_claims = isinstance(probe, OnlyAfter) and probe.judges_claims
    limits = [
        *(
            [" A reply is searched once, for the [[claims]] that are declared where it is read."]
            * about_claims
        ),
        *([f" Only events labelled {labels} count."] if labels else []),
        *([f" It stopped collecting at {format_time(until)}."] if (until := reading.revision.until) else []),
        *(
            [f" {counted(reading.totals.skipped, 'event')} could not be judged."]
            if reading.totals.skipped
            else []
        ),
    ]
    return (
        f"Evidence needs {needs}. That has not happened in "
        f"{counted(sessions['main'], 'session')}.{''.join(limits)}"
    )
