"""What one program does, given its arguments."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from .. import limits
from ..roles.acts import Role
from .arguments import CHANGE_OPERANDS, Arguments, files, split
from .programs import CMDLET_VERBS, FILTERS, INERT, LEAVE_FILES, PRINTERS, PROGRAM_ROLES, RUNNERS
from .reads import Lines, lines_shown
from .tree import DROPPED, Word
from .wrappers import name_of


class Effect(NamedTuple):
    role: Role | None  # None: it neither looks nor changes.
    files: Sequence[Word] = ()  # Read or changed, by the role. One that is not `fixed` could be any.
    lines: Sequence[Lines] = ()  # Of each file, or of the input when there is none.


NOTHING = Effect(None)
DOUBTFUL = Effect("neutral", (DROPPED,))
_LOOKS = Effect("probing")
_CHANGES_ANYTHING = Effect("mutating", (DROPPED,))
_CHANGES_NO_FILE = Effect("mutating")


def spellings(name: str, arguments: Arguments) -> list[str]:
    """`git stash list`, `git stash` and `git`: the keys to look up, longest first."""
    keys = [name]
    for word in arguments.operands[: limits.MAX_SUBCOMMANDS]:
        keys.append(f"{keys[-1]} {word.text}")
    return keys[::-1]


def effect_of(words: Sequence[Word], piped: bool, added: Mapping[str, Role], runners: int = 3) -> Effect:
    """`words` start at the program. `added` is the user's table, which wins."""
    name = name_of(words[0].text)
    arguments = split(name, words[1:])
    keys = spellings(name, arguments)
    if added and (key := next((key for key in keys if key in added), "")):
        role = added[key]
        return Effect(role, (DROPPED,) if role in ("mutating", "neutral", "delegate") else ())
    if name in INERT or words[-1].text == "]]" or (name.startswith("$") and _is_expression(words)):
        return NOTHING
    if arguments.has("--help") or (len(words) == 2 and words[1].text in ("--version", "-version", "-V")):
        return _LOOKS
    if runners and name == "find":
        return _find(words, added, runners - 1)
    if runners and (inner := _run_by(name, keys, words, arguments)):
        return effect_of(inner, False, added, runners - 1)
    return _by_flags(name, keys, arguments) or _by_name(name, keys, arguments, piped)


def _is_expression(words: Sequence[Word]) -> bool:
    """PowerShell's `$x = 1`, `$_.Name` and `$_ -eq 1`, unlike sh's `$EDITOR file`."""
    return words[0].text.startswith(("$_.", "$env:")) or (len(words) > 1 and words[1].text == "=")


def _find(words: Sequence[Word], added: Mapping[str, Role], runners: int) -> Effect:
    starts = [at for at, word in enumerate(words, 1) if word.text in ("-exec", "-execdir", "-ok")]
    commands = [words[start:end] for start, end in pairwise([*starts, len(words)]) if start < end]
    roles = {effect_of(command, False, added, runners).role for command in commands}
    if "mutating" in roles or any(word.text == "-delete" for word in words):
        return _CHANGES_ANYTHING
    return DOUBTFUL if "neutral" in roles else _LOOKS


def _run_by(name: str, keys: list[str], words: Sequence[Word], arguments: Arguments) -> Sequence[Word]:
    """The command that `uv run` or `python -m` runs."""
    if name == "python":
        return words[2:] if len(words) > 2 and words[1].text == "-m" else ()
    skipped = next((key.count(" ") for key in keys if key in RUNNERS), len(words))
    if skipped >= len(arguments.operands):
        return ()
    return words[next(at for at, word in enumerate(words) if word is arguments.operands[skipped]) :]


def _by_name(name: str, keys: list[str], arguments: Arguments, piped: bool) -> Effect:
    if name in PRINTERS:
        printed = files(name, arguments)
        return Effect("read" if printed else None, printed, lines_shown(name, arguments))
    if name in CHANGE_OPERANDS:
        return _changed_operands(name, arguments)
    if piped and name in FILTERS:
        return NOTHING
    key = next((key for key in keys if key in PROGRAM_ROLES), "")
    role = PROGRAM_ROLES.get(key) or ("-" in name and CMDLET_VERBS.get(name.partition("-")[0]))
    if role == "mutating":
        return _CHANGES_NO_FILE if key in LEAVE_FILES else _CHANGES_ANYTHING
    return _LOOKS if role else DOUBTFUL


