"""Reads the small files that people write by hand, however their editor saved them."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

from ..models.errors import BadInput
from ..models.limits import MAX_SETTINGS_BYTES
from ..models.text.json import all_storable
from ..sources.files.text import whole_text

_STRING_VALUE_OR_COMMENT = re.compile(
    r"""#.*|(?<==)[ \t]*+(?:(?s:"{3}.*?"{3}|'{3}.*?'{3})|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
)


def read_text(path: Path) -> str:
    text = whole_text(path, MAX_SETTINGS_BYTES)
    try:
        text.encode()
    except UnicodeEncodeError as error:
        line = text.count("\n", 0, error.start) + 1
        raise BadInput(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None
    return text


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return all_storable(tomllib.loads(text))
    except ValueError as error:
        raise BadInput(f"{path}: not valid TOML: {error}{_pasted_character(text, str(error))}") from None
    except RecursionError:
        raise BadInput(f"{path}: nested too deeply") from None


def line_of_key(text: str, key: str, start: int = 1) -> int:
    """The line of a TOML text that sets a dotted key, in the table that starts on line `start`.

    For a key that is missing it is the line of the nearest table around it.
    """
    lines = _STRING_VALUE_OR_COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text).split("\n")
    header = lines[start - 1].strip()
    if header.startswith("[[") and header in (later := [line.strip() for line in lines[start:]]):
        lines = lines[: start + later.index(header)]
    for part in key.split("."):
        # Settings may be spelled inThisWay or in_this_way.
        name = re.compile(rf"""(?i)(?<![\w-]){re.escape(part.replace("_", ""))}["']?\s*[=.\]]""")
        numbered = enumerate(lines[start - 1 :], start)
        start = next((number for number, line in numbered if name.search(line.replace("_", ""))), start)
    return start


def _pasted_character(text: str, message: str) -> str:
    """A no-break space or a curly quote from a web page looks just like the right character."""
    place = re.search(r"at line (\d+), column (\d+)", message)
    found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
    if found.isascii() or found.isalnum():
        return ""
    return f"; there is a {unicodedata.name(found, 'strange character').lower()} (U+{ord(found):04X}) there"
