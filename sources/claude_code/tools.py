"""A tool's result in a Claude Code transcript."""

from ..fields import blocks_in, texts_in
from ..outcomes import Result
from ..reader import Record
from .calls import args_of as args_of
from .calls import outcome_of


def result_of(output: str, *, flagged: bool, details: Record, at: int | None) -> Result:
    return Result(at=at, chars=len(output), **outcome_of(output, flagged=flagged, details=details))


def output_of(content: object) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(texts_in(blocks_in(content)))
