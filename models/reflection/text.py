"""The words of a daily reflection. Names and statements in it are quoted, as they are data."""

import json
from collections.abc import Sequence
from datetime import date

from ..hypotheses.standing import Standing
from ..stats.rates import percent
from .figures import Figures

_MOST_TOOLS = 8
_MOST_FINDINGS = 10
_MOST_QUOTED_CHARS = 120


def _count(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def _quoted(text: str) -> str:
    line = " ".join(text.split())
    cut = line if len(line) <= _MOST_QUOTED_CHARS else line[: _MOST_QUOTED_CHARS - 1] + "…"
    return json.dumps(cut, ensure_ascii=False)


def _predicted(figures: Figures) -> str:
    known = figures.succeeded + figures.failed
    unknown = f" {_count(figures.unknown, 'call')} had no known outcome." if figures.unknown else ""
    if not known:
        return unknown.strip() or "No tool calls."
    share = percent(figures.succeeded / known)
    return f"{figures.succeeded:,} of {_count(known, 'call')} succeeded ({share}).{unknown}"


def _new(tools: Sequence[str]) -> str:
    if not tools:
        return "No tool was used for the first time."
    more = f" and {len(tools) - _MOST_TOOLS:,} more" if len(tools) > _MOST_TOOLS else ""
    return f"Used for the first time: {', '.join(map(_quoted, tools[:_MOST_TOOLS]))}{more}."


def _answers(figures: Figures, new_tools: Sequence[str], rules: int) -> dict[str, str]:
    return {
        "How well did I predict?": _predicted(figures),
        "Did I try another way when blocked?": (
            f"{_count(figures.failed, 'failure')}, {figures.recovered:,} recovered from."
        ),
        "What visibly changed?": (
            f"{_count(figures.replies, 'reply', 'replies')}, {_count(len(figures.files), 'file')} changed."
        ),
        "Whom did I work with?": (
            f"{_count(figures.user_messages, 'user message')}, {_count(figures.asks, 'ask')}, "
            f"{_count(figures.delegations, 'delegation')}."
        ),
        "What was new?": _new(new_tools),
        "What makes tomorrow easier?": (
            f"{_count(figures.writes, 'write')}, {_count(rules, 'rule')} confirmed, "
            f"{_count(figures.experiments_kept, 'experiment')} kept."
        ),
    }


def _awaiting(findings: Sequence[Standing]) -> list[str]:
    if not findings:
        return ["No finding awaits review."]
    rest = len(findings) - _MOST_FINDINGS
    return [
        "Findings that await review:",
        *(
            f"- {each.hypothesis.id} {_quoted(each.revision.terms.statement)}: "
            f"{each.direction} ({each.support:,} support, {each.refute:,} refute)"
            for each in findings[:_MOST_FINDINGS]
        ),
        *([f"- and {rest:,} more"] if rest > 0 else []),
    ]


def message(
    tag: str, day: date, figures: Figures, new_tools: Sequence[str], rules: int, findings: Sequence[Standing]
) -> str:
    """`rules`: how many were confirmed in the same 24 hours."""
    answers = _answers(figures, new_tools, rules)
    if figures.events:
        scope = "The figures cover the 24 hours before it was raised."
    else:
        scope = "No activity was recorded in the 24 hours before it was raised."
        answers = dict.fromkeys(answers, "No data.")
        if rules:
            answers["What makes tomorrow easier?"] = f"{_count(rules, 'rule')} confirmed."
    return "\n".join(
        [
            f"{tag} {day}. This is a reminder, not an order. {scope}",
            *(f"{n}. {question} {answer}" for n, (question, answer) in enumerate(answers.items(), 1)),
            *_awaiting(findings),
        ]
    )
