"""Options that several commands share, and their reading."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...models.errors import BadInput
from ...models.text.json import storable


def _storable(value: str | None) -> str | None:
    return None if value is None else storable(value)


def _agents() -> list[str]:
    from .completion import agents  # Only a Tab pays for it.

    return agents()


def _hypothesis_ids() -> list[tuple[str, str]]:
    from .completion import hypothesis_ids

    return hypothesis_ids()


JsonFlag = Annotated[bool, Option("--json", help="Print one JSON value.")]
Agent = Annotated[str | None, Option(help="Only this agent.", callback=_storable, autocompletion=_agents)]
HypothesisId = Annotated[
    str,
    Argument(metavar="ID", help="A hypothesis's id, or the start of it.", autocompletion=_hypothesis_ids),
]
Workspace = Annotated[Path, Option(help="The folder that holds AGENTS.md.")]


def pairs(option: str, given: Iterable[str] | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for each in given or ():
        name, equals, value = storable(each).partition("=")
        if not equals or not name.strip():
            raise BadInput(f"{option}: expected NAME=VALUE, not {each[:80]!r}")
        found[name.strip()] = value
    return found
