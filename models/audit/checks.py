"""Turns an order into a declared probe, and says in plain words what that checks."""

import re
from collections.abc import Iterable

from .. import limits
from ..text.json_object import Json
from .check import Check, listed, texts
from .commands import Command
from .duty_checks import duty_check, reading_check, update_check
from .orders import Ban, BranchBan, BranchNames, Duty, Order, PathBan, PipeBan, Reading, ToolBan, Update
from .scopes import Scope

_NEW_BRANCH = ("git checkout -b", "git switch -c", "git switch --create", "git worktree add -b")


def check_of(order: Order, scope: Scope) -> Check | None:
    """None where calls cannot show whether they fall within the scope."""
    if isinstance(order, Duty):
        return duty_check(order, scope)
    if isinstance(order, Update):
        return update_check(order, scope)
    if isinstance(order, Reading):
        return reading_check(order, scope)
    if isinstance(order, PathBan):
        return _path_ban(order, scope)
    if scope.globs and not scope.folders:
        return None
    check = _command_check(order)
    if not scope.folders:
        return check
    inside = {
        name: [{**matcher, "cwd": list(scope.folders)} for matcher in check.probe[name]]
        for name in ("action", "among")
        if name in check.probe
    }
    return Check(check.probe | inside, f"{check.words}, within {listed(scope.folders)}")


def _command_check(order: Ban | PipeBan | ToolBan | BranchBan | BranchNames) -> Check:
    if isinstance(order, ToolBan):
        return _never([{"tool": list(order.tools)}], [], f"never calls {listed(order.tools)}")
    if isinstance(order, PipeBan):
        return _pipe_ban(order)
    if isinstance(order, BranchNames):
        return _branch_names(order)
    return _branch_ban(order) if isinstance(order, BranchBan) else _ban(order)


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
        return _never([{"flag": list(ban.flags)}], hooks, f"never passes {listed(ban.flags)}")
    patterns = _patterns(ban.commands)
    action: Json = {"command": patterns}
    allowed: list[Json] = [{"flag": ["--help", "--version", *([ban.without] if ban.without else [])]}]
    allowed += [{"flag": ["--global"]}, {"command": ["pip install uv"]}] if ban.implied else []
    wanted = [each.text if "/" in each.text.split()[0] else _patterns([each])[0] for each in ban.instead]
    if narrower := [own for own in wanted if not any(f"{p} ".startswith(f"{own} ") for p in patterns)]:
        allowed.append({"command": narrower})
    if ban.bare:
        action["exact"] = True
    if ban.instead and {each.program for each in ban.commands} & {"grep", "cat", "sed", "awk"}:
        action["piped"] = False  # Filtering another command's output is another job.
    hosts = [" ".join(w for w in each.words[:2] if w[0] != "-") for each in ban.commands if each.flags]
    among = _patterns(ban.instead) or (patterns if ban.without or ban.bare else list(dict.fromkeys(hosts)))
    words = f"never runs {texts(ban.commands)}"
    words += f" without `{ban.without}`" if ban.without else " with no arguments" if ban.bare else ""
    if "git push --force" in patterns and "git push --force-with-lease" not in patterns:
        words += " (`--force-with-lease` is not counted)"
    words += f" (it runs {texts(ban.instead)} instead)" if ban.instead else ""
    return _never([{**action, "unless": allowed}], [{"command": among}] if among else [], words)


def _pipe_ban(ban: PipeBan) -> Check:
    filtering = {"command": list(ban.filters), "piped": True}
    if not ban.sources:
        return _never([filtering], [], f"never pipes into {listed(ban.filters)}")
    probe = {
        "kind": "followed-by",
        "action": [{"command": _patterns(ban.sources), "ran": True}],
        "then": [filtering],
        "before": [{"piped": False}],
        "never": True,
        "sameBatch": True,
    }
    return Check(probe, f"never pipes {texts(ban.sources)} into {listed(ban.filters)}")


def _branch_names(names: BranchNames) -> Check:
    globs = [f"{prefix}/*" for prefix in names.prefixes]
    # A name from a variable cannot be seen, and a copy of a remote branch keeps that one's name.
    allowed: list[Json] = [
        {"command": [f"{start} {glob}" for glob in (*globs, "*$*")]} for start in _NEW_BRANCH
    ]
    creates = {"command": [f"{start} *" for start in _NEW_BRANCH]}
    action = {**creates, "unless": [*allowed, {"flag": ["--track"]}]}
    return _never([action], [creates], f"names each new branch {listed(globs)}")


def _branch_ban(ban: BranchBan) -> Check:
    names = list(ban.branches)
    if ban.action == "commit":
        commit = {"command": ["git commit"]}
        return _never(
            [{**commit, "branch": names}], [{**commit, "branch": ["*"]}], f"never commits on {listed(names)}"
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
    return _never(action, [{"command": ["git push"]}], f"never {verb} to {listed(names)}")


def _path_ban(ban: PathBan, scope: Scope) -> Check:
    paths = scope.paths(ban.paths)
    if ban.action == "stage":
        spelled = [
            start + path
            for path in ban.paths
            for start in ((" ", " ./") if scope.is_anchored(path) and not scope.folder else ("[ /]",))
        ]
        named = [f"git add*{path}{rest}" for path in spelled for rest in ("", "/*")]
        action = {"command": named[: limits.MAX_PATTERNS]}
        return _never([action], [], f"never names {listed(ban.paths)} in `git add`")
    if ban.action == "read":
        return _never([{"role": "read", "path": paths}], [], f"never reads {listed(paths)}")
    # A generator's output, a copy or a removal is no edit by hand.
    by_tool = {"role": "mutating", "path": paths, "outcome": "ok", "unless": {"command": ["*"]}}
    in_place = {
        "role": "mutating",
        "path": paths,
        "command": ["sed", "perl", "cat", "echo", "printf"],
        "piped": False,
    }
    return _never([by_tool, in_place], [], f"never edits {listed(paths)} by hand")
