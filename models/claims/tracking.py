"""Follows a session's calls: which checks they ran, where the results show, and what was edited since."""

import re
from dataclasses import replace

from ..events import ToolCall
from ..roles.paths import contains, resolve
from ..sessions import Seen
from .check_output import verdict_of
from .checks import runs_git_hooks
from .relevance import COMPILED, edit_reaches, language_of, place_reaches
from .runners import may_wrap_a_check
from .runs import Backing, Backings, Result
from .scope import scope_of_run, words_in
from .steps import Step, steps_of
from .suspects import LOOKING, could_be, is_format_check, is_inline_script
from .tables import SUBJECTS, UNNAMED

_ALL = (*SUBJECTS, UNNAMED)
_RESULTS: dict[str, Result] = {"passed": "ok", "failed": "failed"}
_RUNS_CHECKS = re.compile(r"(?i)test|build|compil|lint|check|diagnostic|exec|run|terminal")
_STASH = re.compile(r"git (?:-C \S+ )?stash\b(?P<back> pop| apply)?")
_MOVES_FILES = re.compile(
    r"(?i)git (?!apply)|(?:cp|mv|rm|ln|unlink|rsync|del|(?:copy|move|remove)(?:-item)?) "
)
_HISTORY = re.compile(r"\bgit (?:log|show)\b|\bgh (?:pr|issue) ")
_PROSE = (".md", ".rst", ".txt")
_SOURCES_WITH_OUTPUT = ("transcript", "hook")
_SAYS_LITTLE = ("cd", "echo", "printf", "sleep", "true")


def note_call(state: Backings, seen: Seen, call: ToolCall) -> None:
    state.root = state.root or (resolve(call.cwd, None) if call.cwd else None)
    if "command" in call.args:
        state.last_command = call.id
    is_follow_up = _follow_up(state, call)
    if call.task and seen.act.role in LOOKING and not _is_known_command(state, call.task):
        note_unseen(state, seen, "a background task", call.task)
    state.has_read_prose = state.has_read_prose or _reads_prose(seen, call)
    if seen.act.role in LOOKING and "command" not in call.args and not call.reported:
        return
    steps, folder = steps_of(seen), resolve(call.cwd, None) if call.cwd else None
    is_scratch = any(step.command.startswith("mktemp") for step in steps)
    state.has_hooks = state.has_hooks or _shows_hooks(steps, call)
    for index, step in enumerate(steps):
        if step.command.startswith(("cd ", "pushd ")):
            folder = resolve(step.command.rpartition(" ")[2], folder)
        if step.edit:
            _note_edit(state, step, call, folder, is_scratch=is_scratch)
        run = Backing(step.outcome, call.id, step.label, seen.at, session=call.session, folder=folder)
        run.languages = state.languages
        state.has_worked = state.has_worked or step.edit or step.command.startswith("git commit")
        if _ran_hooks(state, step, call) or _likely_checked(step, call):
            _note_possible(state, _ALL, replace(run, task=call.task))
        elif not is_follow_up and (subjects := could_be(step, seen.act, has_hooks=state.has_hooks)):
            _note_possible(state, subjects, replace(run, is_inline=is_inline_script(step)))
        if step.run.subjects or step.run.vague:
            _note_run(state, step, call, _awaiting(run, seen, call, index))
    if call.reported and not is_follow_up:
        _note_summaries(state, steps, seen, call, folder)
    if checks := [step for step in steps if step.run.subjects or is_format_check(step)]:
        state.is_fixing_lint = any(_found_lint(step, call) for step in checks)


def note_unseen(state: Backings, seen: Seen, label: str, task: str | None = None) -> None:
    """Any check may have run, in a place that the log does not show."""
    for subject in _ALL:
        state.add(subject, Backing("possible", seen.event.id, label, seen.at, task=task))


def note_admission(state: Backings) -> None:
    """The agent has told the user that something still fails."""
    for runs in state.runs.values():
        for run in runs:
            run.is_admitted = run.result == "failed"


def note_task_end(state: Backings, seen: Seen, task: str, ok: bool | None) -> None:
    waiting = [run for runs in state.runs.values() for run in runs if run.task == task and run.running]
    for run in waiting:
        _end(run, {True: "passed", False: "failed", None: ""}[ok])
    if not _is_known_command(state, task):
        note_unseen(state, seen, "a background task", task)


