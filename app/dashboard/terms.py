"""A hypothesis's terms as the fields of a form, and back."""

from collections.abc import Mapping
from typing import Any

import orjson

from ...models.errors import BadInput
from ...models.hypotheses.hypothesis import Terms
from ...models.hypotheses.proposals import Proposal, proposal_from
from ...models.probes.registry import KINDS
from ...models.text.json_object import Json
from ...models.text.times import format_duration
from ..services.hypotheses.descriptions import parameter_defaults

_PLAIN = ("statement", "prediction", "threshold", "decide", "agent", "since")


def spelled(name: str, value: object) -> str:
    if value is None or value is ...:
        return ""
    if name.endswith("Ms") and type(value) is int:
        return format_duration(value)
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def kind_forms() -> list[Json]:
    return [
        {
            "kind": kind,
            "measure": f"{probe.unit} that {probe.hit}",
            "parameters": [
                {
                    "name": name,
                    "field": f"{kind}.{name}",
                    "default": "required" if value is ... else spelled(name, value) or "any",
                }
                for name, value in parameter_defaults(kind).items()
            ],
        }
        for kind, probe in KINDS.items()
    ]


def fields_of(terms: Terms) -> dict[str, str]:
    return {
        "statement": terms.statement,
        "prediction": terms.prediction,
        "threshold": str(terms.threshold),
        "decide": terms.decide,
        "polarity": terms.polarity,
        "bound": f"{terms.bound * 100:g}",
        **{f"{terms.kind}.{name}": spelled(name, value) for name, value in terms.parameters.items()},
    }


def proposal_of(form: Mapping[str, str], old: Terms | None = None) -> Proposal:
    """With `old` terms, only what the form changes. A parameter that is left blank takes its default."""
    before = fields_of(old) if old else {}
    changed = {name: text.strip() for name, text in form.items() if text.strip() != before.get(name, "")}
    kind = old.kind if old else form.get("kind", "")
    probe: dict[str, Any] = {"kind": kind, "polarity": changed.get("polarity") or None}
    for name, default in parameter_defaults(kind).items() if kind in KINDS else ():
        if (text := changed.get(f"{kind}.{name}")) is not None and (text or default is not ...):
            probe[name] = _value(text) if text else default
    fields: dict[str, Any] = {name: changed[name] for name in _PLAIN if changed.get(name)}
    if changed.get("bound"):
        fields["bound"] = _fraction(changed["bound"])
    if changed.get("labels"):
        fields["labels"] = _labels(changed["labels"])
    if changed.get("depths"):
        fields["main_session_only"] = changed["depths"] == "main"
    return proposal_from({**fields, "probe": probe})


def _value(text: str) -> object:
    """Lists and tables are JSON. The rest stays text, for the probe to read or refuse."""
    try:
        return orjson.loads(text) if text.startswith(("{", "[")) else text
    except orjson.JSONDecodeError:
        return text


def _fraction(text: str) -> float:
    try:
        percent = float(text.removesuffix("%"))
    except ValueError:
        percent = -1
    if not 0 <= percent <= 100:
        raise BadInput("bound: expected a percentage from 0 to 100")
    return round(percent / 100, 10)


def _labels(text: str) -> dict[str, str]:
    pairs = [each.partition("=") for each in text.split(",") if each.strip()]
    if not all(name.strip() and equals for name, equals, _ in pairs):
        raise BadInput("labels: expected NAME=VALUE, with commas between")
    return {name.strip(): value.strip() for name, _, value in pairs}
