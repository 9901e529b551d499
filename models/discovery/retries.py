"""A failed call that is made again unchanged, and fails again."""

from collections import defaultdict
from collections.abc import Sequence

from ..text.json_object import Json
from .causes import glob_of
from .history import Call, sessions_of
from .troubles import MIN_SESSIONS, Search, Trouble, matching, widest_first
from .wording import code, how_often

RETRY_RULE = "When {} fails, read the error and change something before you try again."

_FUTILE = 0.75


def retry_of(call: Call) -> Call | None:
    """The very next call, if it is the same."""
    same = (
        each for each in call.reactions(1) if call.identity is not None and each.identity == call.identity
    )
    return next(same, None)


def futile_retries(failures: Sequence[Call]) -> list[Call]:
    """Those that failed too. None where retrying is rare, or works often enough to be sensible."""
    retries = list(dict.fromkeys(again for call in failures if (again := retry_of(call))))
    failed = [call for call in retries if call.ok is False]
    reach = len(sessions_of(failed))
    is_habit = reach >= max(MIN_SESSIONS, len(sessions_of(failures)) / 4)
    return failed if is_habit and len(failed) >= _FUTILE * len(retries) else []


def find_retries(search: Search) -> None:
    """Of failures that are no trouble in themselves, such as a red test."""
    names: defaultdict[str, list[Call]] = defaultdict(list)
    for call in search.free(search.failures):
        if call.role not in ("planning", "ask"):  # Their words are not logged, so any two look alike.
            names[call.name].append(call)
    for name, failures in widest_first(names):
        if not futile_retries(failures):
            continue
        failed: Json = {"command" if failures[0].line else "tool": glob_of(name), "outcome": "failed"}
        calls = futile_retries(matching([failed], search.failures))
        probe = {"kind": "followed-by", "action": failed, "then": failed, "identical": True, "never": True}
        summary = (
            f"{code(name)} was repeated unchanged after a failure, and failed again, {how_often(calls)}."
        )
        rule = RETRY_RULE.format(code(name))
        search.add(Trouble("retry", name, calls, {**probe, "windowCalls": 1}, summary, rule=rule))
