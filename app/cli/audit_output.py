"""An audit for people: in a terminal, or as Markdown for a pull request or a job's summary."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ...models.text.json_object import Json
from ...models.text.wording import counted
from ..services.audit.results import Audit, most_broken
from .output import say, text, warn

_STYLES = {"broken": "bold red", "kept": "green"}
_RULE_CHARS = 240
_MARKUP = re.compile(r"(?<!\\)`[^`|<]+`(?!`)|[\\`*_\[\]<>|~&!#@$]")


def show_audit(audit: Audit, every_rule: bool) -> None:
    rows = audit.rows
    say(_scope(audit))
    for row in _checked(rows):
        say("")
        show_check(row)
    if unchecked := [row for row in rows if row["probe"] is None]:
        say("")
        say(text(f"{counted(len(unchecked), 'rule')} with no check", "bold"))
    for reason, count in Counter(row["reason"] for row in unchecked).items():
        say(f"{count}: {reason}", indent=2)
        own = [row for row in unchecked if row["reason"] == reason]
        for row in own if every_rule else own[:3]:
            say(text(_place(row), "cyan"), f" {_short(row['text'], 100)}", indent=4)
        if len(own) > 3 and not every_rule:
            say(f"and {len(own) - 3} more, which --all lists", indent=4)
    say("")
    say(_totals(rows))
    for note in notes(audit):
        warn(note)


def show_check(row: Json) -> None:
    say(text(_place(row), "bold cyan"), f" {_short(row['text'], _RULE_CHARS)}")
    say(f"Check: {row['check']}", indent=2)
    say(text(_outcome(row), _STYLES.get(row["status"], "")), f" {_since(row)}", indent=2)
    for example in _examples(row):
        say(text(example, "dim"), indent=4)


def markdown(audit: Audit) -> Iterator[str]:
    rows = audit.rows
    yield from ("## Rule audit", "", _escaped(f"{_scope(audit)} {_totals(rows)}"), "")
    if checked := _checked(rows):
        yield from ("| Line | Rule | Check | Result |", "|---|---|---|---|")
        for row in checked:
            cells = (
                _place(row),
                _short(row["text"], _RULE_CHARS),
                row["check"],
                f"{_outcome(row)} {_since(row)}",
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
            cells = _place(row), _short(row["text"], _RULE_CHARS), row["reason"]
            yield f"| {' | '.join(map(_escaped, cells))} |"
        yield from ("", "</details>", "")
    yield from (f"> {_escaped(note)}\n" for note in notes(audit))


def notes(audit: Audit) -> list[str]:
    found, sessions = list(audit.book.warnings), audit.sessions
    if not sessions.stored:
        found.append("No session has been read yet. Read some with: probanda ingest ~/.claude/projects")
    elif not sessions.own:
        found.append(
            f"None of the {counted(sessions.stored, 'stored session')} ran in {audit.book.root} or another "
            f"checkout of {sessions.project}. --any-project judges them all."
        )
    sources = {result.written.source for result in audit.results if result.written}
    if "saved" in sources:
        found.append(
            "An uncommitted rule counts from when its file was saved. --since all judges the past too."
        )
    if "shallow" in sources:
        found.append("This clone is shallow, so rules may be older than they seem: git fetch --unshallow")
    return found


def _checked(rows: Sequence[Json]) -> list[Json]:
    """The broken ones first, and each check once."""
    first = {row["id"]: row for row in reversed(rows) if row["probe"]}
    return sorted(first.values(), key=lambda row: (-row["broken"], not row["kept"], row["file"], row["line"]))


def _scope(audit: Audit) -> str:
    names, sessions = [file.name for file in audit.book.files], audit.sessions
    files = ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more files"
    whose = "of any project" if sessions.any_project else f"of {sessions.project}"
    said = f"Rules in {files}, against {counted(sessions.main, 'session')} {whose}."
    if sessions.own and (others := sessions.stored - sessions.main):
        said += f" Left out: {counted(others, 'session')} of other projects, which --any-project includes."
    return said


def _totals(rows: Sequence[Json]) -> str:
    statuses = Counter(row["status"].replace("-", " ") for row in _checked(rows))
    parts = ", ".join(f"{count} {status}" for status, count in statuses.items())
    return f"{counted(statuses.total(), 'check')}: {parts}." if parts else "No rule gave a check."


def _place(row: Json) -> str:
    return f"{row['file']}:{row['line']}"


def _short(words: str, limit: int) -> str:
    return words if len(words) <= limit else f"{words[: limit - 1]}…"


def _outcome(row: Json) -> str:
    if row["status"] in ("not-measured", "never-came-up"):
        return row["status"].replace("-", " ").capitalize()
    unsure = f", {row['unsure']:,} more may have been kept out of sight" if row["unsure"] else ""
    broken = f"Broken {counted(row['broken'], 'time')}" if row["broken"] else "Never broken"
    return broken + (f", kept {row['kept']:,}" if row["kept"] or "after" in row["probe"] else "") + unsure


def _since(row: Json) -> str:
    if "latestSessions" in row:
        return f"(in the latest {counted(row['latestSessions'], 'session')}; `probanda audit` reads them all)"
    day, commit = (row["since"] or "")[:10], (row["commit"] or "")[:7]
    return {
        "commit": f"(since {day}, when commit {commit} brought the rule)",
        "shallow": f"(since {day}, by commit {commit} of a shallow clone)",
        "saved": f"(since {day}, when the file was saved: the rule is not committed)",
        "unknown": "(in all sessions: the file is outside git, so the rule may be younger than they are)",
        "given": f"(since {day})" if day else "(in all sessions)",
    }[row["sinceSource"]]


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
