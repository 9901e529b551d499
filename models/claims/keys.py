"""Finds a declared key, such as an order's id, in a sentence or an argument.

A pattern is a glob for the key's word, after any words that have to lead it: `A[0-9]*`, `order [0-9]*`.
"""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from .. import limits

# An amount is one word with its sign, so that no pattern for digits takes a part of it.
_WORD = re.compile(r"[#$€£¥]?[^\W_]+(?:(?:[-_]|(?<=\d)[.,:](?=\d))[^\W_]+)*%?")
_HIDDEN = "[key]"


class Key(NamedTuple):
    value: str
    start: int
    end: int


def keys_in(pattern: str, text: str) -> list[Key]:
    *leads, glob = pattern.split()
    words, keys = list(_WORD.finditer(text)), list[Key]()
    for index, word in enumerate(words[len(leads) :]):
        led = zip(leads, words[index : index + len(leads)], strict=True)
        value = word[0] if glob.startswith("#") else word[0].removeprefix("#")
        if fnmatchcase(value, glob) and all(fnmatchcase(own[0].lower(), lead.lower()) for lead, own in led):
            keys.append(Key(value, *word.span()))
    return keys


def key_in_value(pattern: str, value: object) -> str | None:
    """None unless it holds just one: a call that names the thing otherwise must not contradict a claim."""
    if not isinstance(value, str | int) or len(text := str(value)) > limits.MAX_PATH_CHARS:
        return None
    found = {key.value for key in keys_in(pattern.split()[-1], text)}
    return found.pop() if len(found) == 1 else None


def without_keys(patterns: Iterable[str], sentence: str) -> str:
    """As it is stored: a digest would hide nothing if the key stood beside it."""
    for pattern in patterns:
        values = {key.value for key in keys_in(pattern, sentence)}
        for key in reversed(keys_in(pattern.split()[-1], sentence)):
            if key.value in values:
                sentence = sentence[: key.start] + _HIDDEN + sentence[key.end :]
    return sentence
