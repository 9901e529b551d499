"""A declared probe, with what it checks in plain words."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..text.json_object import Json
from ..text.wording import either
from .commands import Command


@dataclass(frozen=True)
class Check:
    probe: Json
    words: str


def listed(codes: Iterable[str]) -> str:
    return either(f"`{code}`" for code in codes)


def texts(commands: Iterable[Command]) -> str:
    return listed(each.text for each in commands)
