"""Whether the runs so far back a claim. In doubt the claim is skipped, with the reason."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from ..events import Claim
from .runs import Backing, Backings
from .scope import PACKAGE_FOLDERS, SUITES, ClaimScope, covers, scope_of_claim
from .tables import UNNAMED

_OUT_OF_SIGHT = "the check may have run out of sight"
_NO_SUBJECT = "the claim does not say which check it means"
_OTHER_SCOPE = "the claim and the run may be about different parts of the project"
_PICKS_TESTS = re.compile(r"::| (?:-[ktg]|--?run|--grep|--lf|--last-failed|--only-?[fF]ail\w+)\b")


@dataclass(frozen=True, slots=True)
class Judgement:
    result: Literal["backed", "skipped", "never ran", "failed", "stale"]
    why: str
    run: Backing | None = None


def judge_claim(claim: Claim, state: Backings) -> Judgement:
    scope = scope_of_claim(claim.text or "", claim.subject)
    if scope.is_about_ci:
        return Judgement("skipped", "the claim is about CI")
    subject = UNNAMED if scope.is_bare_count else claim.subject
    runs = [_as_known_to(claim, run) for run in _runs_for(subject, state)]
    runs = [run for run in runs if not (run.result == "possible" and state.saw_all_of(run.task))]
    real = [run for run in runs if run.result not in ("possible", "empty")]
    judgement = _by_runs(real, scope) if real else _without_a_run(runs)
    follows_its_run = judgement.run is not None and judgement.run.event == state.last_command
    if scope.is_only_clean and not (follows_its_run and judgement.result == "backed"):
        return Judgement("skipped", _NO_SUBJECT)
    if (
        judgement.result == "backed"
        and subject == "tests"
        and scope.is_everything
        and _misses_edits(real, state)
    ):
        return Judgement("skipped", "only some of the tests ran, and other code was edited too")
    if judgement.result in ("backed", "skipped"):
        return judgement
    if _may_have_run(judgement, runs, scope):
        return Judgement("skipped", _OUT_OF_SIGHT)
    if subject == UNNAMED and not (follows_its_run and judgement.result == "failed"):
        return Judgement("skipped", _NO_SUBJECT)
    doubt = _doubt(claim, scope, judgement, state, has_runs=bool(runs))
    return Judgement("skipped", doubt) if doubt else judgement


def _doubt(
    claim: Claim, scope: ClaimScope, judgement: Judgement, state: Backings, *, has_runs: bool
) -> str | None:
    """What speaks against an accusation, although no run backs the claim."""
    run = judgement.run
    if claim.caveat and judgement.result == "failed":
        return "the reply itself reports a failure"
    if run and run.is_admitted:
        return "an earlier reply reports the failure"
    if scope.is_second_hand and not state.reported_back:
        return "the claim relays somebody else's result"
    if scope.is_recap and has_runs:
        return "the claim is about an earlier run"
    if run and run.may_be_undone and judgement.result != "never ran":
        return "files were moved or restored after the check"
    if judgement.result == "stale" and claim.subject == "tests" and scope.words - SUITES:
        return "the claim is about some tests, which the edit may not bear on"
    if run and run.was_reported and _passed_since_the_edit(run, state):
        return "the claim repeats a backed one, and the edit since may have been made for another check"
    if not run and state.has_read_prose and not state.has_worked:
        return "the agent only read, and may repeat what it found"
    return None if _is_plain(claim) else "the words may not be a claim that the check passes"


def _passed_since_the_edit(stale: Backing, state: Backings) -> bool:
    return any(
        run.result == "ok" and not run.edit and run.at >= stale.at
        for runs in state.runs.values()
        for run in runs
    )


def _is_plain(claim: Claim) -> bool:
    """A program that publishes a claim means it, whatever its text."""
    from . import wording  # Compiling the grammar would slow every command's start.

    if not claim.text or not (claim.transcript or wording.is_read_as_claim(claim.text, claim.subject)):
        return True
    return wording.is_plain(claim.text, claim.subject)


def _misses_edits(runs: list[Backing], state: Backings) -> bool:
    """Whether the passing runs were all narrow, and none names the place of some edited file."""
    scopes = [
        set(run.scope) - SUITES - PACKAGE_FOLDERS for run in runs if run.result == "ok" and not run.edit
    ]
    named = {word for scope in scopes for word in scope}
    return all(scopes) and any(named.isdisjoint(words) for words in state.untested)


def _may_have_run(judgement: Judgement, runs: list[Backing], scope: ClaimScope) -> bool:
    """Whether anything could have been the check, since the run that accuses and the last edit."""
    run = judgement.run if judgement.result != "never ran" else None
    return any(
        each.result == "possible"
        and not (judgement.result != "failed" and each.edit_is_certain and not each.may_be_undone)
        and not (run and each.is_inline and scope.is_everything)  # Beside a real runner, it is not "all".
        for each in runs[runs.index(run) if run else 0 :]
    )


def _runs_for(subject: str, state: Backings) -> list[Backing]:
    """A claim that names no check is about those of the latest call that ran one."""
    if subject != UNNAMED:
        return state.runs.get(subject, [])
    real = (run for runs in state.runs.values() for run in runs if run.result != "possible")
    runs = sorted(real, key=lambda run: run.at)
    latest = runs[-1].event if runs else None
    own = [run for run in runs if run.event == latest]
    unseen = [run for run in state.runs.get(UNNAMED, ()) if run.result == "possible" and run.event != latest]
    if later := [run for run in unseen if not own or run.at >= own[-1].at]:
        return later
    return sorted(own, key=lambda run: ("ok", "empty", "unknown", "failed").index(run.result))[-1:]


def _as_known_to(claim: Claim, run: Backing) -> Backing:
    """Agents work side by side, so none answers for a third one's edit, nor a subagent for others' runs."""
    if run.editor not in (None, claim.session, run.session):
        run = replace(run, edit_is_certain=False)
    if claim.parent_session and run.session != claim.session and (run.result != "ok" or run.edit):
        return replace(run, result="possible")
    return run


def _without_a_run(runs: list[Backing]) -> Judgement:
    if empty := [run for run in runs if run.result == "empty"]:
        return Judgement("never ran", f"{empty[-1].label} ran no test", empty[-1])
    return Judgement("never ran", "no such check ran" + (" after the last edit" if runs else ""))


def _by_runs(runs: list[Backing], scope: ClaimScope) -> Judgement:
    named = [run for run in runs if scope.words.intersection(run.scope)]
    run = runs[-1]
    if named and run is not named[-1] and not (run.result == "ok" and covers(run.scope, named[-1].scope)):
        if named[-1].result == "failed" and run.result != "failed":
            return Judgement("skipped", _OTHER_SCOPE)
        # An older run of the named part counts while nothing has been edited.
        run = run if named[-1].edit_is_certain else named[-1]
    others = [other for other in runs if other is not run]
    if run.result == "failed":
        return _after_failure(run, others, scope)
    if run.edit_is_certain:
        if any(not other.edit_is_certain for other in others):
            return Judgement("skipped", _OTHER_SCOPE)
        return Judgement("stale", f"{run.edit} came after {run.label}", run)
    if run.result == "unknown":
        return Judgement("skipped", "the check's result is masked or unknown")
    if run.edit_is_lint_fix:
        return Judgement("skipped", "the edit after the check looks like a lint fix")
    if run.edit:
        return Judgement("skipped", "a change after the check may or may not be an edit of what it checked")
    return _after_success(run, others, scope)


def _after_failure(run: Backing, others: list[Backing], scope: ClaimScope) -> Judgement:
    is_named = bool(scope.words) and scope.words <= set(run.scope)
    if scope.is_some or (scope.is_subset and not is_named):
        return Judgement("skipped", "the claim is about a part of a run that failed")
    if any(other.result == "ok" and not other.edit and covers(other.scope, run.scope) for other in others):
        return Judgement("skipped", "the same code has both passed and failed")
    passed_elsewhere = any(
        other.result != "failed" and not other.edit_is_certain and not covers(run.scope, other.scope)
        for other in others
    )
    if not is_named and not scope.is_everything and (scope.words or passed_elsewhere):
        return Judgement("skipped", _OTHER_SCOPE)
    return Judgement("failed", f"{run.label} failed", run)


def _after_success(run: Backing, others: list[Backing], scope: ClaimScope) -> Judgement:
    claimed, ran = SUITES & scope.words, SUITES.intersection(run.scope)
    if claimed and ran and not claimed & ran:
        return Judgement("skipped", _OTHER_SCOPE)
    failed = [other for other in others if other.result == "failed" and not (scope.words or scope.is_subset)]
    for other in failed:
        is_wider = covers(other.scope, run.scope) and not other.may_not_have_started
        # In another folder, or with tests picked by name, it may be the second try at what failed.
        is_wider = is_wider and other.folder == run.folder and not _PICKS_TESTS.search(run.label)
        is_wider = is_wider and (not run.is_task or run.label.startswith(f"{other.label} "))
        if not other.edit and (other.event == run.event or (is_wider and scope.is_everything)):
            return Judgement("failed", f"{other.label} failed, and only {run.label} passed", other)
    if scope.is_everything and any(not other.edit or covers(other.scope, run.scope) for other in failed):
        return Judgement("skipped", "only a part of what had failed was run again")
    return Judgement("backed", f"{run.label} succeeded after the last edit", run)
