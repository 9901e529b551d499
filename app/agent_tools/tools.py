"""Carries out an agent's tool calls. Every front shares this, so an agent has the same rights in each."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from pydantic import ValidationError

from ...models.errors import BadInput, NotFound, Refused, describe
from ...models.hypotheses.hypothesis import Action
from ...models.hypotheses.proposals import Proposal, proposal_from
from ...models.rules.advice import sync_command
from ...models.text.json import all_storable
from ...models.text.json_object import Json
from .. import experiments
from ..services.rules import not_written
from ..wiring import Probanda
from .arguments import (
    TOOLS,
    Add,
    Adopt,
    Arguments,
    AuditCheck,
    AuditRules,
    Autoresearch,
    Discover,
    Listing,
    ReflectionConfig,
    Review,
    TrialAction,
)

_LISTED = (
    *("id", "status", "statement", "prediction", "agent", "probe", "threshold", "support", "refute"),
    *("direction", "lean", "suggestion", "rateInWords", "notes"),
)
_DISCOVERED = (
    *("id", "summary", "calls", "sessions", "lastSeen", "stopped", "example", "fix", "rule", "tokens"),
    "adopted",
)
_OF_A_TRIAL = ("id", "status", "call", "summary", "warnings", "estimate")
_LATEST_EVIDENCE = 5


class Desk(Protocol):
    """Where the hypotheses are kept: the store itself, or a server. It acts for one agent."""

    @property
    def agent(self) -> str: ...
    def add(self, proposal: Proposal) -> Json: ...
    def listed(self, status: str | None) -> list[Json]: ...
    def shown(self, hypothesis: str, last: int) -> Json: ...
    def review(
        self, hypothesis: str, action: Action, changes: Proposal, rule: str | None, resolution: str | None
    ) -> Json: ...
    def discoveries(self, since: str | None, top: int) -> list[Json]: ...
    def adopt(self, discovery: str, since: str | None, rule: str | None) -> Json: ...
    def trial(self, hypothesis: str) -> Json: ...
    def start_trial(self, hypothesis: str, rule: str) -> Json: ...
    def reflection(self, action: str, changes: Mapping[str, Any]) -> Json: ...


@dataclass(frozen=True)
class Toolbox:
    agent: str
    workspace: Path
    open_desk: Callable[[], AbstractContextManager[Desk]]
    runs_commands: bool = False
    open_store: Callable[[], AbstractContextManager[Probanda]] | None = None
    """None where the sessions are on a server."""
    writes_checks: bool = False

    def call(self, name: str, arguments: Mapping[str, Any]) -> Json:
        """Raises a ProbandaError whose message is meant for the agent."""
        given = _read(name, arguments)
        if isinstance(given, Autoresearch):  # It works while the store is unreachable.
            return self._experiment(given)
        if isinstance(given, AuditRules | AuditCheck):
            from .audits import Auditor  # The other tools do not pay for a Markdown parser.

            auditor = Auditor(self.workspace, self.open_store, self.writes_checks)
            return auditor.check(given) if isinstance(given, AuditCheck) else auditor.unchecked()
        with self.open_desk() as desk:
            match given:
                case Add():
                    return _add(desk, given)
                case Listing():
                    return {"hypotheses": [_brief(each) for each in desk.listed(given.status)]}
                case Review():
                    return _review(desk, given)
                case Discover():
                    found = desk.discoveries(given.since, given.top)
                    return {"discoveries": [_brief(each, _DISCOVERED) for each in found]}
                case Adopt():
                    return _checked(desk, desk.adopt(given.id, given.since, given.rule or None), given.rule)
                case TrialAction():
                    return _trial(desk, given)
                case ReflectionConfig():
                    return _reflection(desk, given)
                case _:
                    return _findings(desk)

    def _experiment(self, given: Autoresearch) -> Json:
        if given.action == "run" and not self.runs_commands:
            raise Refused(
                "this server runs no commands, as its owner has not started it with --allow-commands. "
                "`probanda experiment run -- COMMAND` does the same from a shell"
            )
        parameters = given.model_dump(exclude_none=True, exclude={"action"})
        reply = experiments.act(None, self.workspace, given.action, agent=self.agent, **parameters)
        return {name: value for name, value in reply.items() if name != "history"}  # `text` shows it.


def _add(desk: Desk, given: Add) -> Json:
    fields = given.model_dump(exclude_none=True)
    terms = {name: fields.pop(name, None) for name in ("statement", "prediction", "threshold", "since")}
    source, agent = fields.pop("source", None) or desk.agent, desk.agent
    if fields.pop("agent", agent) != agent:
        raise Refused(f"a hypothesis that is added this way is about you, {agent}")
    proposal = proposal_from({**terms, "source": source, "agent": agent, "probe": fields})
    return {**desk.add(proposal), "agent": agent}


def _findings(desk: Desk) -> Json:
    own = [each for each in desk.listed("finding") if each["agent"] == desk.agent]
    shown = [desk.shown(each["id"], _LATEST_EVIDENCE) for each in own]
    return {"findings": [{**_brief(each), "evidence": _pieces(each["evidence"])} for each in shown]}


def _review(desk: Desk, given: Review) -> Json:
    seen = desk.shown(given.id, 1)
    if seen["agent"] != desk.agent:
        about = "the whole fleet" if seen["agent"] is None else "another agent"
        raise Refused(f"{seen['id']} is about {about}, and you review only your own")
    probe = {**(given.new_parameters or {}), **({"polarity": given.polarity} if given.polarity else {})}
    if given.verdict != "refine" and given.polarity == seen["probe"]["polarity"]:
        del probe["polarity"]  # Restating it changes nothing.
    changes = {
        "statement": given.new_statement or None,
        "prediction": given.new_prediction or None,
        "threshold": given.new_threshold,
        "probe": probe,
    }
    rule = given.rule_draft or None
    reply = desk.review(seen["id"], given.verdict, proposal_from(changes), rule, given.resolution)
    return _checked(desk, reply, rule)


def _checked(desk: Desk, reply: Json, rule: str | None) -> Json:
    """Says so if a rule reached no file."""
    if rule and not reply.keys() & {"file", "ruleError"}:
        cause = Refused("the workspace is read-only, or the file links to a place outside it")
        reply |= not_written(cause, sync_command(desk.agent, desk.shown(reply["id"], 1).get("labels", {})))
    return reply


def _trial(desk: Desk, given: TrialAction) -> Json:
    """The reply leaves out the rule, as the session that asks may be one that is to go without."""
    if (given.action == "start") != bool(given.rule):
        raise BadInput("rule: goes with the action start, which needs one")
    reply = desk.start_trial(given.id, given.rule) if given.rule else desk.trial(given.id)
    return {name: reply[name] for name in _OF_A_TRIAL if name in reply}


def _reflection(desk: Desk, given: ReflectionConfig) -> Json:
    changes = given.model_dump(exclude_none=True, exclude={"action"})
    if changes and given.action != "set":
        raise BadInput(f"settings go with the action set, not with {given.action}")
    return desk.reflection(given.action, changes)


def _read(name: str, arguments: Mapping[str, Any]) -> Arguments:
    """Models often send null for what they mean to leave out."""
    if name not in TOOLS:
        raise NotFound(f"there is no tool {name[:80]!r}; the tools are {', '.join(TOOLS)}")
    try:
        return TOOLS[name].model_validate(
            all_storable({key: value for key, value in arguments.items() if value is not None})
        )
    except ValidationError as error:
        raise BadInput(describe(error)) from None


def _brief(whole: Json, names: tuple[str, ...] = _LISTED) -> Json:
    """It goes into a context window."""
    return {name: whole[name] for name in names if name in whole}


def _pieces(evidence: list[Json]) -> list[Json]:
    kept = "at", "verdict", "supports", "detail"
    return [{name: piece[name] for name in kept} for piece in evidence[-_LATEST_EVIDENCE:]]
