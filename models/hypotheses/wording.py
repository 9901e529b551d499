"""A hypothesis's check and figures in plain words."""

from typing import Any

from ..errors import BadInput
from ..probes.base import Probe
from ..probes.registry import build_probe
from ..stats.rates import rate_in_words
from ..text.wording import counted
from .hypothesis import Terms
from .standing import Reading


def probe_of(terms: Terms) -> Probe[Any] | None:
    try:
        return build_probe(terms.kind, terms.parameters)
    except BadInput:  # It is not installed here.
        return None


def check_of(terms: Terms) -> str | None:
    """As in "`git commit` only after `make test` has passed". None for the built-in kinds."""
    probe = probe_of(terms)
    return None if probe is None else probe.in_words()


def rate_words_of(terms: Terms) -> tuple[str, str]:
    probe = probe_of(terms)
    return ("trials", "were hits") if probe is None else probe.rate_words()


def figures_in_words(reading: Reading) -> str:
    """The rate or, where one violation decides, the count."""
    terms, totals = reading.revision.terms, reading.totals
    if terms.decide != "never":
        return rate_in_words(reading.rate, *rate_words_of(terms))
    kept = f"kept {counted(totals.survived, 'time')}"
    if not totals.violated:
        return f"Not broken so far{f', and {kept}' if totals.survived else ''}."
    broken = f"Broken {counted(totals.violated, 'time')}{f', and {kept}' if totals.survived else ''}."
    return f"{broken} It allows no violation."
