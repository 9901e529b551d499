"""The stored sessions that worked on a repository."""

from dataclasses import dataclass
from functools import cache, partial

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


def sessions_of(app: Probanda, book: Rulebook, any_project: bool) -> Sessions:
    with app.reading() as snapshot:
        stored = places(*snapshot)
    belongs = cache(partial(belongs_to, str(book.root)))
    own = [each for each in stored if any_project or belongs(each.project, each.cwd)]
    return Sessions(
        project_at(str(book.root)),
        any_project,
        frozenset((each.agent, each.session) for each in own),
        sum(not each.depth for each in own),
        sum(not each.depth for each in stored),
    )
