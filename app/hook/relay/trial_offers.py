"""Keeps this machine's list of running trials fresh, for the hooks to flip their coins from."""

import time
from contextlib import suppress

from ....models.errors import ProbandaError
from ..fast.offers import Offers
from .destination import Destination

_EVERY_SECONDS = 30


class OfferRefresher:
    def __init__(self, agent: str, destination: Destination) -> None:
        self.agent, self._destination = agent, destination
        self._due = 0.0

    def refresh(self, *, at_once: bool) -> None:
        """A destination that is unreachable, or too old to have trials, leaves the list as it is."""
        if at_once or time.monotonic() >= self._due:
            self._due = time.monotonic() + _EVERY_SECONDS
            with suppress(ProbandaError, OSError):
                Offers.of(self.agent).keep(self._destination.offers())
