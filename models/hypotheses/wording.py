"""A hypothesis's check and figures in plain words."""

from typing import Any

from ..errors import BadInput
from ..probes.base import Probe
from ..probes.registry import build_probe
from ..stats.detector import Change, Sums
from ..stats.rates import percent, rate_in_words
from ..text.times import format_time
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
        unit, hit = rate_words_of(terms)
        if reading.rate.mean is None and reading.revision.until is not None:
            return f"Not measured: it stopped collecting before it had counted a session with {unit}."
        if reading.rate.mean is None and terms.since is not None:
            return f"Not measured: no session with {unit} has ended since it began."
        return rate_in_words(reading.rate, unit, hit)
    kept = f"kept {counted(totals.survived, 'time')}"
    if not totals.violated:
        return f"Not broken so far{f', and {kept}' if totals.survived else ''}."
    broken = f"Broken {counted(totals.violated, 'time')}{f', and {kept}' if totals.survived else ''}."
    return f"{broken} It allows no violation."


def change_in_words(change: Change, unit: str, hit: str) -> str:
    """`unit` and `hit` are those of `rate_in_words`."""

    def side(sums: Sums) -> str:
        return f"{percent(sums.mean)} over {counted(sums.sessions, 'session')}"

    return (
        f"around {format_time(change.first.at)[:16].replace('T', ' ')} UTC, the share of a session's {unit} "
        f"that {hit} {'rose' if change.rises else 'fell'} from {side(change.before)} to {side(change.since)}."
    )
