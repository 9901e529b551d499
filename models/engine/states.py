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
            state, stored = start(), self._stored.get(key)
            try:
                self._working[key] = _adapter(type(state)).validate_json(stored) if stored else state
            except Exception as error:
                raise UnstorableState(key, error) from error
        return self._working[key]

    def changed(self) -> dict[StateKey, bytes]:
        changed: dict[StateKey, bytes] = {}
        for key, state in self._working.items():
            try:
                encoded = orjson.dumps(state, option=orjson.OPT_NON_STR_KEYS)
            except TypeError as error:
                raise UnstorableState(key, error) from error
            if encoded != self._stored.get(key):
                # A copy, as orjson's result holds on to a buffer of several kilobytes however short it is.
                changed[key] = bytes(memoryview(encoded))
        return changed