def _changed_operands(name: str, arguments: Arguments) -> Effect:
    changed = files(name, arguments)
    if name in ("tee", "tee-object"):
        changed = [word for word in changed if not is_device(word.text)]
        return Effect("mutating", changed) if changed else NOTHING
    if name == "rename-item" or arguments.has("-name") or any("," in word.text for word in changed):
        return _CHANGES_ANYTHING  # PowerShell's lists, and names that are relative to another path.
    if name in ("cp", "ln", "copy-item"):
        changed = changed[-1:] if len(changed) > 1 else []
    return Effect("mutating", changed or (DROPPED,))


def is_device(target: str) -> bool:
    return target.lower() in ("nul", "$null", "-") or (target.startswith("/dev/") and "/shm/" not in target)


def _by_flags(name: str, keys: list[str], arguments: Arguments) -> Effect | None:
    rule = _FLAG_RULES.get(keys[-2] if len(keys) > 1 else name) or _FLAG_RULES.get(name)
    if rule:
        return rule(arguments)
    if name not in PROGRAM_ROLES and arguments.has("--fix", "--write", "--in-place"):
        return _CHANGES_ANYTHING
    if arguments.has("--dry-run", "--check") and name != "git" and name not in FILTERS:
        return DOUBTFUL
    return None


def _sed(arguments: Arguments) -> Effect | None:
    in_place = arguments.has("-i", "--in-place")
    return Effect("mutating", files("sed", arguments) or (DROPPED,)) if in_place else None


def _request(arguments: Arguments, *body_flags: str) -> Effect | None:
    """A POST may be a query or a change, so it is doubtful."""
    method = arguments.text("-X", "--request", "--method").upper()
    if method in ("PUT", "PATCH", "DELETE"):
        return _CHANGES_NO_FILE
    posts = arguments.has(*body_flags) if not method else method not in ("GET", "HEAD")
    return DOUBTFUL if posts else None


def _curl(arguments: Arguments) -> Effect | None:
    if saved := [word for word in arguments.values("-o", "--output") if not is_device(word.text)]:
        return Effect("mutating", saved)
    if arguments.has("-O", "--remote-name", "-T", "--upload-file"):
        return _CHANGES_ANYTHING
    return _request(arguments, "-d", "-F", "--form", "--json", "--data", "--data-raw", "--data-binary")


def _tar(arguments: Arguments) -> Effect | None:
    mode = arguments.operands[0].text if arguments.operands and not arguments.flags else ""  # `tar tzf a`
    return _LOOKS if arguments.has("-t", "--list") or mode.startswith("t") else None


def _web_cmdlet(arguments: Arguments) -> Effect | None:
    """`-Method` and `-Body` are doubtful, and `-OutFile` writes."""
    return _CHANGES_ANYTHING if arguments.has("-O") else DOUBTFUL if arguments.has("-M") else None


def _lists(
    *flags: str, operands: int = 1, unless: Sequence[str] = ()
) -> Callable[[Arguments], Effect | None]:
    """For a program that only looks when it has one of `flags`, or few operands."""

    def rule(arguments: Arguments) -> Effect | None:
        bare = len(arguments.operands) <= operands and not arguments.has(*unless)
        return _LOOKS if bare or arguments.has(*flags) else None

    return rule


def _writes_with(*flags: str) -> Callable[[Arguments], Effect | None]:
    return lambda arguments: _CHANGES_ANYTHING if arguments.has(*flags) else None


_REF_FILTERS = ("-l", "--list", "--contains", "--merged", "--no-merged", "--points-at")
_FLAG_RULES: dict[str, Callable[[Arguments], Effect | None]] = {
    "sed": _sed,
    "curl": _curl,
    "gh api": lambda arguments: _request(arguments, "-f", "-F", "--field", "--raw-field", "--input"),
    "wget": lambda arguments: _LOOKS if arguments.text("-O") == "-" or arguments.has("--spider") else None,
    "git branch": _lists(*_REF_FILTERS, unless=("-u", "--set-upstream-to", "--unset-upstream")),
    "git tag": _lists(*_REF_FILTERS),
    "git remote": _lists(),
    "git config": _lists("--get", "--get-all", "--get-regexp", operands=2, unless=("--unset", "--unset-all")),
    "git clean": _lists("-n", "--dry-run", operands=0),
    "git apply": _lists("--check", "--stat", operands=0),
    "tar": _tar,
    "unzip": _lists("-l", "-p", "-t", operands=0),
    "sort": _writes_with("-o", "--output"),
    "fd": _writes_with("-x", "-X", "--exec", "--exec-batch"),
    **dict.fromkeys(("perl", "awk", "gawk", "yq", "clang-format"), _writes_with("-i", "--inplace")),
    **dict.fromkeys(("gofmt", "goimports", "prettier"), _writes_with("-w", "--write")),
    **dict.fromkeys(("invoke-webrequest", "invoke-restmethod", "iwr", "irm"), _web_cmdlet),
}
