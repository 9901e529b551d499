"""The judges of one generation, kept in step with the hypothesis store."""

import logging
from collections.abc import Callable

from sqlalchemy import Connection

from ..models.engine.judge import Judge
from ..models.errors import BadInput
from ..models.forgetting.forgotten import Forgotten
from ..models.hypotheses.hypothesis import Revision
from ..projections import decisions, hypothesis_store, trials

logger = logging.getLogger(__name__)


class Judges:
    def __init__(self, generation: int, partition_of: Callable[[str], int]) -> None:
        self.generation = generation
        self.decided = 0
        self.forgotten = Forgotten()
        self.runnable: dict[str, Judge] = {}
        """Less those whose probe cannot run here. They wait, and lose nothing."""
        self._revisions: dict[str, Revision] = {}
        self._partition_of = partition_of

    def refresh(self, connection: Connection, decided: int) -> None:
        if decided == self.decided:
            return
        changed = connection, self.generation, self.decided
        revisions = [
            each for hypothesis in hypothesis_store.hypotheses(*changed) for each in hypothesis.revisions
        ]
        for revision in (*revisions, *(trial.revision for trial in trials.trials(*changed))):
            if self._revisions.get(revision.key) != revision:
                self._revisions[revision.key] = revision
                try:
                    self.runnable[revision.key] = Judge(revision)
                except BadInput as error:
                    self.suspend(revision.key, str(error))
        self.forgotten = decisions.forgotten(connection, self.generation)
        self.decided = decided

    def suspend(self, revision: str, reason: str) -> None:
        logger.warning("Revision %s waits, as its probe cannot run here: %s", revision, reason)
        self.runnable.pop(revision, None)

    def concerning(self, part: int) -> list[Revision]:
        return [
            revision
            for revision in self._revisions.values()
            if revision.terms.agent is None or self._partition_of(revision.terms.agent) == part
        ]
