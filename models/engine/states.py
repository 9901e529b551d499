"""A working copy of machine states. Stepping changes the copy, never what was stored."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple, TypeVar

import orjson
from pydantic import TypeAdapter

State = TypeVar("State")


class StateKey(NamedTuple):
    machine: str
    revision: str  # Empty for the machines that serve no hypothesis.
    agent: str
    session: str  # Empty for a state that spans the agent.


class UnstorableState(Exception):
    def __init__(self, key: StateKey, cause: Exception) -> None:
        super().__init__(f"its state cannot be stored or read back: {str(cause)[:200]}")
        self.revision = key.revision


@cache
def _adapter(kind: type[Any]) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


class States:
    def __init__(self, stored: Mapping[StateKey, bytes]) -> None:
        self._stored = stored
        self._working: dict[StateKey, Any] = {}

    def get(self, key: StateKey, start: Callable[[], State]) -> State:
        if key not in self._working:
            return self.restore(key, start, self._stored.get(key))
        return self._working[key]

    @property
    def touched(self) -> Mapping[StateKey, Any]:
        return self._working

    def encoded(self, key: StateKey) -> bytes:
        """Of a state that was got."""
        try:
            encoded = orjson.dumps(self._working[key], option=orjson.OPT_NON_STR_KEYS)
        except TypeError as error:
            raise UnstorableState(key, error) from error
        # A copy, as orjson's result holds on to a buffer of several kilobytes however short it is.
        return bytes(memoryview(encoded))

    def restore(self, key: StateKey, start: Callable[[], State], encoded: bytes | None) -> State:
        """Replaces a state by an earlier one, or by an empty one."""
        state = start()
        try:
            self._working[key] = _adapter(type(state)).validate_json(encoded) if encoded else state
        except Exception as error:
            raise UnstorableState(key, error) from error
        return self._working[key]

    def changed(self) -> dict[StateKey, bytes]:
        return {key: body for key in self._working if (body := self.encoded(key)) != self._stored.get(key)}
