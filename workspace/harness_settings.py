"""Edits to a harness's settings files: planned first, so that one unreadable file stops them all."""

import copy
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ..models.errors import BadInput, Refused
from ..models.limits import MAX_HARNESS_SETTINGS_BYTES
from ..models.text.encodings import Encoding
from .atomic import explained, read_file, replace_file
from .backups import Backups

Table = dict[str, Any]


@dataclass(frozen=True)
class Edit:
    path: Path
    what: str
    before: bytes | None
    after: bytes | None
    """None: there is no such file."""

    @property
    def changes(self) -> bool:
        return self.before != self.after

    def apply(self) -> Path | None:
        """Returns the backup, if there was a file to back up."""
        if not self.changes:
            return None
        backup = None if self.before is None else Backups(self.path.parent, self.path.name).save(self.before)
        if _read(self.path) != self.before:
            raise Refused(f"{self.path} was changed by another program just now; run this again")
        with explained(f"cannot write {self.path}"):
            if self.after is None:
                self.path.unlink()
            else:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                replace_file(self.path, self.after, new_mode=0o666 if self.path.suffix == ".md" else 0o600)
        return backup


def _read(path: Path) -> bytes | None:
    return read_file(path, MAX_HARNESS_SETTINGS_BYTES)


def edit_text(path: Path, what: str, change: Callable[[str], str]) -> Edit:
    """The encoding and the line endings stay. A plain file that the change empties is removed."""
    before = _read(path)
    encoding = Encoding.of(before or b"")
    try:
        old = encoding.decode(before or b"")
        crlf = "\r\n" in old and old.count("\r\n") == old.count("\n")
        new = change(old.replace("\r\n", "\n")).replace("\n", "\r\n") if crlf else change(old)
    except BadInput as error:
        raise BadInput(f"{path}: {error}. Nothing was changed") from None
    if new == old:
        return Edit(path, what, before, before)
    return Edit(path, what, before, encoding.encode(new) if new or path.is_symlink() else None)


def edit_json(path: Path, what: str, change: Callable[[Table], None]) -> Edit:
    def rewritten(text: str) -> str:
        try:
            old = json.loads(text if text.strip() else "{}")
            new = copy.deepcopy(old)
        except (ValueError, RecursionError) as error:
            raise BadInput(f"not valid JSON: {error}") from None
        if not isinstance(new, dict):
            raise BadInput("expected a JSON object")
        change(cast(Table, new))
        if new == old:
            return text
        indent = re.search(r'\n([ \t]+)"', text)
        spelled = json.dumps(new, indent=indent[1] if indent else 2, ensure_ascii=False)
        # Half a surrogate pair can only be written as an escape.
        return re.sub("[\ud800-\udfff]", lambda half: ascii(half[0])[1:-1], spelled) + "\n"

    return edit_text(path, what, rewritten)


def edit_toml(path: Path, what: str, change: Callable[[Table], None]) -> Edit:
    """Comments and layout stay."""

    def rewritten(text: str) -> str:
        try:
            document = tomlkit.parse(text)
            old = document.unwrap()
            change(document)
            return text if document.unwrap() == old else document.as_string()
        except (TOMLKitError, ValueError, RecursionError) as error:
            raise BadInput(f"not valid TOML: {error}") from None

    return edit_text(path, what, rewritten)


def table_at(table: Table, *names: str) -> Table:
    """Made if missing."""
    for name in names:
        if name not in table:
            table[name] = {}
        if not isinstance(table[name], dict):
            raise BadInput(f"{name}: expected a table of names")
        table = table[name]
    return table


def remove_at(table: Table, first: str, *rest: str) -> bool:
    """Tables that this empties go too. Returns whether it was there."""
    if first not in table or (
        rest and not (isinstance(table[first], dict) and remove_at(table[first], *rest))
    ):
        return False
    if not rest or not table[first]:
        del table[first]
    return True
