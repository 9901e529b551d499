"""Splits a program's arguments into flags and operands, and finds the files among them."""

from collections.abc import Sequence

from ..light_typing import NamedTuple
from ..text.lazy_pattern import lazy_pattern
from .programs import CHANGE_FOLDER, PRINTERS, names
from .tree import Word

_ITEM_CMDLETS = "remove-item ri new-item ni copy-item move-item rename-item clear-content"
_CONTENT_CMDLETS = "set-content add-content out-file tee-object export-csv"
_CMDLETS = names(f"get-content gc set-location push-location {_ITEM_CMDLETS} {_CONTENT_CMDLETS}")
_PATH_FLAGS = ("-path", "-literalpath", "-filepath")
_CMDLET_FLAGS = names("""
    -path -literalpath -filepath -destination -newname -name -value -inputobject -encoding -itemtype -type
    -totalcount -head -first -tail -last -erroraction -ea -filter -include -exclude -width -delimiter
""")
# The flags that take a value.
_VALUED = {
    name: names(flags)
    for programs, flags in {
        "head tail": "-n -c --lines --bytes",
        "sed": "-e -f --expression --file",
        "nl": "-b -n -s -v -w",
        "bat batcat": "-r -l --line-range --language --style --paging --color",
        "cp mv ln": "-t -S --target-directory",
        "mkdir": "-m",
        "touch truncate": "-d -r -t -s",
        "sort": "-o -k -t --output",
        "curl": "-X -o -d -F -T -H -u -w -A -m --request --output",
        "wget": "-O",
        "perl": "-M -m -I -e -E",
        "git": "-C -c --git-dir --work-tree",
        "gh": "-R -X --repo --method",
        "docker docker-compose podman": "-H -f -p --context --file",
        "kubectl helm": "-n --namespace --context --kubeconfig",
        "npm pnpm yarn npx": "-C -w -p --prefix --filter --cwd --workspace",
        "uv uvx": "-p --python --with --from --directory --project --extra --group",
    }.items()
    for name in programs.split()
} | dict.fromkeys(_CMDLETS, _CMDLET_FLAGS)
_LETTERS = lazy_pattern(r"-[A-Za-z]")

# Their operands are the files that they change.
CHANGE_OPERANDS = names(
    f"rm rmdir unlink shred mkdir touch truncate tee cp mv ln apply_patch {_ITEM_CMDLETS} {_CONTENT_CMDLETS}"
)
_TAKE_FILES = CHANGE_OPERANDS | PRINTERS | CHANGE_FOLDER
_TAKE_ONE_FILE = names(f"{_CONTENT_CMDLETS} new-item ni")


class Arguments(NamedTuple):
    flags: dict[str, list[Word]]  # `-rf` is `-r` and `-f`. Each has the values that it was given.
    operands: list[Word]

    def has(self, *flags: str) -> bool:
        return not self.flags.keys().isdisjoint(flags)

    def values(self, *flags: str) -> list[Word]:
        return [value for flag in flags for value in self.flags.get(flag, ())]

    def text(self, *flags: str) -> str:
        return values[-1].text if (values := self.values(*flags)) else ""


def split(name: str, words: Sequence[Word]) -> Arguments:
    valued = _VALUED.get(name, ())
    found = Arguments({}, [])
    rest = iter(words)
    for word in rest:
        text = word.text
        if text == "--":
            found.operands.extend(rest)
        elif not text.startswith("-") or text == "-":
            found.operands.append(word)
        else:
            flag, attached = _flag(name, text, found.flags)
            value = Word(attached, word.fixed) if attached else next(rest, None) if flag in valued else None
            found.flags.setdefault(flag, []).extend([value] if value else [])
    return found


def _flag(name: str, text: str, flags: dict[str, list[Word]]) -> tuple[str, str]:
    """The word's last flag and the value attached to it. Flags before it go into `flags`."""
    lowered = text.lower()
    if name in _CMDLETS or (len(text) > 3 and lowered in _CMDLET_FLAGS):
        return lowered, ""
    if not _LETTERS.match(text):
        flag, _, value = text.partition("=")
        return flag, value
    for at, letter in enumerate(text[1:64], 2):
        if (
            f"-{letter}" in _VALUED.get(name, ())
            or not text[at : at + 1].isalpha()
            or (name, letter) == ("sed", "i")
        ):
            return f"-{letter}", text[at:]
        flags.setdefault(f"-{letter}", [])
    return text, ""


def takes_files(name: str) -> bool:
    return name in _TAKE_FILES


def files(name: str, arguments: Arguments) -> list[Word]:
    """The files given to a program that `takes_files`."""
    operands = [word for word in arguments.operands if word.text not in ("", "-") and word.text[0] != "+"]
    if name == "sed" and not arguments.has("-e", "-f", "--expression", "--file"):
        return operands[1:]
    named = [*arguments.values(*_PATH_FLAGS), *operands]
    if name in _TAKE_ONE_FILE:
        return named[:1]  # The next is the content.
    return named + arguments.values("-destination", "-t", "--target-directory") * (name != "touch")
