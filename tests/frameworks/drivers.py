"""One agent in each framework, with the framework's own fake model.

A driver is built once, and `converse` runs it: the model makes each call of the script, then stops.
It returns the text of each request, so the one at index n is the first with the nth result.
"""

import asyncio
import json
import sys
from contextvars import ContextVar
from pathlib import Path
from uuid import uuid4

import agents
import pydantic_ai
import smolagents
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition
from pydantic_ai.models.function import FunctionModel

from provalume.integrations import openai_agents
from provalume.integrations import smolagents as smolagents_adapter
from provalume.integrations.langchain import ProvalumeMiddleware
from provalume.integrations.pydantic_ai import ProvalumeCapability
from tests.clients.drivers import ClaudeCode, strings
from tests.frameworks.shop import TOOLS, calls

TASK = "Please carry on with the shop."


class Script:
    """The calls that one run has yet to make, and the requests that it has sent."""

    current = ContextVar("script")

    def __init__(self, steps):
        self.steps, self.heard = iter(calls(steps)), []
        self.current.set(self)

    @classmethod
    def answer(cls, request):
        script = cls.current.get()
        script.heard.append("\n".join(strings(request)))
        return next(script.steps, None)


class Asynchronous:
    def converse(self, *steps, task=TASK):
        return asyncio.run(self.run(*steps, task=task))


class OpenAIAgents(Asynchronous):
    def __init__(self, tools=None, **options):
        tools = tools or [agents.function_tool(it) for it in TOOLS]
        agent = agents.Agent("builder", instructions="Be brief.", tools=tools)
        self.agent = openai_agents.with_memory(agent, **options)

    async def run(self, *steps, task=TASK):
        turns = [
            [function_call(*it, call_id=f"call_{n}") if isinstance(it, tuple) else it]
            for n, it in enumerate(calls(steps))
        ]
        model = ScriptedModel([*turns, [assistant_message("Done.")]])
        await agents.Runner.run(self.agent, task, run_config=agents.RunConfig(model=model))
        return ["\n".join(strings([it.system_instructions, it.input])) for it in model.calls]


class PydanticAI(Asynchronous):
    def __init__(self, tools=TOOLS, more=(), **options):
        capabilities = [*more, ProvalumeCapability(**options)]
        self.agent = pydantic_ai.Agent(
            FunctionModel(self.answer), tools=tools, capabilities=capabilities
        )

    @staticmethod
    async def answer(messages, _):
        sent = pydantic_ai.ModelMessagesTypeAdapter.dump_python(messages, mode="json")
        call = Script.answer([it["parts"] for it in sent])
        part = pydantic_ai.ToolCallPart(*call) if call else pydantic_ai.TextPart("Done.")
        return pydantic_ai.ModelResponse([part])

    async def run(self, *steps, task=TASK):
        script = Script(steps)
        await self.agent.run(task)
        return script.heard


class ChatModel(GenericFakeChatModel):
    def bind_tools(self, *_, **__):
        return self

    def _generate(self, messages, *given, **named):
        call = Script.answer([it.content for it in messages])
        made = [{"name": call[0], "args": call[1], "id": str(uuid4())}] if call else []
        reply = GenericFakeChatModel(messages=iter([AIMessage("", tool_calls=made)]))
        return reply._generate(messages, *given, **named)


class LangChain:
    def __init__(self, more=(), checkpointer=None, **options):
        middleware = [*more, ProvalumeMiddleware(**options)]
        model = ChatModel(messages=iter(()))
        self.graph = create_agent(model, TOOLS, middleware=middleware, checkpointer=checkpointer)

    def converse(self, *steps, task=TASK, thread="1"):
        script = Script(steps)
        self.graph.invoke({"messages": [("user", task)]}, {"configurable": {"thread_id": thread}})
        return script.heard

    async def run(self, *steps, task=TASK):
        script = Script(steps)
        await self.graph.ainvoke({"messages": [("user", task)]})
        return script.heard


class LangGraph(LangChain):
    def __init__(self, first="memory", checkpointer=None, **options):
        memory, model = ProvalumeMiddleware(**options), ChatModel(messages=iter(()))
        graph = StateGraph(MessagesState)
        graph.add_node("memory", memory.briefing_node)
        graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
        graph.add_node("tools", memory.tool_node(TOOLS))
        for edge in ((START, first), ("memory", "model"), ("tools", "model")):
            graph.add_edge(*edge)
        graph.add_conditional_edges("model", tools_condition)
        self.graph = graph.compile(checkpointer=checkpointer)


class SmolModel(smolagents.Model):
    def generate(self, messages, tools_to_call_from=None, **_):
        call = Script.answer([it.content for it in messages])
        name, arguments = call or ("final_answer", {"answer": "Done."})
        said = json.dumps({"name": name, "arguments": arguments})
        if not tools_to_call_from:
            said = f"<code>\nprint({name}(*{list(arguments.values())!r}))\n</code>"
        return smolagents.ChatMessage(role="assistant", content=said)


class Smolagents:
    kind = smolagents.ToolCallingAgent

    def __init__(self, tools=None, **options):
        tools = tools or [smolagents.tool(it) for it in TOOLS]
        agent = self.kind(tools=tools, model=SmolModel(), verbosity_level=-1)
        self.agent = smolagents_adapter.with_memory(agent, **options)

    def converse(self, *steps, task=TASK):
        script = Script(steps)
        self.agent.run(task)
        return script.heard


class SmolagentsCode(Smolagents):
    kind = smolagents.CodeAgent


class ClaudeAgentSDK(ClaudeCode):
    """The SDK starts its own copy of Claude Code, so the program is cut off as a client is."""

    def __init__(self, **options):
        super().__init__(Path.cwd(), Path.home() / str(uuid4()))
        self.start = [sys.executable, str(Path(__file__).with_name("claude_program.py"))]
        self.options = options

    def arguments(self, _):
        return [self.prompt, json.dumps(self.options)]

    def converse(self, *steps, task=TASK):
        self.prompt = task
        return super().converse(*map(self.step, steps))

    def step(self, step):
        if not isinstance(step, tuple):
            return self.shell(step) if isinstance(step, str) else step
        name, arguments = step
        if name == "write_file":
            return self.create(arguments["path"], arguments["content"])
        return {"name": f"mcp__shop__{name}", "input": arguments}


CONCURRENT = (OpenAIAgents, PydanticAI, LangChain, LangGraph)
DRIVERS = (*CONCURRENT, Smolagents, SmolagentsCode, ClaudeAgentSDK)