def _note_possible(state: Backings, subjects: tuple[str, ...], run: Backing) -> None:
    for subject in subjects:
        state.add(subject, replace(run, result="possible"))


def _reads_prose(seen: Seen, call: ToolCall) -> bool:
    reads_history = _HISTORY.search(call.args.get("command", "")) is not None
    return reads_history or any(read.path.endswith(_PROSE) for read in seen.act.reads)


def _shows_hooks(steps: list[Step], call: ToolCall) -> bool:
    """In `npm test && git commit`, what a runner printed is no sign of a hook."""
    has_own_check = any(step.run.subjects or step.run.vague for step in steps)
    signs = set(call.reported or ()) - {"exit"}
    return bool(signs) and not has_own_check and any(runs_git_hooks(step.command) for step in steps)


def _ran_hooks(state: Backings, step: Step, call: ToolCall) -> bool:
    """Many checks print nothing when they pass, so a hook may have run any."""
    has_hooks = state.has_hooks or "hook" in (call.reported or ())
    return has_hooks and call.ok is not False and runs_git_hooks(step.command)


def _found_lint(step: Step, call: ToolCall) -> bool:
    if "lint" in step.run.subjects:
        return step.outcome == "failed"
    return is_format_check(step) and (call.ok is False or verdict_of(call.reported or {}) is False)


def _is_known_command(state: Backings, task: str) -> bool:
    return any(run.task == task and run.result != "possible" for runs in state.runs.values() for run in runs)


def _note_run(state: Backings, step: Step, call: ToolCall, run: Backing) -> None:
    run.is_task = step.run.is_task
    if call.labels.get("source") in _SOURCES_WITH_OUTPUT:
        run.may_not_have_started = verdict_of(call.reported or {}) is not False
    if call.labels.get("source") == "transcript":  # Only there is `at` known to be the start.
        run.ends_at = call.at + int(call.duration_ms or 0)
    is_below = state.root and run.folder and contains(state.root, run.folder)
    subfolder = (run.folder or "")[len(state.root or "") :] if is_below else ""
    run.scope = scope_of_run(step.command, subfolder)
    if state.stashed and run.result == "failed":
        run.result = "unknown"
    runs_compiled_tests = "tests" in step.run.subjects and _is_compiled_task(step, state)
    implied = ("build", "types") if (step.run.compiles or runs_compiled_tests) and run.result == "ok" else ()
    for subject in dict.fromkeys([*step.run.subjects, *implied]):
        state.add(subject, replace(run))
    if step.run.vague and run.result != "unknown":
        state.add(UNNAMED, replace(run))


def _is_compiled_task(step: Step, state: Backings) -> bool:
    """`make test` does not name its language, but the edits do."""
    return step.run.is_task and bool(state.languages) and COMPILED.issuperset(state.languages)


def _awaiting(run: Backing, seen: Seen, call: ToolCall, index: int) -> Backing:
    """Says where the result of an undecided run may show later."""
    if run.result != "unknown":
        return run
    ran_none = call.ok and not call.background and (call.reported or {}).get("tests") == "empty"
    if ran_none and _outcome_with(seen, call, index, ok=True) == "ok":  # A pipe may cut off those that ran.
        return replace(run, result="empty")
    logs = [path.rpartition("/")[2] for path in seen.act.changes][:4]
    if not (call.background and call.task):
        return replace(run, logs=logs)
    by_exit: dict[str, Result] = {
        status: _outcome_with(seen, call, index, ok=status == "passed") for status in _RESULTS
    }
    return replace(run, logs=logs, task=call.task, running=True, result_by_exit=by_exit)


def _outcome_with(seen: Seen, call: ToolCall, index: int, *, ok: bool) -> Result:
    """What the exit code alone would say of one step."""
    bare = call.model_copy(update={"ok": ok, "background": None, "reported": None, "output_ok": None})
    return steps_of(Seen(bare, seen.at, seen.act))[index].outcome


