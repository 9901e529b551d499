"""What one part of a file allows, though a rule in another part seems to rule it out."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from ..text.lazy_pattern import lazy_pattern
from .commands import Command, commands_in
from .forms.branches import prefixes_shown
from .markdown import Passage
from .orders import Ban, BranchNames, Duty, Order, Reading
from .sentences import split_sentences

_CODE = lazy_pattern(r"`([^`]+)`")
_WARNS = lazy_pattern(r"(?i)\b(?:never|not|don.t|avoid|instead|wrong|bad|incorrect|forbidden)\b|[❌✗]")
_PERMITS = lazy_pattern(
    r"(?i)\b(?:(?:may|can) (?:still |also )?(?:be (?:run|used)|run|use)|only (?:use|run) (?:this|it)"
    r"|(?:is|are) (?:fine|ok|okay|allowed|acceptable))\b"
)
_LEASE = "--force-with-lease"
_OFFERS_LEASE = lazy_pattern(rf"(?i)(?<!not )(?<!never )(?<!n.t )\b(?:use|prefer|with)\b[^.]{{0,30}}{_LEASE}")
_VARIANT = lazy_pattern(r"[:-](?:fix|watch|cov|coverage|ui|verbose)$")


class Allowances:
    def __init__(self, passages: Sequence[Passage], orders: Sequence[Order]) -> None:
        self._passages, self._orders = passages, orders

    def applied(self, order: Order) -> Order | None:
        if isinstance(order, BranchNames):
            return BranchNames(self._prefixes)
        if isinstance(order, Ban) and order.implied:
            commands = tuple(each for each in order.commands if each.program not in self._programs)
            return replace(order, commands=commands) if commands else None
        if isinstance(order, Ban) and not (order.without or order.bare):
            commands = tuple(each for each in order.commands if not self._is_permitted(each))
            return replace(order, commands=commands) if commands or order.flags else None
        if isinstance(order, Reading):  # A harness loads an imported file with no call.
            imported = re.compile(rf"@(?:\./)?{re.escape(order.path)}")
            return None if any(imported.search(each.text) for each in self._passages) else order
        return None if isinstance(order, Duty) and self._is_variant(order) else order

    @cached_property
    def _shown(self) -> list[str]:
        """The code that the file gives with no warning."""
        plain = (each for each in self._passages if not _WARNS.search(f"{each.text} {each.comment}"))
        return [code for each in plain for code in _CODE.findall(each.text)]

    @cached_property
    def _permitted(self) -> list[Command]:
        """What a sentence allows in some case, by name or as "this"."""
        codes: list[str] = []
        for passage in self._passages:
            said = [text for _, text in split_sentences(passage.text)]
            for earlier, text in zip(["", *said], said, strict=False):
                if _PERMITS.search(text) and not _WARNS.search(text):
                    codes += _CODE.findall(f"{earlier} {text}" if " this " in text else text)
        return [each for code in codes for each in commands_in(code)]

    def _is_permitted(self, banned: Command) -> bool:
        if _LEASE in banned.flags and any(_OFFERS_LEASE.search(each.text) for each in self._passages):
            return True
        return any(each.words[: len(banned.words)] == banned.words for each in self._permitted)

    @cached_property
    def _programs(self) -> set[str]:
        commands = (each for code in self._shown for each in commands_in(code))
        return {each.program for each in commands if _is_in_project(each)}

    @cached_property
    def _prefixes(self) -> tuple[str, ...]:
        prefixes = [
            each for order in self._orders if isinstance(order, BranchNames) for each in order.prefixes
        ]
        prefixes += [each for code in self._shown for each in prefixes_shown(code)]
        return ("*",) if "*" in prefixes else tuple(dict.fromkeys(prefixes))

    @cached_property
    def _duties(self) -> set[tuple[object, ...]]:
        duties = (order for order in self._orders if isinstance(order, Duty))
        return {(duty.deadline, *each.words) for duty in duties for each in duty.commands}

    def _is_variant(self, duty: Duty) -> bool:
        """`lint:fix` beside `lint` is another way to run it, and no second duty."""
        return any(
            _VARIANT.search(each.words[-1])
            and (duty.deadline, *each.words[:-1], _VARIANT.sub("", each.words[-1])) in self._duties
            for each in duty.commands
        )


def _is_in_project(command: Command) -> bool:
    """`npm install -g pnpm` and `pip install uv` only fetch a tool."""
    return len(command.words) > 1 and not {"-g", "--global", "uv", "poetry"} & set(command.words[1:])
