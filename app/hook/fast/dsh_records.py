"""What the DSH plugin passes on as DSH gave it, judged by the rules of the reader of DSH's logs."""

from ....models import limits
from ....models.light_typing import Any
from ....models.text.json_object import Json
from ....sources.dsh.calls import args_of, blocks_a_call, counts_of, outcome_of
from .calls import fingerprint_of, items, masked_call, number, record, text


def call(event: Json) -> Json:
    tool, given, told = text(event.get("tool")), event.get("arguments"), record(event.get("result"))
    blocks = map(record, items(told.get("content")))
    output = "\n".join(text(block.get("text")) for block in blocks if block.get("type") == "text")
    result = outcome_of(
        tool,
        output,
        is_error=told.get("isError") is True,
        code=text(record(record(told.get("error")).get("info")).get("code")),
        meta=record(told.get("meta")),
        blocked=any(blocks_a_call(record(each)) for each in items(event.get("hooks"))),
    )
    return masked_call(event.get("id"), tool, args_of(tool, record(given)), result, output) | {
        "batch": text(event.get("batch"))[: limits.MAX_ID_CHARS],
        "workdir": text(record(given).get("workdir"))[: limits.MAX_PATH_CHARS + 1],
        "fingerprint": fingerprint_of(given),
        "duration_ms": number(event.get("duration_ms")),
    }


def usage(event: Json) -> Json:
    request = text(event.get("request"))[: limits.MAX_ID_CHARS]
    return {
        "type": "usage",
        "request": request,
        "tokens": [*map(number, counts_of(record(event.get("usage"))))],
    }


def rules(event: Json) -> Json:
    """`messages` are those with instructions since the last that had them all."""
    from ....sources.dsh.instructions import take_message
    from ....sources.instructions import Instructions

    instructions = Instructions()
    for message in items(event.get("messages")):
        take_message(record(message), instructions)
    found: Any = instructions.rules
    return {"type": "session_start", "rules": found and [rule.model_dump() for rule in found]}
