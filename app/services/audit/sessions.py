"""The stored sessions that worked on a repository."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cache, partial
from itertools import accumulate

from ....projections.queries.places import places
from ....sources.repositories import belongs_to, project_at
from ...wiring import Probanda
from .rulebook import Rulebook


@dataclass(frozen=True)
class Sessions:
    project: str
    any_project: bool
    own: frozenset[tuple[str, str]]
    """By agent and session, subagents' included."""
    main: int
    """How many of those are no subagent's."""
    stored: int
    """Of all projects, without subagents'."""
    is_cut: bool = False
    """Only the latest of its sessions are among them."""


def sessions_of(
    app: Probanda, book: Rulebook, any_project: bool, most_calls: int | None = None, agent: str | None = None
) -> Sessions:
    """With `most_calls`, the latest sessions up to the one that reaches that many."""
    with app.reading() as snapshot:
        stored = [each for each in places(*snapshot) if agent in (None, each.agent)]
    belongs = cache(partial(belongs_to, str(book.root)))
    own = [each for each in stored if any_project or belongs(each.project, each.cwd)]
    own.sort(key=lambda each: each.at, reverse=True)
    reached = len(own) if most_calls is None else bisect_left([*accumulate(e.calls for e in own)], most_calls)
    own, older = own[: reached + 1], own[reached + 1 :]
    return Sessions(
        project_at(str(book.root)),
        any_project,
        frozenset((each.agent, each.session) for each in own),
        sum(not each.depth for each in own),
        sum(not each.depth for each in stored),
        bool(older),
    )
