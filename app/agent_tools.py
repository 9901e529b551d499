"""Carries out an agent's tool calls. Every front shares this, so an agent has the same rights in each."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import ValidationError

from ..models.errors import BadInput, NotFound, Refused, describe
from ..models.hypotheses import Action
from ..models.jsontext import all_storable
from ..models.proposals import Proposal, proposal_from
from .agent_tools_arguments import TOOLS, Add, Arguments, Json, Listing, ReflectionConfig, Review

_LISTED = (
    *("id", "status", "statement", "prediction", "agent", "probe", "threshold", "support", "refute"),
    *("direction", "lean", "suggestion", "rateInWords", "notes"),
)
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
    def reflection(self, action: str, changes: Mapping[str, Any]) -> Json: ...


@dataclass(frozen=True)
class Toolbox:
    desk: Desk
    runs_commands: bool = False

    def call(self, name: str, arguments: Mapping[str, Any]) -> Json:
        """Raises a ProbandaError whose message is meant for the agent."""
        match _read(name, arguments):
            case Add() as given:
                return self._add(given)
            case Listing(status=status):
                return {"hypotheses": [_brief(each) for each in self.desk.listed(status)]}
            case Review() as given:
                return self._review(given)
            case ReflectionConfig() as given:
                return self._reflection(given)
            case _:
                return self._findings()

    def _add(self, given: Add) -> Json:
        fields = given.model_dump(exclude_none=True)
        terms = {name: fields.pop(name, None) for name in ("statement", "prediction", "threshold", "since")}
        source, agent = fields.pop("source", None) or self.desk.agent, self.desk.agent
        if fields.pop("agent", agent) != agent:
            raise Refused(f"a hypothesis that is added this way is about you, {agent}")
        proposal = proposal_from({**terms, "source": source, "agent": agent, "probe": fields})
        return {**self.desk.add(proposal), "agent": agent}

    def _findings(self) -> Json:
        own = [each for each in self.desk.listed("finding") if each["agent"] == self.desk.agent]
        shown = [self.desk.shown(each["id"], _LATEST_EVIDENCE) for each in own]
        return {"findings": [{**_brief(each), "evidence": _pieces(each["evidence"])} for each in shown]}

    def _review(self, given: Review) -> Json:
        seen = self.desk.shown(given.id, 1)
        if seen["agent"] != self.desk.agent:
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
        return self.desk.review(seen["id"], given.verdict, proposal_from(changes), rule, given.resolution)

    def _reflection(self, given: ReflectionConfig) -> Json:
        changes = given.model_dump(exclude_none=True, exclude={"action"})
        if changes and given.action != "set":
            raise BadInput(f"settings go with the action set, not with {given.action}")
        return self.desk.reflection(given.action, changes)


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


def _brief(hypothesis: Json) -> Json:
    """It goes into a context window."""
    return {name: hypothesis[name] for name in _LISTED if name in hypothesis}


def _pieces(evidence: list[Json]) -> list[Json]:
    kept = "at", "verdict", "supports", "detail"
    return [{name: piece[name] for name in kept} for piece in evidence[-_LATEST_EVIDENCE:]]
