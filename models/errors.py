"""Errors whose message is written for the user. Fronts print them without a traceback."""

from .light_typing import TYPE_CHECKING

if TYPE_CHECKING:  # The Python client raises these too, and must stay light to import.
    from pydantic import ValidationError


class ProbandaError(Exception):
    """Something the user can act on."""


class BadInput(ProbandaError):
    """A line, record, file or argument that cannot be read. The message gives the cause."""


class NotFound(BadInput):
    """A name that nothing in the store has."""


class Refused(ProbandaError):
    """A well-formed request that the rules do not allow."""


class Unavailable(ProbandaError):
    """Kafka, the database or the disk cannot be used right now. Trying again may work."""


def describe(error: "ValidationError", *, skip: int = 0) -> str:
    """One line naming each bad field, past `skip` leading union tags. Values may be secret and stay out."""
    problems: list[str] = []
    for problem in error.errors(include_url=False)[:3]:
        field = ".".join(str(part)[:60] for part in problem["loc"][skip:])
        cause = problem["msg"].removeprefix("Value error, ")[:300]
        if problem["type"] == "missing":
            cause = "missing"
        elif problem["type"] == "extra_forbidden":
            cause = "not a known name"
        problems.append(f"{field}: {cause}" if field else cause)
    return "; ".join(problems)
