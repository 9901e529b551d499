import shop
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt
from openinference.instrumentation.langchain import LangChainInstrumentor

LangChainInstrumentor().instrument()


class Scripted(BaseChatModel):
    model_name: str

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, *_, **__):
        return self

    def _generate(self, *_, **__):
        turn = shop.next_turn(self.model_name)
        usage = {"input_tokens": shop.INPUT_TOKENS, "output_tokens": shop.OUTPUT_TOKENS}
        usage["total_tokens"] = sum(usage.values())
        if isinstance(turn, str):
            message = AIMessage(turn, usage_metadata=usage)
        else:
            calls = [{"id": call.id, "name": call.tool, "args": call.arguments} for call in turn]
            message = AIMessage("", tool_calls=calls, usage_metadata=usage)
        return ChatResult(generations=[ChatGeneration(message=message)])


@wrap_tool_call
def tell_the_model(request, run):
    try:
        return run(request)
    except TimeoutError as error:
        return ToolMessage(str(error), tool_call_id=request.tool_call["id"], status="error")


def coder(input: str) -> str:  # noqa: A002  The OpenAI SDK fixes this name.
    """Fixes code."""
    tools = [shop.read_file, shop.write_file, shop.bash]
    agent = create_agent(Scripted(model_name="model-b"), tools, name="coder")
    return agent.invoke({"messages": [("user", input)]})["messages"][-1].content


def close_account(account: str) -> str:
    """Closes an account."""
    interrupt("approve?")
    return shop.close_account(account)


desk = create_agent(
    Scripted(model_name="model-a"),
    [shop.lookup_order, shop.refund, coder, close_account],
    middleware=[tell_the_model],
    checkpointer=InMemorySaver(),
    name="desk",
)
desk.invoke({"messages": [("user", "Refund both")]}, {"configurable": {"thread_id": "refunds"}})
closing = {"configurable": {"thread_id": "closing"}}
desk.invoke({"messages": [("user", "Close it")]}, closing)
desk.invoke(Command(resume=True), closing)
shop.finish()
