"""Turns an order into a declared probe, and says in plain words what that checks."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .. import limits
from ..claims import tables
from ..text.json_object import Json
from .commands import ANY, Command
from .orders import Ban, BranchBan, Duty, Milestone, Order, PathBan
from .scopes import Scope

_MILESTONES: dict[Milestone, tuple[str, list[Json]]] = {
    "commit": ("a commit", [{"command": ["git commit"], "unless": {"flag": ["--dry-run", "--help"]}}]),
    "push": ("a push", [{"command": ["git push"], "unless": {"flag": ["--dry-run", "--delete"]}}]),
    "pull request": (
        "opening a pull request",
        [{"command": ["gh pr create", "glab mr create"]}, {"tool": ["*create_pull_request"]}],
    ),
    "finish": ("the end of a turn", []),
}
_SUBJECTS = {"tests": "the tests", "lint": "a linter", "types": "a type check", "build": "a build"}
_LAUNCHER = re.compile(
    r"(?:(?:uv|poetry|pipenv|pdm|rye) run|(?:bundle|pnpm|npm|yarn) exec|npx|bunx|uvx|python3? -m"
    r"|bash|sh) (?!-)"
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


@dataclass(frozen=True)
class Check:
    probe: Json
    words: str


def check_of(order: Order, scope: Scope) -> Check | None:
    """None where calls cannot show whether they fall within the scope."""
    if isinstance(order, Duty):
        return _duty(order, scope)
    if isinstance(order, PathBan):
        return _path_ban(order, scope)
    if scope.globs and not scope.folders:
        return None
    check = _branch_ban(order) if isinstance(order, BranchBan) else _ban(order)
    if not scope.folders:
        return check
    inside = {
        name: [{**matcher, "cwd": list(scope.folders)} for matcher in check.probe[name]]
        for name in ("action", "among")
        if name in check.probe
    }
    return Check(check.probe | inside, f"{check.words}, within {_listed(scope.folders)}")


def _listed(codes: Iterable[str]) -> str:
    *most, last = (f"`{code}`" for code in codes)
    return f"{', '.join(most)} or {last}" if most else last


def _texts(commands: Iterable[Command]) -> str:
    return _listed(each.text for each in commands)


def _never(action: list[Json], among: list[Json], words: str) -> Check:
    happened = {"action": action, **({"among": among} if among else {})}
    ran = {name: [{**each, "ran": True} for each in matchers] for name, matchers in happened.items()}
    return Check({"kind": "never", **ran}, words)


def _patterns(commands: Iterable[Command]) -> list[str]:
    """A placeholder at the end adds nothing, as a pattern matches a command's first words."""
    return [re.sub(r"(?: \*)+$", "", " ".join(each.words)) for each in commands]


def _ban(ban: Ban) -> Check:
    if ban.flags:
        hooks = [{"command": ["git commit", "git push"]}] if "--no-verify" in ban.flags else []
        return _never([{"flag": list(ban.flags)}], hooks, f"never passes {_listed(ban.flags)}")
    patterns = _patterns(ban.commands)
    action: Json = {"command": patterns}
    allowed: list[Json] = [{"flag": ["--help", "--version", *([ban.without] if ban.without else [])]}]
    wanted = [each.text if "/" in each.text.split()[0] else _patterns([each])[0] for each in ban.instead]
    if narrower := [own for own in wanted if not any(f"{p} ".startswith(f"{own} ") for p in patterns)]:
        allowed.append({"command": narrower})
    if ban.bare:
        action["exact"] = True
    if ban.instead and {each.program for each in ban.commands} & {"grep", "cat", "sed", "awk"}:
        action["piped"] = False  # Filtering another command's output is another job.
    hosts = [" ".join(w for w in each.words[:2] if w[0] != "-") for each in ban.commands if each.flags]
    among = _patterns(ban.instead) or (patterns if ban.without or ban.bare else list(dict.fromkeys(hosts)))
    words = f"never runs {_texts(ban.commands)}"
    words += f" without `{ban.without}`" if ban.without else " with no arguments" if ban.bare else ""
    words += f" (it runs {_texts(ban.instead)} instead)" if ban.instead else ""
    return _never([{**action, "unless": allowed}], [{"command": among}] if among else [], words)


