"""Cuts events into spells, so that what holds for a whole spell is worked out once, for all judges."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..sessions import OUTSIDE_SESSIONS, Seen


@dataclass(slots=True)
class Spell:
    """Events that one agent logged in a row, within one stretch of one session. An end stands alone."""

    session: tuple[str, str]
    stretch: int
    is_end: bool
    events: list[Seen]
    first: int
    last: int = 0
    """Where its first and last event lay among those that were cut up."""
    is_plain: bool = True
    """All are the main agent's, and have times of their own."""


def spells_of(events: Iterable[Seen]) -> list[Spell]:
    """Each agent's events keep their order. Those outside sessions are left out."""
    spells: list[Spell] = []
    latest: dict[str, Spell] = {}
    for index, seen in enumerate(events):
        if seen.type in OUTSIDE_SESSIONS:
            continue
        session, is_end = seen.session, seen.type == "session_end"
        spell = latest.get(session[0])
        if not spell or is_end or spell.is_end or spell.session != session or spell.stretch != seen.stretch:
            spell = latest[session[0]] = Spell(session, seen.stretch, is_end, [], index)
            spells.append(spell)
        spell.events.append(seen)
        spell.last = index
        if seen.depth or seen.untimed:
            spell.is_plain = False
    return spells
