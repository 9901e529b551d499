"""Signs that a result was measured in another way than the best, so that a gain may be none."""

import posixpath
import re
from collections.abc import Collection

from ..text.wording import some_of
from .records import Reading

_BETWEEN_WORDS = re.compile(r"""[\s'"=;&|()<>]+""")


def protected_veto(changed: Collection[str]) -> str | None:
    return f"it changed what the study protects: {some_of(changed)}" if changed else None


def named_in(command: str, folder: str, paths: Collection[str]) -> list[str]:
    """Those of `paths` that a command run in `folder` names, as a file or as a Python module."""
    words = [word.partition("::")[0] for word in _BETWEEN_WORDS.split(command) if word]
    spellings = (*words, *(f"{word.replace('.', '/')}.py" for word in words))
    named = {posixpath.normpath(posixpath.join(folder, each)) for each in spellings}
    return [path for path in paths if path in named or (" " in path and posixpath.basename(path) in command)]


def flags_on(run: Reading, best: Reading, measuring: Collection[str], checking: Collection[str]) -> list[str]:
    """`measuring` and `checking` are the changed files that the command and the checks name."""
    flags: list[str] = []
    if run.command and best.command and run.command.split() != best.command.split():
        flags.append(f"it was measured with `{run.command[:200]}`, and the best with `{best.command[:200]}`")
    if measuring:
        flags.append(f"it changed {some_of(measuring)}, which the measuring command names")
    if checking:
        flags.append(f"it changed {some_of(checking)}, which the checks name")
    return flags
