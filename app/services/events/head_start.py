"""Uses the wait for the processes that read files, to judge the shell lines that they have found.

Stepping needs the events in time order, so it begins only after the last file. What a line does needs no
order, and the rules remember it. Nothing is stored here, and no result depends on it.
"""

from collections.abc import Iterable
from contextlib import suppress

from ....models import limits
from ....models.claims.steps import steps_of
from ....models.engine.packed import Packed
from ....models.events import ToolCall
from ....models.sessions import Seen
from ....projections import hypothesis_store
from ....projections.db import generations
from ...wiring import Probanda


class HeadStart:
    def __init__(self, app: Probanda) -> None:
        with app.reading(partial=True) as snapshot:
            self._roles = generations.live(snapshot.connection).roles
            steps_here = not app.pipeline.backend.has_workers and hypothesis_store.hypotheses(*snapshot)
        # More would push the first out of memory before their turn.
        self._room = limits.REMEMBERED_LINES * 3 // 4 if steps_here else 0

    def take(self, events: Iterable[Packed]) -> None:
        for packed in events:
            if self._room and b'"command":' in packed.body:
                self._room -= 1
                with suppress(Exception):  # The step will meet the same fault, and knows what to do about it.
                    if isinstance(call := packed.unpacked(), ToolCall):
                        steps_of(Seen(call, call.at, self._roles.classify(call)))
