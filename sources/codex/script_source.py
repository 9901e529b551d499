"""The calls that the JavaScript of an `exec` script spells out. Only its literals are known."""

import re
from contextlib import suppress
from typing import NamedTuple

from ...models.text.json import storable

_MAX_SOURCE_CHARS = 1_000_000
_MAX_STEPS = 100
_MAX_ARGUMENT_TOKENS = 200
_TOKEN = re.compile(
    r"//.*|/\*(?s:.*?)(?:\*/|\Z)"
    r"""|"(?:[^"\\\n]|\\(?s:.))*+"?|'(?:[^'\\\n]|\\(?s:.))*+'?|`(?:[^`\\]|\\(?s:.))*+`?"""
    r"|[\w$.]+|\S"
)
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,6})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_SUBSTITUTION = re.compile(r"(?<!\\)\$\{")
_TOOLS = ("tools.exec_command", "tools.shell_command", "tools.write_stdin", "tools.apply_patch")
_VALUE_ENDS = (",", "}", ")", ";", "const", "let", "await", "text")


class Step(NamedTuple):
    tool: str
    arguments: dict[str, str]
    """Those that are literals, or constants that hold one. A sole argument is `input`."""


def steps_in(source: str) -> list[Step]:
    found = _TOKEN.findall(source[:_MAX_SOURCE_CHARS])
    tokens = [token for token in found if not token.startswith(("//", "/*"))]
    constants: dict[str, str] = {}
    steps: list[Step] = []
    for at, token in enumerate(tokens):
        if token == "const" and tokens[at + 2 : at + 3] == ["="]:
            constants[tokens[at + 1]] = _value(tokens[at + 3 : at + 6], constants)
        elif token in _TOOLS and tokens[at + 1 : at + 2] == ["("] and len(steps) < _MAX_STEPS:
            arguments = _arguments(tokens[at + 2 : at + _MAX_ARGUMENT_TOKENS], constants)
            steps.append(Step(token.removeprefix("tools."), {k: v for k, v in arguments.items() if v}))
    return steps


def _arguments(tokens: list[str], constants: dict[str, str]) -> dict[str, str]:
    if tokens[:1] != ["{"]:
        return {"input": _value(tokens, constants)}
    arguments: dict[str, str] = {}
    depth = 0
    for at, token in enumerate(tokens[:-2]):
        depth += (token in ("{", "[", "(")) - (token in ("}", "]", ")"))
        if depth == 0:
            break
        if depth == 1 and token in ("{", ","):
            start = at + 3 if tokens[at + 2] == ":" else at + 1  # `{cmd}` is short for `{cmd: cmd}`.
            arguments[tokens[at + 1].strip("\"'")] = _value(tokens[start : start + 3], constants)
    return arguments


def _value(tokens: list[str], constants: dict[str, str]) -> str:
    """Of the expression that the tokens start with. Empty if it would have to be computed."""
    raw = tokens[:1] == ["String.raw"]
    first, following, *_ = [*tokens[raw:], ";", ";"]
    if following not in _VALUE_ENDS or (first[0] == "`" and _SUBSTITUTION.search(first)):
        return ""
    if first[0] in "\"'`":
        return first[1:-1] if raw else _unescaped(first[1:-1])
    return first if first.isdecimal() else constants.get(first, "")


def _unescaped(text: str) -> str:
    halves = _ESCAPE.sub(_character, text)
    return storable(halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _character(escape: re.Match[str]) -> str:
    if escape[4] is not None:
        return _ESCAPED.get(escape[4], escape[4])
    with suppress(ValueError):
        return chr(int(escape[1] or escape[2] or escape[3], 16))
    return ""
