"""Watches one tool call, as a context manager or a decorator. The call's result and errors pass through."""

import functools
import inspect
import json
import os
import shlex
import time
from collections.abc import AsyncGenerator, Callable, Generator, Mapping
from contextlib import aclosing, suppress
from pathlib import Path, PurePath
from typing import Any, Self, TypeVar, cast

from ...models.text.digests import fingerprint
from .encoding import Fields
from .harmless import harmless

Function = TypeVar("Function", bound=Callable[..., Any])

_MAX_PATHS = 100


class Call:
    """Set `ok`, `error` or `cwd` inside the block where the tool reports a failure without raising."""

    def __init__(self, record: Callable[[Fields], None], tool: str, arguments: Mapping[str, object]) -> None:
        self.ok: bool | None = True
        self.error: str | None = None
        self.cwd: str | None = None
        self.key: str | int | None = None
        """What the call is about, such as an order's id."""
        self._record, self._fields = record, dict[str, Any](tool=tool)
        self._started = time.monotonic()
        with harmless("read a call's arguments"):
            self._fields |= {"args": _kept(arguments), "fingerprint": _fingerprint(arguments)}
        with suppress(OSError):
            self.cwd = str(Path.cwd())

    def __enter__(self) -> Self:
        self._started = time.monotonic()
        return self

    def __exit__(self, _kind: object, raised: BaseException | None, _traceback: object) -> None:
        if isinstance(raised, Exception):
            self.ok, self.error = False, type(raised).__name__
            with suppress(Exception):  # Even `str` of an error can fail.
                self.error = f"{self.error}: {raised}".removesuffix(": ")
        elif raised is not None:  # Cancelled or interrupted, which says nothing about the tool.
            self.ok = None
        with harmless("record a call"):
            outcome = {"ok": None if self.ok is None else bool(self.ok), "error": self.error, "cwd": self.cwd}
            elapsed = round(1000 * (time.monotonic() - self._started), 3)
            self._record({**self._fields, **outcome, "key": self.key, "duration_ms": elapsed})

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, kind: object, raised: BaseException | None, traceback: object) -> None:
        self.__exit__(kind, raised, traceback)


def _kept(arguments: Mapping[str, object]) -> Fields:
    """A copy of those that Probanda stores. No other leaves the process."""
    kept: Fields = {}
    for name, value in arguments.items():
        match name, value:
            case "file_path" | "path" | "command", str() | PurePath():
                kept[name] = os.fspath(value)
            case "offset" | "limit", int():
                kept[name] = value
            case "paths", list() | tuple():
                kept[name] = [str(item) for item in cast(list[object], value)[:_MAX_PATHS]]
            case "command", list() | tuple():
                kept[name] = shlex.join(str(item) for item in cast(list[object], value))
            case _:
                pass
    return kept


def _fingerprint(arguments: Mapping[str, object]) -> str | None:
    """None unless all are plain data: two objects that print alike may differ."""
    try:
        encoded = json.dumps(arguments, sort_keys=True, default=os.fspath).encode()
    except (TypeError, ValueError, RecursionError):
        return None
    return fingerprint(encoded) if arguments else None


def _arguments_of(function: Callable[..., Any], given: tuple[Any, ...], named: Fields) -> Fields:
    with suppress(TypeError, ValueError):  # The function itself will complain of a wrong call.
        bound = inspect.signature(function).bind(*given, **named).arguments
        return {name: value for name, value in bound.items() if name not in ("self", "cls")} | named
    return named


def watched(function: Function, start: Callable[[Fields], Call]) -> Function:
    """The same kind of function. A generator's call lasts until it is used up."""

    def plain(*given: Any, **named: Any) -> Any:
        with start(_arguments_of(function, given, named)):
            return function(*given, **named)

    async def awaited(*given: Any, **named: Any) -> Any:
        with start(_arguments_of(function, given, named)):
            return await function(*given, **named)

    def iterated(*given: Any, **named: Any) -> Generator[Any, Any, Any]:
        with start(_arguments_of(function, given, named)):
            return (yield from cast(Generator[Any, Any, Any], function(*given, **named)))

    async def streamed(*given: Any, **named: Any) -> AsyncGenerator[Any]:
        with start(_arguments_of(function, given, named)):
            async with aclosing(function(*given, **named)) as items:
                async for item in items:
                    yield item

    kinds = (
        (inspect.iscoroutinefunction, awaited),
        (inspect.isgeneratorfunction, iterated),
        (inspect.isasyncgenfunction, streamed),
    )
    wrapper: Callable[..., Any] = next((each for is_kind, each in kinds if is_kind(function)), plain)
    return cast(Function, functools.wraps(function)(wrapper))
