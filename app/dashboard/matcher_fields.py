"""A list of matchers as the fields of a form, and back.

Under a parameter's prefix, `0.command` is the first matcher's commands, one on a line. `0.outcome.ok` is a
tick, `0.any` marks a matcher with no condition, and `0.unless.0.path` belongs to its first exception.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, cast

from ...models.errors import BadInput
from ...models.limits import MAX_MATCHERS
from ...models.probes.matchers import Conditions
from ...models.text.inline import inline_value
from ...models.text.json_object import Json
from .controls import Control, controls_of
from .term_words import CONDITIONS

_TICKED = "on"
_ALWAYS_SHOWN = 4


def _conditions() -> list[Control]:
    controls = controls_of(Conditions)
    return [controls[name] for name in {**CONDITIONS, **controls}]


def matcher_fields(prefix: str, matchers: Sequence[Json]) -> dict[str, str]:
    fields: dict[str, str] = {}
    for index, matcher in enumerate(matchers):
        own = f"{prefix}.{index}"
        given = [each for each in _conditions() if matcher.get(each.name) is not None]
        for control in given:
            name, value = f"{own}.{control.name}", matcher[control.name]
            if control.shape == "ticks":
                fields |= {f"{name}.{each}": _TICKED for each in value}
            else:
                fields[name] = "\n".join(value) if control.shape == "lines" else str(value).lower()
        if not given:
            fields[f"{own}.any"] = _TICKED
        fields |= matcher_fields(f"{own}.unless", matcher.get("unless") or ())
    return fields


def matchers_from(prefix: str, form: Mapping[str, str]) -> list[Json]:
    """A matcher whose fields are all blank is left out."""
    matchers: list[Json] = []
    for own in _used(prefix, form):
        matcher: Json = {}
        for control in _conditions():
            name = f"{own}.{control.name}"
            text = form.get(name, "").strip()
            if control.shape == "ticks":
                value = [each for each in control.options if form.get(f"{name}.{each}")]
            elif control.shape == "lines":
                value = [line.strip() for line in text.split("\n") if line.strip()]
            else:
                value = {"true": True, "false": False}.get(text, text) if control.options else text
            if (table := _table_in(text)) is not None:
                matcher |= table
            elif value or value is False:
                matcher[control.name] = value
        if not prefix.endswith(".unless") and (exceptions := matchers_from(f"{own}.unless", form)):
            matcher["unless"] = exceptions
        matchers.append(matcher)
    return matchers


def _table_in(text: str) -> Json | None:
    """A whole matcher, pasted from the manual. As a pattern, it would match nothing and raise no error."""
    with suppress(BadInput):
        if text.startswith("{") and isinstance(table := inline_value(text), dict):
            return cast(dict[str, Any], table)
    return None


def _is_filled(name: str, form: Mapping[str, str]) -> bool:
    return any(text.strip() for key, text in form.items() if key == name or key.startswith(f"{name}."))


def _used(prefix: str, form: Mapping[str, str]) -> list[str]:
    return [own for index in range(MAX_MATCHERS) if _is_filled(own := f"{prefix}.{index}", form)]


def matcher_groups(prefix: str, form: Mapping[str, str]) -> list[Json]:
    """The groups of fields to draw: those in use, and one to spare."""
    form = {name: text for name, text in form.items() if text and name.startswith(prefix)}
    used = _used(prefix, form)
    last = int(used[-1].rpartition(".")[2]) if used else -1
    exception = prefix.endswith(".unless")
    count = min(MAX_MATCHERS, max(last + 2, 1 if exception else 2))
    groups: list[Json] = []
    for own in (f"{prefix}.{index}" for index in range(count)):
        fields: list[Json] = []
        for each in _conditions():
            label, example = CONDITIONS.get(each.name, (each.name, ""))
            fields.append(
                {"control": each, "field": f"{own}.{each.name}", "label": label, "example": example}
            )
        shown = [
            each for at, each in enumerate(fields) if at < _ALWAYS_SHOWN or _is_filled(each["field"], form)
        ]
        spare = own not in used and bool(groups)
        groups.append(
            {
                "prefix": own,
                "used": own in used,
                "shown": shown,
                "more": [each for each in fields if each not in shown],
                "unless": [] if exception or spare else matcher_groups(f"{own}.unless", form),
            }
        )
    return groups
