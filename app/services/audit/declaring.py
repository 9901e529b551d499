"""Lets an agent write the check for a rule that has none."""

from dataclasses import replace

import tomlkit

from ....models import limits
from ....models.audit.corrections import FILE_NAME, declared_probe
from ....models.audit.entries import Entry
from ....models.audit.rules import NOT_ABOUT_CALLS
from ....models.errors import BadInput, NotFound, Refused
from ....models.text.json_object import Json
from ....workspace.atomic import replace_file
from ...textfiles import read_text
from .rulebook import Rulebook

_LISTED = 100  # They go into a context window.


def unchecked(book: Rulebook) -> Json:
    """Those that may be about calls come first."""
    open_rules = sorted(_open_rules(book), key=lambda entry: entry.reason == NOT_ABOUT_CALLS)
    return {
        "rules": [
            {"file": each.file, "line": each.line, "text": each.text, "reason": each.reason}
            for each in open_rules[:_LISTED]
        ],
        "total": len(open_rules),
        "checked": sum(each.probe is not None for each in book.entries),
    }


def with_check(book: Rulebook, file: str, line: int, text: str | None, probe: Json) -> Rulebook:
    """The book with that one rule, and the probe as its check."""
    words = declared_probe(probe).in_words()
    found = [each for each in _open_rules(book) if (each.file, each.line) == (file, line)]
    meant = [each for each in found if (text or "") in each.text]
    if not meant:
        raise NotFound(f"{file[:200]}:{line} holds no such rule without a check; list the rules again")
    if len(meant) > 1:
        raise BadInput(f"{file}:{line} holds {len(meant)} rules; say which with text")
    return replace(book, entries=[replace(meant[0], probe=probe, words=words, reason=None)])


def save(book: Rulebook) -> None:
    """Adds the book's checks to the repository's corrections, whose comments and layout stay."""
    path = book.root / FILE_NAME
    if path.is_symlink():
        raise Refused(f"{path} is a link, and is not written through")
    document = tomlkit.parse(read_text(path) if path.exists() else "")
    rules = document.setdefault("rules", tomlkit.aot())
    for entry in book.entries:
        try:
            rules.append(
                {"file": entry.file, "text": entry.text[: limits.MAX_PROSE_CHARS], "probe": entry.probe}
            )
        except (TypeError, ValueError):
            raise BadInput("probe: TOML has no null; leave such a field out") from None
    replace_file(path, tomlkit.dumps(document).encode())


def _open_rules(book: Rulebook) -> list[Entry]:
    return list({(e.file, e.line, e.text): e for e in book.entries if not (e.probe or e.silenced)}.values())
