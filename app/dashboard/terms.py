"""A hypothesis's terms as the fields of a form, and back. What the form shows is what is saved."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, cast

import orjson

from ...models.errors import BadInput
from ...models.hypotheses.hypothesis import Terms
from ...models.hypotheses.proposals import Defaults, Proposal, proposal_from
from ...models.probes.registry import KINDS, build_probe
from ...models.text.inline import inline_value
from ...models.text.json_object import Json
from ...models.text.times import format_duration, format_time
from ..services.hypotheses.descriptions import parameter_defaults
from .controls import Control, controls_of
from .matcher_fields import matcher_fields, matcher_groups, matchers_from
from .term_words import parameter_label

_YES_OR_NO = {"true": "yes", "false": "no"}


def spelled(name: str, value: object) -> str:
    if value is None or value is ...:
        return ""
    if name.endswith("Ms") and type(value) is int:
        return format_duration(value)
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def _controls(kind: str) -> dict[str, Control]:
    return controls_of(KINDS[kind]) if kind in KINDS else {}


def parameter_forms(kind: str, form: Mapping[str, str]) -> list[Json]:
    defaults = parameter_defaults(kind) if kind in KINDS else {}
    return [
        {
            "control": control,
            "field": f"{kind}.{name}",
            "label": parameter_label(kind, name),
            "required": defaults[name] is ...,
            "default": "required" if defaults[name] is ... else spelled(name, defaults[name]) or "any",
            "groups": matcher_groups(f"{kind}.{name}", form) if control.shape == "matchers" else [],
        }
        for name, control in _controls(kind).items()
    ]


def stated(terms: Terms) -> list[tuple[str, str, str]]:
    """Each parameter that has a value: its words, its name and that value."""
    controls = _controls(terms.kind)
    return [
        (
            parameter_label(terms.kind, name),
            name,
            _table(value)
            if name in controls and controls[name].shape == "matchers"
            else _YES_OR_NO.get(text := spelled(name, value), text),
        )
        for name, value in terms.parameters.items()
        if value not in (None, [])
    ]


def _table(matchers: list[Json]) -> str:
    def condition(name: str, value: Any) -> str:
        if name == "unless":
            return f"except ({_table(value)})"
        values = cast(list[str], value) if isinstance(value, list) else [spelled(name, value)]
        return f"{name}: {' or '.join(values)}"

    each = ([condition(*pair) for pair in matcher.items() if pair[1] is not None] for matcher in matchers)
    return "; or ".join(", ".join(conditions) or "any tool call" for conditions in each)


def first_fields(kind: str, defaults: Defaults) -> dict[str, str]:
    """A new form judges all history by rate, where a command starts now and counts."""
    if kind not in KINDS:
        build_probe(kind, {})  # Its error names the nearest kind.
    probe, bound = KINDS[kind], ""
    with suppress(AttributeError):  # An installed probe's bound may follow a required parameter.
        bound = _percentage(probe.model_construct().default_bound())
    return {
        "kind": kind,
        "decide": "never" if probe.default_decide == "never" else "rate",
        "threshold": str(defaults.finding_threshold),
        "bound": bound,
        "polarity": probe.default_polarity,
        "since": "all",
        "depths": "main" if defaults.main_session_only else "all",
    }


def fields_of(terms: Terms) -> dict[str, str]:
    fields = {
        "statement": terms.statement,
        "prediction": terms.prediction,
        "threshold": str(terms.threshold),
        "decide": terms.decide,
        "polarity": terms.polarity,
        "bound": "" if terms.decide == "never" and not terms.bound else _percentage(terms.bound),
        "since": "all" if terms.since is None else format_time(terms.since),
    }
    controls = _controls(terms.kind)
    for name, value in terms.parameters.items():
        if name in controls and controls[name].shape == "matchers":
            fields |= matcher_fields(f"{terms.kind}.{name}", value or ())
        else:
            fields[f"{terms.kind}.{name}"] = spelled(name, value)
    return fields


def edits_in(form: Mapping[str, str], shown: Terms) -> dict[str, str]:
    """What was changed in a form that showed these terms."""
    before = fields_of(shown)
    # A box that is not ticked is not sent, so a parameter with any field in the form is there whole.
    sent = {tuple(name.split(".")[:2]) for name in form}
    whole = {name: "" for name in before if tuple(name.split(".")[:2]) in sent} | dict(form)
    return {name: text for name, text in whole.items() if text.strip() != before.get(name, "").strip()}


def proposal_of(form: Mapping[str, str], old: Terms | None = None) -> Proposal:
    """With `old` terms, a parameter that was not edited keeps its value. A blank one takes its default."""
    edited = edits_in(form, old) if old else form
    texts = {name: text.strip() for name, text in {**(fields_of(old) if old else {}), **edited}.items()}
    kind = old.kind if old else texts.get("kind", "")
    parameters = _parameters(kind, texts, edited if old else None)
    named = "statement", "prediction", "decide", "agent", "since"
    fields: dict[str, Any] = {name: texts[name] for name in named if texts.get(name)}
    if old and (blank := next((name for name in named[:2] if name not in fields), None)):
        raise BadInput(f"{blank}: missing")
    if texts.get("decide") == "count" and texts.get("threshold"):
        fields["threshold"] = texts["threshold"]
    if texts.get("labels"):
        fields["labels"] = _labels(texts["labels"])
    if texts.get("depths"):
        fields["main_session_only"] = texts["depths"] == "main"
    if texts.get("decide") == "never":  # The form hides the bound then.
        fields["bound"] = old.bound if old and old.decide == "never" else None
    elif texts.get("bound"):
        fields["bound"] = old.bound if old and "bound" not in edited else _fraction(texts["bound"])
    elif old:
        fields["bound"] = build_probe(kind, old.parameters | parameters).default_bound()
    probe = {"kind": kind, "polarity": texts.get("polarity") or None, **parameters}
    return proposal_from({**fields, "probe": probe})


def _parameters(kind: str, texts: Mapping[str, str], edited: Mapping[str, str] | None) -> Json:
    """Those that were edited, or with None, all."""
    parameters: Json = {}
    for name, control in _controls(kind).items():
        field = f"{kind}.{name}"
        if edited is not None and not any(f"{each}.".startswith(f"{field}.") for each in edited):
            continue
        default, text = parameter_defaults(kind)[name], texts.get(field, "")
        if value := matchers_from(field, texts) if control.shape == "matchers" and not text else text:
            parameters[name] = _structured(text) if text and control.shape != "text" else value
        elif default is not ...:
            parameters[name] = default
        else:
            advice = "; fill in a field, or tick “Any tool call” under More conditions" * (
                control.shape == "matchers"
            )
            raise BadInput(f"{parameter_label(kind, name)} ({name}): missing{advice}")
    return parameters


def _structured(text: str) -> object:
    """What is no list or table stays text, for the probe to read or refuse."""
    return inline_value(text) if text.startswith(("{", "[")) else text


def _percentage(fraction: float) -> str:
    return f"{fraction * 100:g}"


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
