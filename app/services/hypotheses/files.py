"""Reads hypotheses from JSON Lines, JSON or TOML."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from ....models.errors import BadInput
from ....models.hypotheses.proposals import Defaults, Proposal, new_terms, proposal_from
from ....models.limits import MAX_EVENT_NESTING
from ....models.probes.registry import KINDS
from ....models.text.json import parse_values
from ...textfiles import line_of_key, parse_toml, read_text

_JSON_START = re.compile(r"\s*(?:\{|\[\s*[{\]])")
_JSON_LINE = re.compile(r"^[ \t\[]*\{", re.MULTILINE)
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_TABLE_NAMES = ("hypotheses", "hypothesis")


def read_proposals(path: Path, overrides: Proposal, defaults: Defaults, now: int) -> list[Proposal]:
    """Whatever `overrides` sets wins over the file."""
    text = read_text(path)
    proposals: list[Proposal] = []
    is_json = _JSON_START.match(text) or (_JSON_LINE.search(text) and path.suffix.lower() in _JSON_SUFFIXES)
    for place, fields in _json(text, path) if is_json else _toml(text, path):
        try:
            own = proposal_from(fields)
            probe = {**own.probe, **overrides.probe}
            proposals.append(
                own.model_copy(update={**overrides.model_dump(exclude_none=True), "probe": probe})
            )
            new_terms(proposals[-1], defaults, now)
        except BadInput as error:
            if not is_json and place.startswith("line "):
                place = f"line {line_of_key(text, _key_in(str(error)), int(place[5:]))}"
            raise BadInput(f"{path}, {place}: {error}. Nothing was added") from None
    if not proposals:
        raise BadInput(f"{path} holds no hypothesis")
    return proposals


def _key_in(message: str) -> str:
    """A message starts with its key. One about a probe's parameter starts with the probe's kind."""
    if message.startswith("no probe of kind"):
        return "probe.kind"
    first, second, *_ = *message.split(": "), ""
    return f"probe.{second}" if first in KINDS else first


def _json(text: str, path: Path) -> Iterator[tuple[str, object]]:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if lines[0][1].strip() in ("{", "[", "[{"):  # Pretty-printed.
        lines = [(0, text)]
    for number, line in lines:
        try:
            values = parse_values(line.encode(), MAX_EVENT_NESTING)
        except BadInput as error:
            raise BadInput(f"{path}, line {number}: {error}" if number else f"{path}: {error}") from None
        items = [
            item
            for value in values
            for item in (cast(list[Any], value) if isinstance(value, list) else [value])
        ]
        for index, item in enumerate(items, 1):
            yield f"line {number}" if number and len(items) == 1 else f"hypothesis {index}", item


def _toml(text: str, path: Path) -> Iterator[tuple[str, object]]:
    document = parse_toml(text, path)
    name = next((name for name in _TABLE_NAMES if name in document), None)
    if name is None:
        yield from [("line 1", document)] if document else []
        return
    if stray := document.keys() - {name}:
        raise BadInput(f"{path}: {min(stray)} stands outside any [[{name}]] table")
    header = re.compile(rf"\s*\[\[\s*{name}\s*\]\]")
    starts = [number for number, line in enumerate(text.split("\n"), 1) if header.match(line)]
    items = cast(list[Any], document[name]) if isinstance(document[name], list) else [document[name]]
    for index, item in enumerate(items):
        yield f"line {starts[index]}" if len(starts) == len(items) else f"hypothesis {index + 1}", item
