"""All that is kept of a reply's words: its claims, built in and declared."""

from ..shell.secrets import mask
from ..text.digests import key_digest
from ..text.json_object import Json
from .declared import Declared
from .statements import claims_in


def claims_of_reply(declared: Declared, text: str) -> list[Json]:
    """The own fields of each `claim` event, masked."""
    stated = claims_in(text)
    if declared:
        from .phrases import declared_in  # Compiling its patterns would slow every command's start.

        own = declared_in(declared, text)
        stated = [each for each in stated if all(each.subject != other.subject for other in own)] + own
    return [
        {
            "subject": each.subject,
            "text": mask(each.sentence),
            "caveat": each.caveat or None,
            "key": each.key and key_digest(each.key),
        }
        for each in stated
    ]
