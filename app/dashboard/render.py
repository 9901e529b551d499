"""The templates, with everything escaped unless it is ours, and the words that they use for figures."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from ...models.limits import MAX_NAME_CHARS
from ...models.rules.advice import sync_command
from ...models.stats.rates import percent
from ...models.text.times import DAY, HOUR, MINUTE, SECOND, format_time, parse_time
from ...models.text.wording import counted
from .periods import FIRST_REAL_TIME, NO_END, date_of
from .terms import spelled

STATIC = Path(__file__).parent / "static"
_UNITS = (DAY, "d"), (HOUR, "h"), (MINUTE, "min"), (SECOND, "s"), (1, "ms")
_LARGE = (10**9, "B"), (10**6, "M"), (10**3, "k")
_UUID = re.compile(r"\b([0-9a-f]{8}-[0-9a-f]{4})(?:-[0-9a-f]{4}){2}-[0-9a-f]{12}\b")


def url(*segments: str, **query: object) -> str:
    """A place on this server. Names go in whole, whatever they hold, and blank filters stay out."""
    given = {name: value for name, value in query.items() if value is not None and value != ""}
    return "/" + "/".join(quote(each, safe="") for each in segments) + f"?{urlencode(given)}" * bool(given)


def _when(at: int | str, start: int = 0, stop: int = 16) -> Markup:
    exact = format_time(at if isinstance(at, int) else parse_time(at))
    shown = exact[start:stop].replace("T", " ")
    return Markup('<time datetime="{0}" title="{0}">{1}</time>').format(exact, shown)


def _span(milliseconds: float) -> str:
    size, unit = next((each for each in _UNITS if milliseconds >= each[0]), _UNITS[-1])
    return f"{milliseconds / size:,.1f}".removesuffix(".0") + f" {unit}"


def _rounded(count: int) -> str:
    size, unit = next((each for each in _LARGE if count >= 0.9995 * each[0]), (1, ""))
    return f"{count / size:.3g}{unit}" if count < 1000 * size else f"{count / size:,.0f}{unit}"


def _short_id(session: str) -> str:
    """A UUID is known by its start, which a search takes too."""
    return _UUID.sub(r"\1…", session)


def _axis_top(rates: Sequence[Mapping[str, Any]]) -> float:
    """The least of a few round ends that holds every interval and bound."""
    most = max(max(rate["bound"], 0 if rate["mean"] is None else rate["high"]) for rate in rates)
    return next((top for top in (0.1, 0.25, 0.5) if most <= 0.9 * top), 1)


def _sentence(message: str) -> Markup:
    """A message written for the terminal, with its `commands` set as code."""
    text = message if re.match(r"\S+:", message) else message[:1].upper() + message[1:]
    return _coded(text.rstrip(".") + ".")


def _coded(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _closest(name: str, known: Sequence[str]) -> str | None:
    return next(iter(get_close_matches(name[:MAX_NAME_CHARS], known, n=1, cutoff=0.4)), None)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    filters: dict[str, Any] = {
        "n": "{:,}".format,
        "along": "{:.2%}".format,
        "percent": percent,
        "when": _when,
        "span": _span,
        "rounded": _rounded,
        "short_id": _short_id,
        "counted": counted,
        "sentence": _sentence,
        "coded": _coded,
    }
    names: dict[str, Any] = {
        "url": url,
        "closest": _closest,
        "sync_command": sync_command,
        "spelled": spelled,
        "axis_top": _axis_top,
        "date_of": date_of,
        "format_time": format_time,
        "first_real_time": FIRST_REAL_TIME,
        "no_end": NO_END,
    }
    environment.filters.update(filters)
    environment.globals.update(names)
    return environment


def render(template: str, values: Mapping[str, Any]) -> str:
    return _environment().get_template(f"{template}.html").render(values)
