"""How a declaration says which calls it means."""

import difflib
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, Self, TypeVar, cast

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from .. import limits
from ..claims.steps import Outcome, Step
from ..claims.tables import Subject
from ..errors import BadInput
from ..events import Amount
from ..roles.acts import Role
from ..roles.globs import Glob, matches_name, matches_path
from ..text.inline import inline_value
from .base import Parameters
from .invocations import has_flag, is_command

_Item = TypeVar("_Item")
Same = Literal["path", "key"]


def _listed(value: object) -> list[object]:
    values = list(cast(list[object], value)) if isinstance(value, list | tuple) else [value]
    if not values:
        raise ValueError("an empty list would match nothing; give at least 1 value")
    return values


def _tables(value: object) -> list[object]:
    if isinstance(value, str):  # JSON has no other way to hold the spelling that the error below asks for.
        with suppress(BadInput):
            value = inline_value(value)
    tables = _listed(value)
    if not all(isinstance(table, dict | Parameters) for table in tables):
        raise ValueError('expected a table such as { command = "git commit" }, or a list of them')
    return tables


def _dashed(flag: str) -> str:
    if not flag.startswith("-"):
        raise ValueError("a flag starts with - or --")
    return flag


AnyOf = Annotated[tuple[_Item, ...], Field(max_length=limits.MAX_PATTERNS), BeforeValidator(_listed)]
"""Users write one value, or a list of which one has to match."""
Tables = Annotated[tuple[_Item, ...], Field(max_length=limits.MAX_MATCHERS), BeforeValidator(_tables)]


class Conditions(Parameters):
    """Every field that is given has to match. With none, any tool call does."""

    tool: AnyOf[Glob] | None = None
    role: AnyOf[Role | Literal["looking"]] | None = None
    path: AnyOf[Glob] | None = None
    command: AnyOf[Glob] | None = None
    exact: bool | None = None
    outcome: AnyOf[Outcome] | None = None
    check: AnyOf[Subject] | None = None
    edit: bool | None = None
    piped: bool | None = None
    flag: AnyOf[Annotated[Glob, AfterValidator(_dashed)]] | None = None
    error: AnyOf[Glob] | None = None
    refused: bool | None = None
    ran: bool | None = None
    hidden: bool | None = None
    larger_than: Amount | None = None
    cwd: AnyOf[Glob] | None = None
    branch: AnyOf[Glob] | None = None
    message: Literal["user", "assistant"] | None = None
    claim: AnyOf[Glob] | None = None
    turn_end: Literal[True] | None = None

    @model_validator(mode="before")
    @classmethod
    def _known_fields(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for name in cast(dict[str, Any], given) if isinstance(given, dict) else ():
            if name not in known and name not in cls.model_fields:
                close = "".join(
                    f" (did you mean {each}?)" for each in difflib.get_close_matches(name, known, 1)
                )
                raise ValueError(f"{name[:20]}: not a known name{close}; use {', '.join(known)}")
        return cast(Any, given)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        given = [name for name in Conditions.model_fields if getattr(self, name) is not None]
        if (self.claim or self.turn_end) and len(given) > 1:
            raise ValueError("claim and turnEnd stand alone, as they match no call; give a list of matchers")
        if self.exact and not self.command:
            raise ValueError("exact goes with command")
        return self

    def matches(self, step: Step) -> bool:
        if self.turn_end or step.kind == "turn_end":
            return bool(self.turn_end) and step.kind == "turn_end"
        if self.claim or step.kind == "claim":
            return any(matches_name(glob, step.claim) for glob in self.claim or () if step.claim)
        return (
            self.message == step.message
            and (self.role is None or not step.roles.isdisjoint(self.role))
            and (self.outcome is None or step.outcome in self.outcome)
            and (self.check is None or any(subject in self.check for subject in step.run.subjects))
            and self.edit in (None, step.edit)
            and self.piped in (None, step.piped)
            and self.refused in (None, step.refused)
            and self.ran in (None, step.ran)
            and self.hidden in (None, step.hidden)
            and (self.larger_than is None or step.result_chars > self.larger_than)
            and (self.tool is None or any(matches_name(glob, step.tool) for glob in self.tool))
            and (self.command is None or any(map(self._names, step.spellings)))
            and (self.flag is None or any(has_flag(g, w) for g in self.flag for w in step.spellings[:1]))
            and (self.path is None or any(map(self.covers, step.paths)))
            and (self.error is None or any(matches_name(g, step.error) for g in self.error if step.error))
            and (self.cwd is None or any(matches_path(g, step.cwd) for g in self.cwd if step.cwd))
            and (self.branch is None or any(fnmatchcase(step.branch, g) for g in self.branch if step.branch))
        )

    def _names(self, words: tuple[str, ...]) -> bool:
        return any(is_command(glob, words, exact=bool(self.exact)) for glob in self.command or ())

    def covers(self, path: str) -> bool:
        return self.path is None or any(matches_path(glob, path) for glob in self.path)


class Matcher(Conditions):
    unless: Tables[Conditions] | None = None

    def matches(self, step: Step) -> bool:
        return super().matches(step) and not any(each.matches(step) for each in self.unless or ())


Matchers = Tables[Matcher]


def any_match(matchers: tuple[Matcher, ...] | None, step: Step) -> bool:
    return any(matcher.matches(step) for matcher in matchers or ())


def subjects_of(same: Same | None, matchers: tuple[Matcher, ...], step: Step) -> list[str]:
    """What a matching step is about. Without `same`, all steps are about one thing."""
    if same == "path":
        matching = [matcher for matcher in matchers if matcher.matches(step)]
        return [path for path in step.paths if any(matcher.covers(path) for matcher in matching)]
    return [""] if same is None else [step.key] if step.key else []
