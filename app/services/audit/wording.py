"""An audit in words, for the terminal, Markdown and the dashboard alike."""

from collections import Counter
from collections.abc import Sequence

from ....models.text.json_object import Json
from ....models.text.wording import counted
from .results import Audit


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


def checked_rows(rows: Sequence[Json]) -> list[Json]:
    """The broken ones first, and each check once."""
    first = {row["id"]: row for row in reversed(rows) if row["probe"]}
    return sorted(first.values(), key=lambda row: (-row["broken"], not row["kept"], row["file"], row["line"]))


def scope_in_words(audit: Audit) -> str:
    names, sessions = [file.name for file in audit.book.files], audit.sessions
    files = ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more files"
    whose = "of any project" if sessions.any_project else f"of {sessions.project}"
    said = f"Rules in {files}, against {counted(sessions.main, 'session')} {whose}."
    if sessions.own and (others := sessions.stored - sessions.main):
        said += f" Left out: {counted(others, 'session')} of other projects, which --any-project includes."
    return said


def totals_in_words(rows: Sequence[Json]) -> str:
    statuses = Counter(row["status"].replace("-", " ") for row in checked_rows(rows))
    parts = ", ".join(f"{count} {status}" for status, count in statuses.items())
    return f"{counted(statuses.total(), 'check')}: {parts}." if parts else "No rule gave a check."


def outcome_in_words(row: Json) -> str:
    if row["status"] in ("not-measured", "never-came-up"):
        return row["status"].replace("-", " ").capitalize()
    unsure = f", {row['unsure']:,} more may have been kept out of sight" if row["unsure"] else ""
    broken = f"Broken {counted(row['broken'], 'time')}" if row["broken"] else "Never broken"
    return broken + (f", kept {row['kept']:,}" if row["kept"] or "after" in row["probe"] else "") + unsure


def since_in_words(row: Json) -> str:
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
