"""A trial: the rule, what judges it, and how it ended."""

from typing import Annotated, Literal

from pydantic import Field

from ..events import Name
from ..hypotheses.hypothesis import Frozen, Prose, Revision, Terms
from ..probes.base import Parameters
from ..text.json_object import Json
from .results import Results

Ending = Literal["adopted", "dropped"]


class TrialRevision(Revision):
    """A trial's own copy of its hypothesis's terms."""


class TrialsConfig(Parameters):
    agents_may_start: bool = False


class Stop(Frozen):
    ending: Ending
    at: int
    by: Name
    results: Results
    """As they stood. An adopted rule reaches the other arm's sessions too, should they be resumed."""


class Trial(Frozen):
    id: Name
    hypothesis: Name
    rule: Prose
    salt: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
    terms: Terms
    """The hypothesis's, from the trial's start. They are its own, so no later review changes the measure."""
    started_at: int
    by: Name
    stop: Stop | None = None

    @property
    def status(self) -> Literal["running", "adopted", "dropped"]:
        return self.stop.ending if self.stop else "running"

    @property
    def revision(self) -> Revision:
        """What the engine runs for it, as it does for a hypothesis."""
        until = self.stop.at if self.stop else None
        return TrialRevision(
            hypothesis=self.id, number=1, terms=self.terms, created_at=self.started_at, until=until
        )

    @property
    def offer(self) -> Json:
        scope = {"agent": self.terms.agent, "labels": self.terms.labels}
        return {"trial": self.id, "salt": self.salt, "rule": self.rule, **scope}

    def concerns(self, agent: str | None) -> bool:
        """With None, any agent."""
        return agent is None or self.terms.agent in (None, agent)
