"""Which of a tool's answers mean that it failed, for logs that record no failure of their own."""

from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import Field

from . import limits
from .probes.base import Parameters
from .roles.globs import Glob

# A search of logs or a file's first line may speak of errors too, so these take only what opens a tool's own
# complaint, and mind the case: `ERROR: disk full` and `error: see above` are as likely to be findings.
_FAILURE_OUTPUT = (
    "Error:*",
    "Error executing tool*",
    "Error calling tool*",
    "Error invoking tool*",
    "Error running tool*",
    "An error occurred while running the tool*",
    "Traceback (most recent call last):",
    '{"error": "[!"]*',
    '{"error":"[!"]*',
)


class OutcomeSettings(Parameters):
    failure_output: Annotated[tuple[Glob, ...], Field(max_length=limits.MAX_PATTERNS)] = _FAILURE_OUTPUT
    """Globs over the first line of a tool's output."""

    def means_failure(self, first_line: str) -> bool:
        line = first_line[: limits.MAX_TEXT_CHARS]
        return any(fnmatchcase(line, pattern) for pattern in self.failure_output)
