"""What a page is asked for, and which hypotheses its reader may see."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from ...models.errors import BadInput, NotFound, describe
from ...models.hypotheses.hypothesis import Hypothesis, Status, Terms
from ...models.text.json import storable
from ...projections import hypothesis_store
from ..wiring import Snapshot

Text = Annotated[str, Field(max_length=4096)]
Count = Annotated[int, Field(ge=0, lt=2**62)]


class Filters(BaseModel):
    """The query of any page. Each page reads those that it has a use for."""

    agent: Text | None = None
    q: Text | None = None
    status: Status | Literal["all"] | None = None
    page: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    before: Text | None = None
    days: Annotated[int, Field(ge=0, le=3660)] | None = None
    revision: Annotated[int, Field(ge=1)] | None = None
    side: Literal["for", "against"] | None = None
    all_groups: bool = False
    done: Text | None = None
    session: Text | None = None
    event: Text | None = None
    start: Count | None = None
    end: Count | None = None
    tool: Text | None = None
    cause: Text | None = None
    alike: bool = False
    since: Text | None = None
    until: Text | None = None
    hypothesis: Text | None = None
    to: Literal["failure", "previous-failure", "violation", "end"] | None = None
    sort: Literal["oldest", "project", "label", "calls", "failures", "violations", "tokens"] | None = None
    project: Text | None = None
    label: Text | None = None
    failures: Count | None = None
    violations: Count | None = None
    tokens: Count | None = None
    blind: bool = False
    window: Text | None = None
    concurrent: bool = False
    study: Text | None = None


def filters_from(query: dict[str, str]) -> Filters:
    try:
        return Filters.model_validate({name: storable(value) for name, value in query.items() if value})
    except ValidationError as error:
        raise BadInput(describe(error)) from None


@dataclass(frozen=True)
class Viewing:
    snapshot: Snapshot
    filters: Filters
    now: int
    bound: bool = False
    """The reader may see only the agent in `filters`."""

    @property
    def agent(self) -> str | None:
        return self.filters.agent

    def covers(self, terms: Terms) -> bool:
        """The figures of a hypothesis about the fleet are other agents' too, so a bound reader gets none."""
        if self.bound:
            return terms.agent == self.agent
        return self.agent is None or terms.agent in (None, self.agent)

    def hypothesis(self, name: str) -> Hypothesis:
        for each in hypothesis_store.hypotheses_starting(*self.snapshot, name):
            if each.id == name and (not self.bound or self.covers(each.terms)):
                return each
        raise NotFound(f"there is no hypothesis {name[:80]!r}" + f" about {self.agent}" * self.bound)

    def page_of(self, rows: list[Any], size: int) -> dict[str, Any]:
        """For lists that are short enough to hold whole."""
        pages = max(1, -(-len(rows) // size))
        number = min(self.filters.page, pages)
        shown = rows[(number - 1) * size : number * size]
        return {"rows": shown, "total": len(rows), "number": number, "pages": pages}
