"""Which checks a step could have been, though nothing says that it was. Any of these rules out an accusation.

Projects run their checks in too many ways to list, so this lists the steps that cannot be one.
"""

import re

from ..roles.acts import Act
from ..shell.programs import CHANGE_FOLDER, INERT, PRINTERS
from .checks import runs_git_hooks
from .steps import Step
from .tables import SUBJECTS, Subject, names

LOOKING = frozenset({"read", "search", "probing", "looking", "planning", "ask"})

_MAX_QUIET_GIT_CHARS = 1_500  # More than git says by itself may be a hook of the project's own.
_STATIC: tuple[Subject, ...] = ("build", "lint", "types")
_HOUSEKEEPING = names(
    "git gh mkdir rmdir mktemp touch rm cp mv ln tee chmod kill pkill killall grep rg awk jq wc sort uniq cut"
).union(INERT, CHANGE_FOLDER, PRINTERS)
# They can try a service, or fetch what ran elsewhere.
_REACHES_OUT = re.compile(r"(?:curl|wget|docker|podman|kubectl|gh api|gh run|gh workflow)\b")
_LOG = re.compile(r"\.(?:log|out|output)\b")
_LOOKS_AT_CODE = re.compile(r"(?i)diff|search|grep|find|symbol|docs")
_FORMAT_CHECK = re.compile(r"\b(?:prettier|black|isort|dprint|\w*fmt|format|spotless\w*)\b")
_INLINE = re.compile(r"(?:python[\d.]*|node|ruby|bun) -[ce]\b")


def could_be(step: Step, act: Act, *, has_hooks: bool) -> tuple[Subject, ...]:
    """`act` is the whole call's."""
    if step.run.subjects:
        return tuple(subject for subject in _beside_its_own(step) if subject not in step.run.subjects)
    if runs_git_hooks(step.command) and (has_hooks or step.result_chars > _MAX_QUIET_GIT_CHARS):
        return SUBJECTS
    if step.edit:
        return ()
    is_looking = not step.roles.isdisjoint(LOOKING)
    if is_looking and _LOG.search(" ".join([step.command, *step.paths])):
        return SUBJECTS
    if not step.command:
        is_unknown = "unknown" in step.roles and not _LOOKS_AT_CODE.search(step.tool)
        return SUBJECTS if is_unknown or (act.role == "neutral" and act.may_change_anything) else ()
    if _REACHES_OUT.match(step.command):
        return SUBJECTS
    if is_looking or step.command.split()[0] in _HOUSEKEEPING:
        return ()
    # An installer may compile, and a formatter may be what the agent calls lint.
    is_tooling = is_format_check(step) or ("mutating" in step.roles and not step.paths)
    return _STATIC if is_tooling else SUBJECTS


def is_format_check(step: Step) -> bool:
    is_other_work = step.edit or step.command.startswith(("git ", "gh ", "echo "))
    return not is_other_work and step.roles.isdisjoint(LOOKING) and bool(_FORMAT_CHECK.search(step.command))


def is_inline_script(step: Step) -> bool:
    return _INLINE.match(step.command) is not None


def _beside_its_own(step: Step) -> tuple[Subject, ...]:
    """A task may chain others, and building, type checking and linting overlap."""
    run = step.run
    if run.is_task and run.compiles and "build" in run.subjects:  # `gradle build` runs the tests.
        return SUBJECTS
    return _STATIC if run.is_task or run.compiles or {"build", "types"} & set(run.subjects) else ()
