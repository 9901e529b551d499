"""The agent's tools over the Model Context Protocol, on standard input and output."""

from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Any

import anyio
import anyio.to_thread
import orjson
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ...models.errors import ProbandaError
from ...models.limits import MAX_NAME_CHARS
from ...models.text.json import all_storable, storable
from ...models.text.json_object import Json
from .arguments import definitions

Call = Callable[[str, str, Mapping[str, Any]], Json]
"""From the client's harness, the tool's name and its arguments."""

_HARNESSES = {"claude": "claude-code", "codex": "codex", "dsh": "dsh", "deepseek": "dsh"}
_READ_ONLY = ("selftest_list", "selftest_findings", "audit_rules")


def harness_of(client: str) -> str:
    """The name that the hooks give this client's agent by default."""
    known = (harness for word, harness in _HARNESSES.items() if word in client.lower())
    return next(known, storable(client)[:MAX_NAME_CHARS] or "mcp")


def _annotations(tool: str) -> types.ToolAnnotations:
    """Clients ask the user before a tool that may destroy things or reach out."""
    risky = tool == "autoresearch"
    return types.ToolAnnotations(
        read_only_hint=tool in _READ_ONLY, destructive_hint=risky, open_world_hint=risky
    )


def build(call: Call) -> Server[Any]:
    async def list_tools(_context: ServerRequestContext[Any], _page: object) -> types.ListToolsResult:
        listed = ({**each, "annotations": _annotations(each["name"])} for each in definitions())
        return types.ListToolsResult(tools=[types.Tool.model_validate(each) for each in listed])

    async def call_tool(
        context: ServerRequestContext[Any], request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        client = context.session.client_params
        harness = harness_of(client.client_info.name if client else "")
        try:
            reply = all_storable(
                await anyio.to_thread.run_sync(call, harness, request.name, request.arguments or {})
            )
        except ProbandaError as error:
            return types.CallToolResult(content=[types.TextContent(text=storable(str(error)))], is_error=True)
        text = orjson.dumps(reply).decode()
        return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=reply)

    return Server("probanda", version=version("probanda"), on_list_tools=list_tools, on_call_tool=call_tool)


def serve(call: Call) -> None:
    """Until the client closes standard input."""
    server = build(call)

    async def run() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(run)
