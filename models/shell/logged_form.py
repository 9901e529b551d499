"""The form of a command line that is logged."""

from functools import lru_cache

from .. import limits
from .outline import outline
from .scanner import scan
from .tree import Script, render, unwrapped


def condense(command: str) -> str:
    """The line without secrets or free text. It has the same role, and condenses to itself."""
    return essentials(command)[1]


def essentials(command: str) -> tuple[Script, str]:
    """What is logged of a line, as a tree and as text."""
    return _remembered(command) if len(command) <= limits.MAX_REMEMBERED_CHARS else _essentials(command)


def _essentials(command: str) -> tuple[Script, str]:
    script = unwrapped(outline(scan(command)))
    text = render(script)
    if len(text) > limits.MAX_COMMAND_CHARS:
        from .short_form import abridged  # Rarely needed, and slow for a hook to load.

        script = outline(abridged(script))
        text = render(script)
    return script, text


_remembered = lru_cache(maxsize=2048)(_essentials)
