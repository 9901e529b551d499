"""A span's tokens, under the GenAI or the OpenInference conventions."""

from ...models import limits
from ...models.errors import BadInput
from ...models.events import Usage
from ..fields import derived_id
from ..reader import refuse_future
from ..usage import Tokens, usage_of
from .envelopes import Span
from .senders import labels_of
from .values import first_text, milliseconds, nanoseconds_of, number_in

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


def has_tokens(span: Span) -> bool:
    return any(_tokens(span))


def usage_in(span: Span, agent: str, now: int) -> Usage:
    """Its session is its trace, until `Lineage` has placed it."""
    start = nanoseconds_of(span.start, "start time")
    if start is None or not span.id:
        raise BadInput(f"{'start time' if span.id else 'span id'}: missing")
    refuse_future("start time", milliseconds(start), now)
    common = {
        "agent": agent,
        "session": span.trace or "default",
        "at": milliseconds(start),
        "labels": labels_of(span.resource, model=first_text(span.attributes, *_MODEL)),
    }
    cost = number_in(span.attributes.get("llm.cost.total"), limits.MAX_COST_USD)
    return usage_of(derived_id(span.trace, span.id), _tokens(span).without_cache(), common, cost_usd=cost)


def _tokens(span: Span) -> Tokens:
    return Tokens.of(*(first_text(span.attributes, *names) for names in _COUNTS))
