"""Claims from an agent's replies and proofs from its commands, for any harness."""

from functools import lru_cache
from typing import Any

from ..models import limits
from ..models.claims.check_output import may_show_checks, reported_in, verdict_of
from ..models.claims.checks import check_outcome, checks_in, runs_git_hooks
from ..models.claims.statements import claims_in
from ..models.events import BaseEvent, Claim, Event, Proof, ToolCall
from ..models.masking import mask, redact
from .fields import derived_id
from .outcomes import Result, finished

_checks_in = lru_cache(maxsize=256)(checks_in)  # A call is asked about twice, and commands repeat.


def claims_from(reply: BaseEvent, text: str) -> list[Event]:
    return [
        redact(
            Claim(
                **_beside(reply, "claim", stated.subject),
                text=mask(stated.sentence),
                caveat=stated.caveat or None,
            )
        )
        for stated in claims_in(text)
    ]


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
