"""ask-evidence-trace.jsonl: the readouts of dsh-ask-evidence-gate."""

from collections.abc import Iterable
from typing import ClassVar

from pydantic import ValidationError

from ...models.errors import BadInput, describe
from ...models.hypotheses.imports import ImportedReadout
from ..fields import as_text, derived_id
from ..reader import Found, Record, time_in
from .base import Belonging, PluginReader

_TOOL_NAMES = ("tools", "evidenceTools", "toolNames")


class AskTraceReader(PluginReader):
    format: ClassVar[str] = "dsh-ask-trace"

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return record.keys() >= {"at", "evidenceCalls"} or record.keys() >= {
            "at",
            "phase",
            "sessionId",
            "tool",
        }

    def read(self, record: Record) -> Iterable[Found]:
        if record.get("evidenceCalls") is None:
            if record.get("phase") in (None, "ask-observed"):
                raise BadInput("evidenceCalls: missing")
            return ()  # The plugin's note of a fault of its own.
        fields = {
            "session": derived_id(as_text(record.get("sessionId"))) or "default",
            "at": time_in(record, "at", self.now),
            "tool": record.get("tool") or "ask_user_question",
            "evidence_calls": record["evidenceCalls"],
            "calls_since_last": record.get("sinceLastEvidence"),
            "tools": next((record[name] for name in _TOOL_NAMES if record.get(name)), list[str]()),
        }
        try:
            self.belongings.append(Belonging(self.agent, ImportedReadout.model_validate(fields)))
        except ValidationError as error:
            cause = describe(error).replace("evidence_calls", "evidenceCalls")
            raise BadInput(cause.replace("calls_since_last", "sinceLastEvidence")) from None
        return ()
