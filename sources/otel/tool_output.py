"""What a tool told the model, out of the wrappers that frameworks record around it."""

from typing import NamedTuple

from ..fields import as_record, blocks_in, texts_in, with_json
from ..reader import Record
from .values import REDACTED

_RESULTS = ("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "output.value")


class Output(NamedTuple):
    text: str = ""
    is_error: bool = False
    """Its wrapper says so."""


def output_in(attributes: Record) -> Output:
    recorded = next((attributes[name] for name in _RESULTS if attributes.get(name) not in (None, "")), "")
    plain = str(recorded) if type(recorded) in (str, int) and recorded != REDACTED else ""
    value = with_json(plain) if plain.startswith(("{", "[", '"')) else plain or recorded
    if isinstance(value, str):
        return Output(value if plain else "")
    wrapper = as_record(value)
    if wrapper.get("type") == "tool":  # LangChain's ToolMessage.
        message = as_record(wrapper.get("data")) or wrapper
        return Output(_text(message.get("content")), message.get("status") == "error")
    if "isError" in wrapper:  # MCP's result.
        return Output(_text(wrapper.get("content")), wrapper["isError"] is True)
    return Output(_text([wrapper] if wrapper else value) or plain)


def _text(content: object) -> str:
    return "\n".join(texts_in(blocks_in(content)))
