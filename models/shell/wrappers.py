"""Finds the program of a command, past keywords, variable settings and wrappers."""

from collections.abc import Sequence

from ..text.lazy_pattern import lazy_pattern
from .tree import Word

SETTING = lazy_pattern(r"(?:\$env:|\$)?[A-Za-z_]\w*+\+?=")

_KEYWORDS = frozenset({"!", "if", "then", "elif", "else", "while", "until", "do"})
# Each wrapper's flags that take a value.
_WRAPPERS = {
    name: frozenset(flags.split())
    for names, flags in {
        "sudo doas": "-u -g -h -p -C -D -R -T -U --user --group --chdir",
        "env": "-u -C --unset --chdir",
        "timeout gtimeout": "-k -s --kill-after --signal",
        "nice ionice watch": "-n -c --interval",
        "time": "-f -o",
        "stdbuf": "-i -o -e",
        "xargs": "-I -n -P -L -d -s -E -a",
        "wsl": "-d -u --distribution --user --cd",
        "exec": "-a",
        "nohup setsid command builtin caffeinate unbuffer busybox": "",
    }.items()
    for name in names.split()
}
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "fish"})
TAKE_A_SCRIPT = _SHELLS | {"eval", "pwsh", "powershell", "cmd"}
_SCRIPT_FLAG = lazy_pattern(r"-[abd-z]*+c[a-z]*+")
_CMDLET = lazy_pattern(r"[A-Z][a-z]++-[A-Z][A-Za-z]++")
_VERSIONED = lazy_pattern(r"(python|pip)[0-9.]++")


def name_of(program: str) -> str:
    """`C:\\Python\\Python3.exe` is `python`."""
    if program.isalpha():
        return program.lower()
    name = program.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe").removesuffix(".cmd")
    return versioned[1] if name.startswith("p") and (versioned := _VERSIONED.fullmatch(name)) else name


def program_index(words: Sequence[Word]) -> int:
    """Where the program stands: `len(words)` when the command only sets variables."""
    at = 0
    while at < len(words):
        text = words[at].text
        if text in _KEYWORDS or ("=" in text and SETTING.match(text)):
            at += 1
        elif at + 2 < len(words) and words[at + 1].text == "=" and _CMDLET.fullmatch(words[at + 2].text):
            at += 2  # `$found = Get-Item x`
        elif (name := name_of(text)) in _WRAPPERS and (wrapped := _wrapped(name, words, at + 1)) < len(words):
            at = wrapped
        else:
            break
    return at


def _wrapped(wrapper: str, words: Sequence[Word], at: int) -> int:
    while at < len(words) and (flag := words[at].text).startswith("-"):
        if wrapper == "command" and flag in ("-v", "-V"):
            return len(words)  # It looks the program up, and does not run it.
        at += 2 if flag in _WRAPPERS[wrapper] else 1
    return at + 1 if wrapper.endswith("timeout") else at


def inline_script(name: str, arguments: Sequence[Word]) -> str | None:
    """The script that one of `TAKE_A_SCRIPT` is given on its command line."""
    texts = [word.text for word in arguments]
    if name == "eval":
        return " ".join(texts)
    for at, text in enumerate(texts):
        if name not in _SHELLS:
            if text.lower() in ("-c", "-command", "/c"):
                return " ".join(texts[at + 1 :])
        elif _SCRIPT_FLAG.fullmatch(text):
            return next((script for script in texts[at + 1 :] if not script.startswith("-")), "")
        elif not text.startswith(("-", "+")) and not (at and texts[at - 1].endswith("o")):
            break  # A script file: the flags after it are its own.
    return None
