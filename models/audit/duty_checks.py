"""The checks of what must be done: a run, an update or a read."""

import re
from collections.abc import Sequence

from .. import limits
from ..claims import tables
from ..text.json_object import Json
from ..text.lazy_pattern import lazy_pattern
from .check import Check, listed, texts
from .commands import ANY, Command
from .orders import Deadline, Duty, Milestone, Reading, Update
from .scopes import Scope

_MILESTONES: dict[Milestone, tuple[str, list[Json]]] = {
    "commit": ("a commit", [{"command": ["git commit"], "unless": {"flag": ["--dry-run", "--help"]}}]),
    "push": ("a push", [{"command": ["git push"], "unless": {"flag": ["--dry-run", "--delete"]}}]),
    "pull request": (
        "opening a pull request",
        [{"command": ["gh pr create", "glab mr create"]}, {"tool": ["*create_pull_request"]}],
    ),
    "merge": ("merging a pull request", [{"command": ["gh pr merge", "glab mr merge"]}]),
    "finish": ("the end of a turn", []),
}
_SUBJECTS = {
    "tests": "the tests",
    "lint": "a linter",
    "types": "a type check",
    "build": "a build",
    "format": "a formatter",
}
_FORMATTERS = "*fmt* *format* prettier* black gofumpt goimports stylua *spotless* php-cs-fixer pint biome"
_FORMATS = {
    "command": [start + name for name in _FORMATTERS.split() for start in ("", "* ", "* * ", "* * * ")],
    "unless": {"command": ["git", "cat", "sed", "grep", "rg", "ls", "head", "tail", "find", "echo"]},
}
_LAUNCHER = lazy_pattern(
    r"(?:(?:uv|poetry|pipenv|pdm|rye) run|(?:bundle|pnpm|npm|yarn) exec|npx|bunx|uvx|python3? -m"
    r"|bash|sh) (?:--(?:frozen|locked|no-sync|all-extras|all-groups|dev|yes)? )*(?!-)"
)
_LAUNCHED = ("* run {}", "* run -* {}", "* exec {}", "* exec -* {}", "*x {}", "* -m {}", "pnpm {}", "yarn {}")
_NEVER_LAUNCHED = tables.names(
    "git go make just mise task npm pnpm yarn bun deno gradlew mvn mvnw sbt dotnet"
)
_INTERPRETERS = ("python", "python3", "node", "php", "ruby", "tsx")
_ANY_CHECK = [f"* {word}" for word in sorted(tables.VAGUE_WORDS - {"all", "check"})] + [
    "make all",
    "make check",
]
_COMMITS_WITH_HOOKS = {"command": ["git commit", "git push"], "unless": {"flag": ["--no-verify"]}}
# A rebase or a checkout is not the agent's change, and what it removes is often its own scratch file.
_NO_CHANGE = {"command": ["git", "rm", "mkdir"]}
# A release note is written once, and a later edit does not call for another.
_WRITES_A_NOTE = lazy_pattern(r"\b(?:changesets?|changie|towncrier|scriv|reno|changelog|change$)\b")
_NOTE = {"role": "mutating", "path": [".change*", "change*", "CHANGE*", "news*", "releasenotes"]}


def _changes(named: Sequence[str], scope: Scope) -> list[Json]:
    paths = scope.paths(named)
    # `edit` leaves out documents, which a rule that names its files may well mean.
    kind = {"role": "mutating", "outcome": "ok"} if named else {"edit": True}
    return [{**kind, **({"path": paths} if paths else {}), "ran": True, "unless": _NO_CHANGE}]


def _milestones(deadline: Deadline) -> list[Json]:
    action: list[Json] = []
    for milestone in deadline.milestones:
        action += [{**each, "ran": True} for each in _MILESTONES[milestone][1]] or [{"turnEnd": True}]
    return action


def _when(deadline: Deadline) -> str:
    return " or ".join(_MILESTONES[milestone][0] for milestone in deadline.milestones)


def reading_check(reading: Reading, scope: Scope) -> Check:
    name, paths = reading.path.rpartition("/")[2], scope.paths(reading.before)
    probe = {
        "kind": "only-after",
        "action": _changes(reading.before, scope),
        "after": [{"path": [name], "refused": False}],
        "onlyIf": [{"message": "user"}],  # Once a turn, and not for each of its edits.
        "excusedBy": [{"role": "delegate"}],
        "sameBatch": True,
    }
    change = f"a change to {listed(paths)}" if paths else "an edit"
    if reading.milestones:
        deadline = Deadline(reading.milestones)
        probe |= {"action": _milestones(deadline), "onlyIf": _changes((), scope)}
        change = _when(deadline)
    return Check(probe, f"reads `{reading.path}` in the session before {change}")


