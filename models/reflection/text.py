"""The words of a daily reflection. Names and statements in it are quoted, as they are data."""

from collections.abc import Sequence
from datetime import date

from ..hypotheses.standing import Standing
from ..stats.rates import percent
from ..text.wording import counted, quoted, some_of
from .figures import Figures

_MOST_TOOLS = 8
_MOST_RULES = 5
_MOST_FINDINGS = 10
_MOST_CHANGES = 5


def _predicted(figures: Figures) -> str:
    known = figures.succeeded + figures.failed
    unknown = f" {counted(figures.unknown, 'call')} had no known outcome." if figures.unknown else ""
    if not known:
        return unknown.strip() or "No tool calls."
    share = percent(figures.succeeded / known)
    return f"{figures.succeeded:,} of {counted(known, 'call')} succeeded ({share}).{unknown}"


def _new(tools: Sequence[str]) -> str:
    if not tools:
        return "No tool was used for the first time."
    return f"Used for the first time: {some_of([*map(quoted, tools)], _MOST_TOOLS)}."


def _answers(figures: Figures, new_tools: Sequence[str], rules: int) -> dict[str, str]:
    return {
        "How well did I predict?": _predicted(figures),
        "Did I try another way when blocked?": (
            f"{counted(figures.failed, 'failure')}, {figures.troubles.recovered:,} recovered from."
        ),
        "What visibly changed?": (
            f"{counted(figures.replies, 'reply', 'replies')}, {counted(len(figures.files), 'file')} changed."
        ),
        "Whom did I work with?": (
            f"{counted(figures.user_messages, 'user message')}, {counted(figures.asks, 'ask')}, "
            f"{counted(figures.delegations, 'delegation')}."
        ),
        "What was new?": _new(new_tools),
        "What makes tomorrow easier?": (
            f"{counted(figures.writes, 'write')}, {counted(rules, 'rule')} confirmed, "
            f"{counted(figures.experiments_kept, 'experiment')} kept."
        ),
    }


def _troubles(figures: Figures, broken: Sequence[tuple[str, int]]) -> list[str]:
    lines: list[str] = []
    if worst := figures.troubles.worst:
        cause = f", most often with {quoted(worst.cause)}" if worst.cause else ""
        lines.append(f"Worst trouble: {quoted(worst.name)} failed {counted(worst.times, 'time')}{cause}.")
    for name, times in sorted(figures.troubles.bypasses.items()):
        lines.append(f"Checks skipped: {quoted(name)}, {counted(times, 'time')}.")
    worst_first = sorted(broken, key=lambda each: (-each[1], each[0]))
    lines += [f"Rule broken {counted(n, 'time')}: {quoted(rule)}" for rule, n in worst_first[:_MOST_RULES]]
    if (rest := len(broken) - _MOST_RULES) > 0:
        lines.append(f"{counted(rest, 'more rule')} broken.")
    return lines


def _awaiting(findings: Sequence[Standing]) -> list[str]:
    if not findings:
        return ["No finding awaits review."]
    rest = len(findings) - _MOST_FINDINGS
    return [
        "Findings that await review:",
        *(
            f"- {each.hypothesis.id} {quoted(each.revision.terms.statement)}: "
            f"{each.direction} ({each.support:,} support, {each.refute:,} refute)"
            for each in findings[:_MOST_FINDINGS]
        ),
        *([f"- and {rest:,} more"] if rest > 0 else []),
    ]


def message(
    tag: str,
    day: date,
    figures: Figures,
    new_tools: Sequence[str],
    rules: int,
    findings: Sequence[Standing],
    broken: Sequence[tuple[str, int]] = (),
    worse: Sequence[str] = (),
) -> str:
    """`rules`: how many were confirmed in the same 24 hours. `broken`: rules, and how often each was.

    `worse`: the rates that have risen in that time, in words.
    """
    answers = _answers(figures, new_tools, rules)
    if figures.events:
        scope = "The figures cover the 24 hours before it was raised."
    else:
        scope = "No activity was recorded in the 24 hours before it was raised."
        answers = dict.fromkeys(answers, "No data.")
        if rules:
            answers["What makes tomorrow easier?"] = f"{counted(rules, 'rule')} confirmed."
    return "\n".join(
        [
            f"{tag} {day}. This is a reminder, not an order. {scope}",
            *(f"{n}. {question} {answer}" for n, (question, answer) in enumerate(answers.items(), 1)),
            *_troubles(figures, broken),
            *worse[:_MOST_CHANGES],
            *_awaiting(findings),
        ]
    )
