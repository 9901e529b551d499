"""Turns recorded events into batches of JSON Lines. Secrets are masked before anything leaves memory."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from ...models.limits import MAX_TEXT_CHARS
from ...models.shell import condense
from ...models.shell.secrets import excerpt
from ...models.text.digests import key_digest
from .harmless import harmless

Fields = dict[str, Any]

BATCH_BYTES = 512 * 1024  # Under the default body limit of common proxies.


def batches_of(events: Iterable[Fields]) -> Iterator[bytes]:
    batch = bytearray()
    for event in events:
        with harmless("encode an event"):
            line = _line(event)
            if batch and len(batch) + len(line) > BATCH_BYTES:
                yield bytes(batch)
                batch.clear()
            batch += line
    if batch:
        yield bytes(batch)


def _line(event: Fields) -> bytes:
    masked = {name: value for name, value in event.items() if value is not None}
    for name in masked.keys() & {"error", "text"}:
        masked[name] = excerpt(str(masked[name]).strip().partition("\n")[0], MAX_TEXT_CHARS)
    if "key" in masked:
        masked["key"] = key_digest(str(masked["key"]))
    if "command" in masked.get("args", ()):
        masked["args"] = {**masked["args"], "command": condense(masked["args"]["command"])}
    line = json.dumps(masked, separators=(",", ":"), default=str).encode() + b"\n"
    if len(line) > BATCH_BYTES:
        raise ValueError(f"it has {len(line):,} bytes; the limit is {BATCH_BYTES:,}")
    return line
