import shop
from pydantic_ai import (
    Agent,
    ApprovalRequired,
    DeferredToolRequests,
    DeferredToolResults,
    ModelResponse,
    ModelRetry,
    RequestUsage,
    RunContext,
    TextPart,
    ToolCallPart,
)
from pydantic_ai.models.function import FunctionModel

Agent.instrument_all()


def scripted(model):
    def respond(*_):
        turn = shop.next_turn(model)
        if isinstance(turn, str):
            parts = [TextPart(turn)]
        else:
            parts = [ToolCallPart(call.tool, call.arguments, call.id) for call in turn]
        usage = RequestUsage(input_tokens=shop.INPUT_TOKENS, output_tokens=shop.OUTPUT_TOKENS)
        return ModelResponse(parts, usage=usage)

    return FunctionModel(respond, model_name=model)


def refund(order_id: str) -> str:
    try:
        return shop.refund(order_id)
    except TimeoutError as error:
        raise ModelRetry(str(error)) from error


async def coder(input: str) -> str:  # noqa: A002  The OpenAI SDK fixes this name.
    agent = Agent(scripted("model-b"), name="coder", tools=[shop.read_file, shop.write_file, shop.bash])
    return (await agent.run(input)).output


def close_account(context: RunContext, account: str) -> str:
    if not context.tool_call_approved:
        raise ApprovalRequired
    return shop.close_account(account)


desk = Agent(
    scripted("model-a"),
    name="desk",
    tools=[shop.lookup_order, refund, coder, close_account],
    output_type=[str, DeferredToolRequests],
)
desk.run_sync("Refund both", conversation_id="refunds")
paused = desk.run_sync("Close it", conversation_id="closing")
approved = DeferredToolResults(approvals={paused.output.approvals[0].tool_call_id: True})
desk.run_sync(message_history=paused.all_messages(), deferred_tool_results=approved)
shop.finish()
