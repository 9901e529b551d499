"""An audit for people: in a terminal, or as Markdown for a pull request or a job's summary."""

import re
from collections import Counter
from collections.abc import Iterator

from ...models.text.json_object import Json
from ...models.text.wording import counted, shortened
from ..services.audit.results import Audit, most_broken
from ..services.audit.wording import (
    checked_rows,
    notes,
    outcome_in_words,
    scope_in_words,
    since_in_words,
    totals_in_words,
)
from .output import say, text, warn

_STYLES = {"broken": "bold red", "kept": "green"}
_RULE_CHARS = 240
_MARKUP = re.compile(r"(?<!\\)`[^`|<]+`(?!`)|[\\`*_\[\]<>|~&!#@$]")


def show_audit(audit: Audit, every_rule: bool) -> None:
    rows = audit.rows
    say(scope_in_words(audit))
    for row in checked_rows(rows):
        say("")
        show_check(row)
    if unchecked := [row for row in rows if row["probe"] is None]:
        say("")
        say(text(f"{counted(len(unchecked), 'rule')} with no check", "bold"))
    for reason, count in Counter(row["reason"] for row in unchecked).items():
        say(f"{count}: {reason}", indent=2)
        own = [row for row in unchecked if row["reason"] == reason]
        for row in own if every_rule else own[:3]:
            say(text(_place(row), "cyan"), f" {shortened(row['text'], 100)}", indent=4)
        if len(own) > 3 and not every_rule:
            say(f"and {len(own) - 3} more, which --all lists", indent=4)
    say("")
    say(totals_in_words(rows))
    for note in notes(audit):
        warn(note)


def show_check(row: Json) -> None:
    say(text(_place(row), "bold cyan"), f" {shortened(row['text'], _RULE_CHARS)}")
    say(f"Check: {row['check']}", indent=2)
    say(text(outcome_in_words(row), _STYLES.get(row["status"], "")), f" {since_in_words(row)}", indent=2)
    for example in _examples(row):
        say(text(example, "dim"), indent=4)


def markdown(audit: Audit) -> Iterator[str]:
    rows = audit.rows
    yield from ("## Rule audit", "", _escaped(f"{scope_in_words(audit)} {totals_in_words(rows)}"), "")
    if checked := checked_rows(rows):
        yield from ("| Line | Rule | Check | Result |", "|---|---|---|---|")
        for row in checked:
            cells = (
                _place(row),
                shortened(row["text"], _RULE_CHARS),
                row["check"],
                f"{outcome_in_words(row)} {since_in_words(row)}",
            )
            yield f"| {' | '.join(map(_escaped, cells))} |"
        yield ""
    for row in most_broken(rows):
        yield from (f"### {_escaped(_place(row))}: {_escaped(row['check'])}", "")
        yield from (*(f"- {_escaped(example)}" for example in _examples(row)), "")
    if unchecked := [row for row in rows if row["probe"] is None]:
        yield from (f"<details><summary>{counted(len(unchecked), 'rule')} with no check</summary>", "")
        yield from ("| Line | Rule | Why |", "|---|---|---|")
        for row in unchecked:
            cells = _place(row), shortened(row["text"], _RULE_CHARS), row["reason"]
            yield f"| {' | '.join(map(_escaped, cells))} |"
        yield from ("", "</details>", "")
    yield from (f"> {_escaped(note)}\n" for note in notes(audit))


def _place(row: Json) -> str:
    return f"{row['file']}:{row['line']}"


def _examples(row: Json) -> list[str]:
    return [
        f"{each['at'][:16].replace('T', ' ')} session {each['session'][:18]}: {each['summary']}"
        for each in row["examples"]
        if not each["kept"]
    ]


def _escaped(words: str) -> str:
    """Plain code spans stay, and all other markup becomes text."""
    plain = text(" ".join(words.split())).plain
    return _MARKUP.sub(lambda found: found[0] if len(found[0]) > 1 else f"\\{found[0]}", plain)
