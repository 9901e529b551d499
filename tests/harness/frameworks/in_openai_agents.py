import json
import uuid

import httpx
import shop
from agents import Agent, OpenAIResponsesModel, Runner, function_tool, trace
from openai import AsyncOpenAI
from openinference.instrumentation import using_session
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

OpenAIAgentsInstrumentor().instrument()  # This also takes away the exporter that sends to OpenAI.


def respond(request):
    model = json.loads(request.content)["model"]
    turn = shop.next_turn(model)
    if isinstance(turn, str):
        content = [{"type": "output_text", "text": turn, "annotations": []}]
        output = [
            {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}
        ]
    else:
        output = [
            {"type": "function_call", "call_id": call, "name": tool, "arguments": json.dumps(arguments)}
            for call, tool, arguments in turn
        ]
    usage = {
        "input_tokens": shop.INPUT_TOKENS,
        "output_tokens": shop.OUTPUT_TOKENS,
        "total_tokens": shop.INPUT_TOKENS + shop.OUTPUT_TOKENS,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    response = {"id": f"resp_{uuid.uuid4().hex}", "model": model, "status": "completed"}
    return httpx.Response(200, json=response | {"output": output, "usage": usage})


def scripted(model):
    transport = httpx.AsyncClient(transport=httpx.MockTransport(respond))
    return OpenAIResponsesModel(
        model, AsyncOpenAI(api_key="dummy", base_url="http://127.0.0.1/", http_client=transport)
    )


coder = Agent(
    "coder",
    model=scripted("model-b"),
    tools=[function_tool(tool) for tool in (shop.read_file, shop.write_file, shop.bash)],
)
desk = Agent(
    "desk",
    model=scripted("model-a"),
    tools=[
        function_tool(shop.lookup_order),
        function_tool(shop.refund),
        coder.as_tool("coder", "Fixes code."),
        function_tool(shop.close_account, needs_approval=True),
    ],
)
with using_session("refunds"):
    Runner.run_sync(desk, "Refund both")
with using_session("closing"):
    paused = Runner.run_sync(desk, "Close it")
    state = paused.to_state()
    state.approve(paused.interruptions[0])
    with trace("resumed"):  # OpenInference records nothing of a run that takes up its old trace.
        Runner.run_sync(desk, state)
shop.finish()
