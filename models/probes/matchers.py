"""How a declaration says which calls it means."""

from typing import Annotated, Literal, TypeVar, cast

from pydantic import BeforeValidator, Field

from .. import limits
from ..claims.steps import Outcome, Step
from ..claims.tables import Subject
from ..roles.acts import Role
from ..roles.globs import Glob, matches_command, matches_name, matches_path
from .base import Parameters

_Item = TypeVar("_Item")
_MAX_WORDING_CHARS = 120


def _listed(value: object) -> list[object]:
    values = list(cast(list[object], value)) if isinstance(value, list | tuple) else [value]
    if not values:
        raise ValueError("an empty list would match nothing; give at least 1 value")
    return values


def _tables(value: object) -> list[object]:
    tables = _listed(value)
    if not all(isinstance(table, dict | Parameters) for table in tables):
        raise ValueError('expected a table such as { command = "git commit" }, or a list of them')
    return tables


AnyOf = Annotated[tuple[_Item, ...], Field(max_length=limits.MAX_PATTERNS), BeforeValidator(_listed)]
"""Users write one value, or a list of which one has to match."""
Tables = Annotated[tuple[_Item, ...], Field(max_length=limits.MAX_MATCHERS), BeforeValidator(_tables)]


class Conditions(Parameters):
    """Every field that is given has to match. With none, any tool call does."""

    tool: AnyOf[Glob] | None = None
    role: AnyOf[Role | Literal["looking"]] | None = None
    path: AnyOf[Glob] | None = None
    command: AnyOf[Glob] | None = None
    outcome: AnyOf[Outcome] | None = None
    check: AnyOf[Subject] | None = None
    edit: bool | None = None
    piped: bool | None = None
    message: Literal["user", "assistant"] | None = None

    def matches(self, step: Step) -> bool:
        return (
            self.message == step.message
            and (self.role is None or not step.roles.isdisjoint(self.role))
            and (self.outcome is None or step.outcome in self.outcome)
            and (self.check is None or any(subject in self.check for subject in step.run.subjects))
            and self.edit in (None, step.edit)
            and self.piped in (None, step.piped)
            and (self.tool is None or any(matches_name(glob, step.tool) for glob in self.tool))
            and (
                self.command is None
                or (bool(step.command) and any(matches_command(glob, step.command) for glob in self.command))
            )
            and (self.path is None or any(matches_path(g, path) for g in self.path for path in step.paths))
        )

    def in_words(self) -> str:
        if self.message:
            return f"a message from the {self.message}"
        noun = "an edit" if self.edit else "a call"
        fields = {"tool": self.tool, "role": self.role, "path": self.path, "command": self.command}
        fields |= {"check": self.check, "outcome": self.outcome}
        given = [f"{name} {' or '.join(values)}" for name, values in fields.items() if values]
        return f"{noun} ({', '.join(given)})" if given else noun


class Matcher(Conditions):
    unless: Tables[Conditions] | None = None

    def matches(self, step: Step) -> bool:
        return super().matches(step) and not any(each.matches(step) for each in self.unless or ())


Matchers = Tables[Matcher]


def any_match(matchers: tuple[Matcher, ...] | None, step: Step) -> bool:
    return any(matcher.matches(step) for matcher in matchers or ())


def in_words(matchers: tuple[Matcher, ...]) -> str:
    words = " or ".join(matcher.in_words() for matcher in matchers)
    return words if len(words) <= _MAX_WORDING_CHARS else f"{words[: _MAX_WORDING_CHARS - 1]}…"
