"""Loads the probes that other packages offer."""

import logging
from functools import cache
from importlib.metadata import entry_points
from typing import Any, cast

from ..models.probes.base import Probe
from ..models.probes.registry import register

logger = logging.getLogger(__name__)


@cache
def load_probes() -> None:
    """A broken package must not stop the rest. Hypotheses that use its probe wait."""
    for entry in entry_points(group="probanda.probes"):
        try:
            probe = entry.load()
            if not (isinstance(probe, type) and issubclass(probe, Probe)):
                raise TypeError("it is no subclass of Probe")
            register(cast(type[Probe[Any]], probe))
        except Exception as error:
            logger.warning("The probe %s (%s) was not loaded: %s", entry.name, entry.value, error)
