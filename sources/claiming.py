"""Claims from an agent's replies and proofs from its commands, for any harness."""

from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

from ..models import limits
from ..models.claims.check_output import may_show_checks, reported_in, verdict_of
from ..models.claims.checks import check_outcome, checks_in, runs_git_hooks
from ..models.claims.declared import Declared, key_of_call
from ..models.claims.replies import claims_of_reply
from ..models.events import BaseEvent, Claim, Event, Proof, ToolCall
from ..models.masking import redact
from ..models.text.json import storable
from .fields import as_text, derived_id
from .outcomes import Result, finished
from .reader import Record

DECLARED = ContextVar[Declared]("declared claims", default=())

_checks_in = lru_cache(maxsize=2048)(checks_in)  # A call is asked about twice, and commands repeat.


@contextmanager
def declaring(declared: Declared) -> Generator[None]:
    """Readers look for these claims meanwhile. They take no configuration: their arguments are released."""
    token = DECLARED.set(declared)
    try:
        yield
    finally:
        DECLARED.reset(token)


def claims_from(reply: BaseEvent, text: str) -> list[Event]:
    """The claims in an assistant's message. Nothing else of `text` is kept."""
    found = claims_of_reply(DECLARED.get(), text)
    claims = (
        _beside(reply, "claim", own["subject"]) | own | {"id": claim_id(reply.id, own)} for own in found
    )
    return [redact(Claim.model_validate(fields)) for fields in claims]


def claim_id(reply: str, claim: Record) -> str:
    return derived_id(reply, "claim", claim["subject"], *filter(None, [claim.get("key")]))


def key_in(tool: object, arguments: object) -> str | None:
    """The `key` of a call that may back a declared claim. `arguments` are parsed, or a bare string."""
    return key_of_call(DECLARED.get(), as_text(tool), arguments)


def with_claims(event: Event, published: Record) -> list[Event]:
    """An event in Probanda's own format, with what the fields that are never stored say about claims."""
    if event.type == "message" and event.role == "assistant":
        return [event, *claims_from(event, storable(as_text(published.get("text"))))]
    if event.type == "tool_call" and not event.key and (key := key_in(event.tool, published.get("args"))):
        return [event.model_copy(update={"key": key})]
    return [event]


def concluded(call: ToolCall, result: Result, output: str | None = None) -> list[Event]:
    """The finished call, then its proofs. Without the `output`, the result has what it reported already."""
    call = finished(call, result)
    if may_show_checks(call.args, call.task):
        reported = reported_in(output or "") | result.reported
        may_run_hooks = runs_git_hooks(call.args.get("command", ""))
        if not may_run_hooks:
            reported.pop("hook", None)
        verdict = (verdict_of(reported) if reported else result.output_ok) if hides_a_check(call) else None
        # For a commit, "nothing" is worth saying: it shows that no hook printed a test run.
        if reported or verdict is not None or may_run_hooks:
            call = call.model_copy(update={"reported": reported, "output_ok": verdict})
    return [call, *proofs_from(call, result)]


def hides_a_check(call: ToolCall) -> bool:
    """Whether only the output can tell how one of the call's checks went."""
    command = call.args.get("command")
    checks = _checks_in(command) if command else ()
    return any(call.ok is None or check.masked or not check.last for check in checks)


def proofs_from(call: ToolCall, result: Result) -> list[Event]:
    """One proof for each subject that the finished call shows to hold."""
    command = call.args.get("command")
    if not command or result.still_running:
        return []
    if call.ok and result.exit_code:  # Exit 1 was taken for an answer, but it may have been the check's.
        call = call.model_copy(update={"ok": None})
    passed = dict.fromkeys(check.subject for check in _checks_in(command) if check_outcome(call, check))
    text = command[: limits.MAX_TEXT_CHARS]
    return [redact(Proof(**_beside(call, "proof", subject), text=text)) for subject in passed]


def _beside(source: BaseEvent, kind: str, subject: str) -> dict[str, Any]:
    names = "agent", "session", "at", "depth", "parent_session", "labels", "untimed"
    shared = {name: getattr(source, name) for name in names}
    return {**shared, "id": derived_id(source.id, kind, subject), "subject": subject}
