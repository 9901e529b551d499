"""What these readers share: long lists in one record, and times that may be missing."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

from pydantic import ValidationError

from ...models.errors import BadInput, describe
from ...models.events import Message, SessionEnd
from ...models.text.times import parse_time
from ..fields import as_list, as_record, derived_id, with_json
from ..harness import HarnessReader, Memory
from ..reader import Found, Rank, Record, refuse_future
from ..usage import Tokens, usage_of

_Memory = TypeVar("_Memory", bound=Memory)


class ConversationReader(HarnessReader[_Memory]):
    def __init__(self, agent: str | None, now: int, memory: str | None) -> None:
        super().__init__(agent, now, memory)
        self._faults: list[str] = []

    def read(self, record: Record) -> Iterable[Found]:
        self._faults.clear()
        found = super().read(record)
        return self._then_faults(found) if self._faults else found

    def _then_faults(self, found: Iterable[Found]) -> Iterable[Found]:
        yield from found
        others = len(self._faults) - 1
        raise BadInput(self._faults[0] + (f" (and {others:,} more in this record)" if others else ""))

    def each(self, record: Record, field: str, take: Callable[[int, Record], None]) -> None:
        """Takes the objects in a list. A bad one is named once the rest has been read."""
        for index, item in enumerate(as_list(record.get(field))):
            try:
                if type(item) is not dict:
                    raise BadInput("expected an object")
                take(index, cast(Record, item))
            except (BadInput, ValidationError) as error:
                reason = describe(error) if isinstance(error, ValidationError) else error
                self._faults.append(f"{field}[{index}]: {reason}")

    def time_or_stand_in(self, value: object, previous: int | None) -> tuple[int, bool]:
        """The time, and whether it only stands in. A time without a zone could be hours off, so it does."""
        try:
            at = parse_time(value)
            refuse_future("", at, self.now)
        except (ValueError, BadInput):
            # One step on, so that sorting by time keeps the order.
            return min(self.written_at, self.now) if previous is None else previous + 1, True
        return at, False

    def before_first_time(self, items: object) -> int | None:
        """What to count on from, so that items with no time precede the first that has one."""
        for index, item in enumerate(as_list(items)):
            at, stands_in = self.time_or_stand_in(as_record(item).get("timestamp"), None)
            if not stands_in:
                return max(0, at - index)
        return None

    def note_message(self, role: str, text: str, common: dict[str, Any]) -> None:
        if not text.strip():
            return
        if role == "user":
            self.note_prompt(Message(role="user", **common), text, Rank.FIRST_HAND)
        else:
            self.note_reply(Message(role="assistant", **common), text, Rank.FIRST_HAND)

    def note_usage(self, tokens: Tokens, common: dict[str, Any], cost: object = None) -> None:
        """Of the request whose id is in `common`. A cost of 0 is logged where the price is not known."""
        if any(tokens):
            cost = cost if isinstance(cost, int | float) and cost > 0 else None
            self.pairing.note([usage_of(common["id"], tokens, common, cost_usd=cost)], Rank.FIRST_HAND)

    def note_end(self, common: dict[str, Any], *outcomes: Record) -> None:
        """The run is over. Its score is the first `reward` or `score` in these."""
        stated = (each.get(name) for each in outcomes for name in ("reward", "score"))
        score = with_json(next((value for value in stated if value is not None), None))
        if score is not None and not (isinstance(score, int | float) and 0 <= score <= 1):
            self.not_understood("a score that is no number from 0 to 1")
            score = None
        own = {"id": derived_id(common["id"], "end", str(score)), "score": score}
        self.pairing.give_up()
        self.pairing.note([SessionEnd.model_validate(common | own)], Rank.FIRST_HAND)
