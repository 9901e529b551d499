"""A file's bookmark may name what was forgotten. Then only its stamp is kept, under a digest of its path.

That spares reading the file at every import. Once it changes, it is read from its start.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from pydantic import ValidationError

from ....models.forgetting.names import names_in_json
from ....models.forgetting.selection import digest
from ....sources.files.bookmark import Bookmark, stamp_of
from ....sources.files.find import Candidate
from ....sources.formats import READERS, agent_for

PREFIX = "nameless:"


def _key(path: str, agent: str | None) -> str:
    return PREFIX + digest(path, agent or "")


def to_save(marks: Mapping[str, Bookmark], names: set[str], agent: str | None) -> dict[str, str]:
    """Their bodies, by key. A file that holds calls back keeps none, as it has to be read again for them."""
    bodies, forgotten = dict[str, str](), names_in_json(names)
    for path, mark in marks.items():
        body = mark.model_dump_json()
        if not (names and forgotten.are_in(f"{path} {body}")):
            bodies[path] = body
        elif mark.format and not mark.waiting:
            bare = Bookmark(stamp=mark.stamp, format=mark.format, has_usage=mark.has_usage)
            bodies[_key(path, agent)] = bare.model_dump_json()
    return bodies


def of_unchanged(
    files: Iterable[Candidate], saved: Mapping[str, str], agent: str | None
) -> dict[str, Bookmark]:
    found: dict[str, Bookmark] = {}
    if any(key.startswith(PREFIX) for key in saved):
        for file in files:
            with suppress(KeyError, ValidationError):  # Then the file is read.
                mark = Bookmark.model_validate_json(saved[_key(file.key, agent)])
                if file.status and mark.stamp == stamp_of(file.status):
                    owner = agent_for(READERS[mark.format or ""], agent)
                    found[file.key] = mark.model_copy(update={"agent": owner})
    return found
