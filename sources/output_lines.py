"""The little that is kept of a call's output. A hook loads this, so it imports little."""

import re

from ..models import limits
from ..models.shell.secrets import mask
from ..models.text.lazy_pattern import lazy_pattern

_SCANNED_CHARS = 20_000
_MASKED_CHARS = 4000  # Masked before it is shortened, so that no secret is cut past recognition.
_COLOUR = lazy_pattern(r"\x1b\[[0-9;?]*[A-Za-z]")
_TROUBLE = lazy_pattern(
    r"error|fail|fatal|panic|exception|denied|not found|no such|cannot|can't|conflict|timed out",
    re.IGNORECASE,
)
_ONLY_A_HEADING = lazy_pattern(r"[\W_]*(?:errors?|failures?)?[\W_]*|Traceback \(.*", re.IGNORECASE)
_SOURCE_OR_PASS = lazy_pattern(r'\s|File "|ok\s|=== RUN|.*\bPASSED\b')


def telling_line(output: str) -> str | None:
    """The first line that speaks of trouble, or else the first that says anything; secrets masked."""
    lines = _COLOUR.sub("", output[:_SCANNED_CHARS]).splitlines()
    said = [line for line in lines if not _ONLY_A_HEADING.fullmatch(line[:200])]
    troubled = (line for line in said if _TROUBLE.search(line) and not _SOURCE_OR_PASS.match(line))
    line = next(troubled, None) or next(iter(said), output[:_MASKED_CHARS].strip().partition("\n")[0])
    return mask(line.strip()[:_MASKED_CHARS])[: limits.MAX_TEXT_CHARS].strip() or None


def lines_read(first: object, count: object, total: object) -> tuple[int, int | None] | None:
    """A read stops at the end of the file, and of a long file it may return less than was asked for."""
    if not (isinstance(first, int) and isinstance(count, int) and 0 <= first < 2**31 and 0 < count < 2**31):
        return None
    first = max(first, 1)
    return first, None if isinstance(total, int) and first + count > total else count