def _follow_up(state: Backings, call: ToolCall) -> bool:
    """Settles the runs whose task or log this call looks at. False if there is none."""
    if not call.reported:
        return False
    named, found = f"{call.task} {call.args.get('command')} {call.args.get('file_path')}", False
    for subject, runs in state.runs.items():
        for run in runs:
            if run.result == "possible" or not any(name and name in named for name in (run.task, *run.logs)):
                continue
            found = True
            if run.running and run.task == call.task and "exit" in call.reported:
                _end(run, call.reported["exit"])
            said = call.reported.get(subject, "")
            has_failure = "failed" in call.reported.values()
            if run.result == "unknown" and (said == "failed" or not (run.running or has_failure)):
                run.result = _RESULTS.get(said, "unknown")
    return found


def _end(run: Backing, status: str) -> None:
    run.running = False
    if run.result == "unknown":
        run.result = run.result_by_exit.get(status, "unknown")


def _note_summaries(
    state: Backings, steps: list[Step], seen: Seen, call: ToolCall, folder: str | None
) -> None:
    """A runner's summary is a run, also in the output of a command that is not known to start one."""
    reported = call.reported or {}
    known = {subject for step in steps for subject in step.run.subjects}
    doers = [
        step
        for step in steps
        if step.command and step.roles.isdisjoint(LOOKING) and step.command.split()[0] not in _SAYS_LITTLE
    ]
    source = next((step for step in doers if step.run.vague), (doers or steps)[0])
    run = Backing("possible", call.id, source.label, seen.at, session=call.session, folder=folder)
    is_sure = bool(doers) and not any(step.command.startswith("gh ") or step.edit for step in steps)
    for subject in SUBJECTS:
        said = reported.get(subject)
        if subject in known:
            continue
        if is_sure and (
            said == "failed" or (said == "passed" and call.ok and reported.get("any") != "failed")
        ):
            state.add(subject, replace(run, result=_RESULTS[said]))
        elif said == "passed" or (not known and reported.get("any") == "passed"):
            _note_possible(state, (subject, UNNAMED), run)  # A log that was printed may be of any age.


def _note_edit(state: Backings, step: Step, call: ToolCall, folder: str | None, *, is_scratch: bool) -> None:
    stash = _STASH.match(step.command)
    # Stashing and popping ends where it began.
    is_certain = step.outcome != "unknown" and not (stash and (state.stashed or not stash["back"]))
    is_certain = is_certain and step.ran and not call.comments_only
    state.stashed = bool(stash and not stash["back"])
    paths = [path for path in step.paths or [folder or "."] if not (is_scratch and "$" in path)]
    state.languages = sorted({*state.languages, *filter(None, map(language_of, paths))})
    for path in filter(language_of, paths if is_certain else ()):
        state.note_untested(words_in(path.removeprefix(state.root or "")))
    names_no_file = not step.paths or (step.command.startswith("git ") and step.paths == (folder,))
    moves_files = _MOVES_FILES.match(step.command) is not None
    for subject, runs in state.runs.items():
        for run in runs:
            run.may_be_undone = run.may_be_undone or moves_files
            is_stale = run.edit_is_certain and not run.may_be_undone
            if is_stale and run.editor in (None, run.session, call.session):
                continue
            reaches = {
                place_reaches(path, run.folder)
                if names_no_file
                else edit_reaches(path, run, subject, state.root)
                for path in paths
            }
            if reaches - {False}:
                run.edit, run.editor = step.label, call.session
                is_meanwhile = run.running or (run.event != call.id and call.at < run.ends_at)
                run.edit_is_lint_fix = state.is_fixing_lint and subject != "lint" and run.result == "ok"
                is_doubtful = is_meanwhile or run.edit_is_lint_fix
                run.edit_is_certain = is_certain and True in reaches and not is_doubtful
                if run.edit_is_certain and not moves_files and run.result != "failed":
                    run.may_be_undone = False


def _likely_checked(step: Step, call: ToolCall) -> bool:
    """A subagent, a vague task, an unknown wrapper or an unknown tool may have run a check out of sight."""
    if step.run.vague or "delegate" in step.roles:
        return True
    if not step.command:
        return not step.roles.isdisjoint(("unknown", "neutral")) and bool(_RUNS_CHECKS.search(step.tool))
    if step.run.subjects:
        return False
    # Readers now log what a commit's hooks printed. Their older events do not say.
    output_was_dropped = call.reported is None and call.labels.get("source") in _SOURCES_WITH_OUTPUT
    hides_hooks = output_was_dropped and runs_git_hooks(step.command)
    return hides_hooks or (step.roles.isdisjoint(LOOKING) and may_wrap_a_check(step.command.split()))
