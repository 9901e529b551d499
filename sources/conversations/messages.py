"""One message, in the forms of OpenAI's Chat Completions and Responses and of Anthropic's Messages."""

from typing import NamedTuple

import orjson

from ..fields import as_list, as_record, as_text, blocks_in
from ..reader import Record
from ..usage import Tokens
from .calls import text_of

ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_CALL_ITEMS = ("function_call", "custom_tool_call")
_RESULT_ITEMS = ("function_call_output", "custom_tool_call_output")
_CALL_BLOCKS = ("tool_use", "server_tool_use", "mcp_tool_use")


class Request(NamedTuple):
    id: str
    tool: str
    arguments: object


class Answer(NamedTuple):
    id: str
    """Of its call. Without one, the tool's name."""
    output: str
    failed: object


def is_message(record: Record) -> bool:
    if record.get("role") in ROLES:
        return "content" in record or "tool_calls" in record
    return record.get("type") in _CALL_ITEMS + _RESULT_ITEMS and "call_id" in record


def is_call_item(message: Record) -> bool:
    """In the Responses form, each call of one reply is an item of its own."""
    return message.get("type") in _CALL_ITEMS


def requests_in(message: Record) -> list[Request]:
    if is_call_item(message):
        return [_request(message.get("call_id"), message)]
    calls = [as_record(call) for call in as_list(message.get("tool_calls"))]
    calls += [block for block in blocks_in(message.get("content")) if block.get("type") in _CALL_BLOCKS]
    calls += filter(None, [as_record(message.get("function_call"))])
    return [
        _request(call.get("id"), as_record(call.get("function") or call.get("custom")) or call)
        for call in calls
    ]


def _request(call_id: object, call: Record) -> Request:
    arguments = next((call[name] for name in ("arguments", "input", "args") if name in call), None)
    return Request(as_text(call_id), as_text(call.get("name")), arguments)


def answers_in(message: Record) -> list[Answer]:
    if message.get("type") in _RESULT_ITEMS:
        return [Answer(as_text(message.get("call_id")), _output(message.get("output")), None)]
    if message.get("role") in ("tool", "function"):
        call_id = as_text(message.get("tool_call_id") or message.get("name"))
        failed = message.get("status") == "error" or message.get("is_error")
        return [Answer(call_id, _output(message.get("content")), failed)]
    return [
        Answer(as_text(block["tool_use_id"]), _output(block.get("content")), _has_failed(block))
        for block in blocks_in(message.get("content"))
        if "tool_use_id" in block
    ]


def _has_failed(result: Record) -> object:
    """A tool that Anthropic runs gives an object such as `web_search_tool_result_error`."""
    return as_text(as_record(result.get("content")).get("type")).endswith("_error") or result.get("is_error")


def _output(content: object) -> str:
    if fields := as_record(content):
        try:
            return text_of(fields) or orjson.dumps(fields).decode()
        except orjson.JSONEncodeError:
            return ""
    return text_of(content)


def tokens_in(message: Record) -> Tokens:
    usage = as_record(message.get("usage"))
    if "prompt_tokens" in usage:
        cached = as_record(usage.get("prompt_tokens_details")).get("cached_tokens")
        return Tokens.of(usage["prompt_tokens"], usage.get("completion_tokens"), cached).without_cache()
    names = "input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"
    return Tokens.of(*map(usage.get, names))