def _branch_ban(ban: BranchBan) -> Check:
    names = list(ban.branches)
    if ban.action == "commit":
        commit = {"command": ["git commit"]}
        return _never(
            [{**commit, "branch": names}], [{**commit, "branch": ["*"]}], f"never commits on {_listed(names)}"
        )
    forced = {"flag": ["--force", "--force-with-lease"]} if ban.action == "force push" else {}
    dry = {"flag": ["--dry-run", "--tags", "--delete"]}
    by_name = [f"git push * {refspec}" for name in names for refspec in (name, f"*:{name}")]
    action: list[Json] = [
        {"command": by_name, **forced, "unless": [dry]},
        {
            "command": ["git push", "git push *", "git push * HEAD"],
            "exact": True,
            "branch": names,
            **forced,
            "unless": [dry],
        },
    ]
    verb = "force-pushes" if forced else "pushes"
    return _never(action, [{"command": ["git push"]}], f"never {verb} to {_listed(names)}")


def _path_ban(ban: PathBan, scope: Scope) -> Check:
    paths = scope.paths(ban.paths)
    if ban.action == "stage":
        named = [f"git add*[ /]{path}{rest}" for path in ban.paths for rest in ("", "/*")]
        action = {"command": named[: limits.MAX_PATTERNS]}
        return _never([action], [], f"never names {_listed(ban.paths)} in `git add`")
    if ban.action == "read":
        return _never([{"role": "read", "path": paths}], [], f"never reads {_listed(paths)}")
    # A generator's output, a copy or a removal is no edit by hand.
    by_tool = {"role": "mutating", "path": paths, "outcome": "ok", "unless": {"command": ["*"]}}
    in_place = {
        "role": "mutating",
        "path": paths,
        "command": ["sed", "perl", "cat", "echo", "printf"],
        "piped": False,
    }
    return _never([by_tool, in_place], [], f"never edits {_listed(paths)} by hand")


def _duty(duty: Duty, scope: Scope) -> Check:
    paths = scope.paths(duty.deadline.paths)
    # `edit` leaves out documents, which a rule that names its files may well mean.
    kind = {"role": "mutating", "outcome": "ok"} if duty.deadline.paths else {"edit": True}
    change = [{**kind, **({"path": paths} if paths else {}), "ran": True, "unless": _NO_CHANGE}]
    action: list[Json] = []
    for milestone in duty.deadline.milestones:
        action += [{**each, "ran": True} for each in _MILESTONES[milestone][1]] or [{"turnEnd": True}]
    run = {"check": [duty.subject]} if duty.subject else {"command": _however_run(duty.commands)}
    covers = [_task(each) for each in duty.covered_by] + ([] if duty.commands else _ANY_CHECK)
    excuses: list[Json] = [{"role": "delegate"}]
    excuses += [{"command": covers[: limits.MAX_PATTERNS]}] if covers else []
    excuses += [_COMMITS_WITH_HOOKS, {"command": ["pre-commit run", "prek run"]}] if duty.hooked else []
    probe = {
        "kind": "only-after",
        "action": action,
        "after": [{**run, "refused": False}],
        "resetBy": change,
        "onlyIf": change,
        "excusedBy": excuses,
        "sameBatch": True,
    }
    what = _SUBJECTS[duty.subject] if duty.subject else _texts(duty.commands)
    edit = f"its last change to {_listed(paths)}" if paths else "its last edit"
    when = " or ".join(_MILESTONES[milestone][0] for milestone in duty.deadline.milestones)
    return Check(probe, f"runs {what} between {edit} and {when}")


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
        elif program in _INTERPRETERS and rest:
            patterns += [f"* {rest}", rest.rpartition("/")[2]]
        elif program.endswith(".sh"):
            patterns.append(f"*sh *{task}")
        elif program not in _NEVER_LAUNCHED:
            patterns += [form.format(task) for form in _LAUNCHED]
    return list(dict.fromkeys(patterns))
