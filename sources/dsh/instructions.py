"""The messages in which DSH gives the model its instruction files."""

import re

from ..fields import as_list, as_record, as_text, blocks_in, texts_in
from ..instructions import Instructions
from ..reader import Record

SOURCE = "agent-instructions"
NO_FILES = "none"
"""Stands for the record's name where a session's first request had none before it."""

_HEADING = re.compile(r"^(?:Instructions|\w+ instructions) from: (.+)$", re.MULTILINE)


def take_message(message: Record, instructions: Instructions) -> None:
    source = as_record(message.get("source"))
    if source.get("baseline") is True:
        instructions.start_over()
    for change in map(as_record, as_list(source.get("changes"))):
        if change.get("action") == "remove":
            instructions.load(as_text(change.get("path")), "")
    parts = _HEADING.split("\n".join(texts_in(blocks_in(message.get("content")))))
    for path, text in zip(parts[1::2], parts[2::2], strict=True):
        instructions.load(path, text)
