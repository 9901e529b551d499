"""Observing never harms: a fault of the client's is logged, and goes no further."""

import logging
from collections.abc import Generator
from contextlib import contextmanager

logger = logging.getLogger("probanda.client")


@contextmanager
def harmless(what: str) -> Generator[None]:
    try:
        yield
    except Exception as error:
        logger.warning("Probanda could not %s: %s: %s", what, type(error).__name__, error)
