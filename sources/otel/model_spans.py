"""A model's span under the GenAI or the OpenInference conventions: its tokens, and its reply's claims."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

from ...models import limits
from ...models.errors import BadInput
from ...models.events import Event, Message
from ..claiming import claims_from
from ..fields import as_list, as_record, as_text, derived_id, with_json
from ..reader import Record, refuse_future
from ..usage import Tokens, usage_of
from .envelopes import Span
from .senders import labels_of, with_labels
from .values import REDACTED, first_text, milliseconds, nanoseconds_of, number_in

_COUNTS = (
    ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
    ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
    ("gen_ai.usage.cache_read.input_tokens", "llm.token_count.prompt_details.cache_read"),
    (
        "gen_ai.usage.cache_write.input_tokens",
        "gen_ai.usage.cache_creation.input_tokens",
        "llm.token_count.prompt_details.cache_write",
    ),
)
_MODEL = ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name")
_OPERATIONS = ("chat", "text_completion", "generate_content")
_OUTPUT = "llm.output_messages."
_OUTPUT_FIELD = re.compile(
    r"llm\.output_messages\.(\d{1,4})\.message\.(?:(?P<whole>content)"
    r"|contents\.(?P<part>\d{1,4})\.message_content\.text"
    r"|(?P<tool>tool_calls\.\d{1,4}\.tool_call\.function\.name|function_call_name))"
)


class Answer(NamedTuple):
    text: str
    tools: list[str]
    """Those that it calls, each once."""


def is_model(span: Span) -> bool:
    if kind := first_text(span.attributes, "openinference.span.kind"):
        return kind.upper() == "LLM"
    if operation := first_text(span.attributes, "gen_ai.operation.name"):
        return operation in _OPERATIONS
    return bool(model_of(span)) and has_tokens(span)


def model_of(span: Span) -> str:
    return first_text(span.attributes, *_MODEL)


def has_tokens(span: Span) -> bool:
    return any(_tokens(span))


def has_tools(span: Span) -> bool:
    defined = span.attributes.get("gen_ai.tool.definitions")
    return "llm.tools.0.tool.json_schema" in span.attributes or defined not in (None, "", "[]", [])


def answer_in(span: Span) -> Answer | None:
    """None where it was not recorded."""
    attributes = span.attributes
    read = _genai_answer if "gen_ai.output.messages" in attributes else _openinference_answer
    texts, tools = read(attributes)
    text = "\n\n".join(each for each in texts if each != REDACTED).strip()
    return Answer(text, list(dict.fromkeys(tools))) if text or tools else None


def events_in(span: Span, agent: str, now: int) -> list[Event]:
    """Their session is their trace, until they are placed."""
    answer = answer_in(span) if is_model(span) else None
    reply = answer.text if answer and not answer.tools else ""  # Words beside a call are not its last.
    if not reply and not has_tokens(span):
        return []
    start = nanoseconds_of(span.start, "start time")
    if start is None or not span.id:
        raise BadInput(f"{'start time' if span.id else 'span id'}: missing")
    refuse_future("start time", milliseconds(start), now)
    common: dict[str, Any] = {
        "agent": agent,
        "session": span.trace or "default",
        "at": milliseconds(start),
        "labels": with_labels(labels_of(span.resource), model=model_of(span)),
    }
    request, events = derived_id(span.trace, span.id), list[Event]()
    if has_tokens(span):
        cost = number_in(span.attributes.get("llm.cost.total"), limits.MAX_COST_USD)
        events.append(usage_of(request, _tokens(span).without_cache(), common, cost_usd=cost))
    if reply:
        common["at"] = milliseconds(max(start, nanoseconds_of(span.end, "end time") or 0))
        refuse_future("end time", common["at"], now)
        message = Message(id=derived_id(request, "reply"), role="assistant", **common)
        events += message, *claims_from(message, reply)
    return events


def _genai_answer(attributes: Record) -> tuple[list[str], list[str]]:
    choices = as_list(with_json(attributes["gen_ai.output.messages"]))
    parts = [as_record(part) for choice in choices[:1] for part in as_list(as_record(choice).get("parts"))]
    texts = [as_text(part.get("content")) for part in parts if part.get("type") == "text"]
    return texts, [as_text(part.get("name")) for part in parts if part.get("type") == "tool_call"]


def _openinference_answer(attributes: Record) -> tuple[list[str], list[str]]:
    """A message may be there twice: in parts, of which some are reasoning, and as a whole."""
    parts, wholes, tools = defaultdict[int, list[str]](list), dict[int, list[str]](), list[str]()
    for name, value in attributes.items():
        if not (name.startswith(_OUTPUT) and (field := _OUTPUT_FIELD.fullmatch(name))):
            continue
        if field["tool"]:
            tools.append(as_text(value))
        elif field["whole"]:
            wholes[int(field[1])] = [as_text(value)]
        else:
            is_said = attributes.get(name.removesuffix("text") + "type", "text") == "text"
            parts[int(field[1])].append(as_text(value) if is_said else "")
    return [text for _, texts in sorted((wholes | parts).items()) for text in texts], tools


def _tokens(span: Span) -> Tokens:
    return Tokens.of(*(first_text(span.attributes, *names) for names in _COUNTS))
