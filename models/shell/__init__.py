"""What a shell command line does, judged from its text.

Each name loads its module when first asked for, as a hook needs `condense` alone and must start quickly.
"""

from ..light_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .command_judge import CommandJudge, classify_command
    from .exits import exit_is_failure
    from .logged_form import condense
    from .parts import Part, parse
    from .tree import Redirect

__all__ = ["CommandJudge", "Part", "Redirect", "classify_command", "condense", "exit_is_failure", "parse"]

_MODULES = {
    "CommandJudge": "command_judge",
    "classify_command": "command_judge",
    "condense": "logged_form",
    "exit_is_failure": "exits",
    "Part": "parts",
    "parse": "parts",
    "Redirect": "tree",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(name)
    from importlib import import_module

    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
