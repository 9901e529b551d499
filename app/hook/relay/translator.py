"""Turns an entry of the spool into events, with the ids that a reader of the harness's files would give."""

from pydantic import ValidationError

from ....models import limits
from ....models.errors import BadInput, describe
from ....models.events import Event, ToolCall, Unreadable, event_from
from ....models.masking import redact
from ....models.text.json_object import Json
from ....sources.claiming import claim_id, concluded
from ....sources.fields import as_folder, as_record, derived_id
from ....sources.outcomes import Result
from ....sources.pairing import keep_recent
from ....sources.repositories import project_at
from ....sources.usage import Tokens, usage_of
from ..fast.spool import OBSERVATIONS
from .transcript import Transcript

PATIENCE_MS = 2000
"""How long a harness's file may lag behind its hook."""
_DETAILS_PATIENCE_MS = 500  # A call is whole without its branch and batch.
_SCRIPT_PATIENCE_MS = 10_000  # Its calls' outcomes are written when it ends.
_DETAILS = {"batch", "branch", "result_chars"}


class NotYetWritten(Exception):
    pass


class Translator:
    def __init__(self, agent: str, *, record_messages: bool = True) -> None:
        self._agent, self._record_messages = agent, record_messages
        self._transcripts: dict[str, Transcript] = {}

    def events(self, name: str, entry: Json, now: int) -> list[Event]:
        """Raises NotYetWritten while it is worth waiting for the harness's file."""
        events: list[Event] = []
        for number, observation in enumerate(entry[OBSERVATIONS]):
            fields = {"id": f"hook:{name}:{number}", **self._fields(entry, observation)}
            try:
                events += self._events(entry, fields, now)
            except (BadInput, ValidationError) as error:
                reason = describe(error) if isinstance(error, ValidationError) else str(error)
                events.append(self.unreadable(f"{name}:{number}", entry["at"], reason))
        return [redact(event) for event in events if self._record_messages or event.type != "message"]

    def unreadable(self, name: str, at: int, reason: str) -> Event:
        return Unreadable(
            id=f"hook:{name}", agent=self._agent, at=at, place="a hook's payload", reason=reason
        )

    def _fields(self, entry: Json, observation: Json) -> Json:
        project = project_at(entry["project"] or entry["cwd"])
        labels = {"model": entry["model"][: limits.MAX_NAME_CHARS], "project": project}
        labels = {name: value for name, value in labels.items() if value} | as_record(
            observation.get("labels")
        )
        # Readers give a call the time at which it began.
        began = max(0, entry["at"] - int(observation.get("duration_ms") or 0))
        fields: Json = {
            "at": began,
            "session": entry["session"],
            "depth": entry["depth"],
            "parent_session": derived_id(entry.get("parent", "")) or None,
            "cwd": entry["cwd"] or None,
        }
        fields |= {name: value for name, value in observation.items() if value not in (None, "")}
        fields["session"] = derived_id(fields["session"])
        if fields.get("forked"):
            fields["id"] = derived_id(fields["session"], "forked")
        if "workdir" in fields:
            fields["cwd"] = as_folder(fields["workdir"], fields["cwd"] and str(fields["cwd"]))
        return fields | {
            "agent": self._agent,
            "labels": labels | {"harness": entry["harness"], "source": "hook"},
        }

    def _events(self, entry: Json, fields: Json, now: int) -> list[Event]:
        kind, age = fields["type"], now - entry["at"]
        if "tokens" in fields:
            tokens = Tokens.of(*fields["tokens"])
            return [usage_of(fields.get("request", ""), tokens, fields)] if any(tokens) else []
        transcript = self._transcript(entry, now) if kind in ("message", "compaction", "tool_call") else None
        if kind == "tool_call":
            if transcript and entry["harness"] == "codex":
                return _codex_call(transcript, fields, age)
            details = (
                _details(transcript, fields["id"], None if entry["wants"] else age) if transcript else {}
            )
            return _finished_call({**fields, "id": fields.get("outer", fields["id"])}, details)
        if transcript:
            if recorded_id := _id_in_transcript(transcript, fields):
                fields["id"] = recorded_id
            elif 0 <= age < PATIENCE_MS:
                raise NotYetWritten
        return _with_claims(fields, entry["transcript_path"] or None)

    def _transcript(self, entry: Json, now: int) -> Transcript | None:
        if not (path := entry["transcript_path"]) or entry["harness"] == "dsh":
            return None
        transcript = self._transcripts.get(path) or Transcript(path, entry["harness"], self._agent, now)
        keep_recent(self._transcripts, path, transcript, 32)
        transcript.refresh()
        return transcript


def _id_in_transcript(transcript: Transcript, fields: Json) -> str | None:
    if fields["type"] == "compaction":
        return transcript.compaction_id(fields["at"])
    return transcript.message_id(fields["session"], fields["role"], fields["at"])


def _codex_call(transcript: Transcript, fields: Json, age: int) -> list[Event]:
    """Only the rollout has its outcome."""
    call_id, patience = fields.get("outer", fields["id"]), PATIENCE_MS
    if recorded := transcript.call(fields["id"]) or transcript.call(call_id):
        return _as_seen_live(recorded, fields)
    if inner := transcript.call_in_a_script(
        call_id, fields["tool"], fields["args"].get("command"), fields["at"]
    ):
        if recorded := transcript.call(inner.id):
            return _as_seen_live(recorded, fields)
        call_id, patience = inner.id, _SCRIPT_PATIENCE_MS
    if 0 <= age < patience:
        raise NotYetWritten
    return _finished_call({**fields, "id": call_id}, {})


def _details(transcript: Transcript, call_id: str, age: int | None) -> Json:
    """What Claude Code's payload lacks. `age` is None when the hook waits for an answer."""
    found = transcript.call(call_id)
    if not found and transcript.has_begun and age is not None and 0 <= age < _DETAILS_PATIENCE_MS:
        raise NotYetWritten
    found = found or [call for call in transcript.unfinished_calls if call.id == call_id]
    return found[0].model_dump(include=_DETAILS, exclude_none=True) if found else {}


def _as_seen_live(recorded: list[Event], fields: Json) -> list[Event]:
    call = recorded[0]
    assert isinstance(call, ToolCall)
    at = max(0, fields["at"] - int(call.duration_ms or 0))
    labels = fields["labels"] | call.labels | {"source": "hook"}
    return [event.model_copy(update={"at": at, "labels": labels, "untimed": None}) for event in recorded]


def _finished_call(fields: Json, details: Json) -> list[Event]:
    size = {"chars": details["result_chars"]} if "result_chars" in details else {}
    result, call = Result.model_validate(fields["result"] | size), event_from(fields | details)
    assert isinstance(call, ToolCall)
    return concluded(call, result)


def _with_claims(fields: Json, transcript: str | None) -> list[Event]:
    event, place = event_from(fields), {"transcript": transcript}
    claims = (
        {**fields, **claim, **place, "type": "claim", "id": claim_id(event.id, claim)}
        for claim in fields.get("claims", ())
    )
    return [event, *map(event_from, claims)]