def update_check(update: Update, scope: Scope) -> Check:
    paths = scope.paths(update.deadline.paths)
    probe = {
        "kind": "only-after",
        "action": _milestones(update.deadline),
        "after": [{"role": "mutating", "path": [update.path], "refused": False}],
        "onlyIf": _changes(update.deadline.paths, scope),
        "excusedBy": [{"role": "delegate"}],
        "sameBatch": True,
    }
    change = f"a change to {listed(paths)}" if paths else "an edit"
    return Check(probe, f"after {change}, has changed `{update.path}` too by {_when(update.deadline)}")


def duty_check(duty: Duty, scope: Scope) -> Check:
    paths, change = scope.paths(duty.deadline.paths), _changes(duty.deadline.paths, scope)
    run = {"check": [duty.subject]} if duty.subject else {"command": _however_run(duty.commands)}
    run = _FORMATS if duty.subject == "format" else run
    covers = [_task(each) for each in duty.covered_by] + ([] if duty.commands else _ANY_CHECK)
    is_hooked = duty.hooked or any(each.text == "pre-commit" for each in duty.commands)
    excuses: list[Json] = [{"role": "delegate"}]
    excuses += [{"command": covers[: limits.MAX_PATTERNS]}] if covers else []
    if duty.subject == "format":  # Many linters and their tasks format as well.
        excuses += [{"check": ["lint"]}, {"command": ["* *fix", "* run *fix", "prek run"]}]
    excuses += [_COMMITS_WITH_HOOKS, {"command": ["pre-commit run", "prek run"]}] if is_hooked else []
    probe = {
        "kind": "only-after",
        "action": _milestones(duty.deadline),
        "after": [{**run, "refused": False}],
        "resetBy": change,
        "onlyIf": change,
        "excusedBy": excuses,
        "sameBatch": True,
    }
    if any(_WRITES_A_NOTE.search(_task(each)) for each in duty.commands):
        del probe["resetBy"]
        once = probe | {"after": [{**run, "refused": False}, _NOTE]}
        step = f"runs {texts(duty.commands)}, or writes the note by hand,"
        return Check(once, f"{step} at some time in the session before {_when(duty.deadline)}")
    what = _SUBJECTS[duty.subject] if duty.subject else texts(duty.commands)
    edit = f"its last change to {listed(paths)}" if paths else "its last edit"
    return Check(probe, f"runs {what} between {edit} and {_when(duty.deadline)}")


def _task(command: Command) -> str:
    """The words that say what is run. Options and files may differ from run to run."""
    text = " ".join(command.words)
    launcher = _LAUNCHER.match(text)
    program, *arguments = text[launcher.end() if launcher else 0 :].split()
    words = [program.rpartition("/")[2]]
    for before, word in zip(["", *arguments], arguments, strict=False):
        is_name = re.fullmatch(r"[A-Za-z:][\w:-]*", word) or (words[-1] in _INTERPRETERS and word[0] != "-")
        if (
            len(words) == 1
            and program in tables.TASK_RUNNERS
            and (word[0] in "-+" or before in tables.TAKES_A_VALUE)
        ):
            continue
        if not is_name or ANY in word or words[0] in tables.SUBJECT_OF:
            break
        words.append(word)
    return " ".join(words)


def _however_run(commands: Sequence[Command]) -> list[str]:
    """`pytest` may be run as `uv run pytest`, and `pnpm lint` as `pnpm -r lint`."""
    patterns: list[str] = []
    for task in map(_task, commands):
        program, _, rest = task.partition(" ")
        patterns.append(task)
        if program == "cargo":
            patterns.append(f"cargo +* {rest}")
        elif program in ("npm", "pnpm", "yarn", "bun") and (script := re.sub(r"^run(?: |$)", "", rest)):
            patterns += [f"{program} {script}", f"{program} run {script}"]
        elif program in _INTERPRETERS and rest:
            patterns += [f"* {rest}", rest.rpartition("/")[2]]
        elif program.endswith(".sh"):
            patterns.append(f"*sh *{task}")
        elif program not in _NEVER_LAUNCHED:
            patterns += [form.format(task) for form in _LAUNCHED]
    return list(dict.fromkeys(patterns))
