"""The formats that Probanda reads, and telling which one a file has."""

from collections.abc import Iterable
from itertools import islice

from ..models import limits
from ..models.errors import BadInput
from .claude_code.transcript import TranscriptReader
from .codex.rollout import RolloutReader
from .conversations.atif import AtifReader
from .conversations.gemini_cli import GeminiReader
from .conversations.message_lists import MessageListReader
from .conversations.opencode import OpenCodeReader
from .copilot.session import CopilotReader
from .dsh.session import SessionReader
from .dsh_plugins.ask_trace import AskTraceReader
from .dsh_plugins.heartbeats import HeartbeatReader
from .dsh_plugins.reflection_state import ReflectionStateReader
from .dsh_plugins.self_test import SelfTestReader
from .files.records import Entry, Fault
from .native import NativeReader
from .otel.reader import OtelReader
from .reader import Reader

NOTHING_YET = "no complete record yet"

_ASKED_IN_ORDER: tuple[type[Reader], ...] = (
    NativeReader,
    TranscriptReader,
    RolloutReader,
    SessionReader,
    CopilotReader,
    GeminiReader,
    OpenCodeReader,
    AtifReader,
    OtelReader,
    SelfTestReader,
    AskTraceReader,
    ReflectionStateReader,
    HeartbeatReader,
    MessageListReader,
)
READERS: dict[str, type[Reader]] = {reader.format: reader for reader in _ASKED_IN_ORDER}
FORMATS_WITH_USAGE = {each.format for each in (TranscriptReader, RolloutReader, SessionReader, OtelReader)}
"""A file of theirs that was imported before tokens were read is read again for them."""


def recognise(entries: Iterable[Entry]) -> type[Reader]:
    """The reader for the first record that any reader knows. Raises BadInput if there is none."""
    first_fault = ""
    has_records = False
    for line, entry in islice(entries, limits.MAX_DETECTION_RECORDS):
        if isinstance(entry, Fault):
            first_fault = first_fault or f"line {line}: {entry.reason}"
            continue
        has_records = True
        if "probanda_log" in entry:
            raise BadInput("an export of a whole log; `probanda log load` reads it")
        for reader in READERS.values():
            if reader.recognises(entry):
                return reader
    if has_records:
        raise BadInput(f"JSON, but in no known format ({', '.join(READERS)})")
    raise BadInput(f"not a log: {first_fault}" if first_fault else NOTHING_YET)


def agent_for(reader: type[Reader], requested: str | None) -> str | None:
    return requested or (None if reader.names_agents else reader.format)
