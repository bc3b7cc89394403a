"""The manual's page on frameworks, whose `py` blocks only this environment can run."""

from importlib.metadata import version

import agents
import pydantic_ai
import smolagents
from claude_agent_sdk import ClaudeAgentOptions
from langchain.agents import create_agent
from langgraph.graph import MessagesState, StateGraph

from tests.frameworks.drivers import ChatModel, SmolModel
from tests.frameworks.shop import run_command
from tests.test_docs import blocks, read

PAGE = "docs/reference/frameworks.md"
PACKAGES = ["claude-agent-sdk", "openai-agents", "pydantic-ai-slim", "pydantic-ai-harness"]
PACKAGES += ["langchain", "langgraph", "smolagents"]


def test_the_manual_names_the_versions_that_are_run():
    assert [it for it in PACKAGES if f" {version(it)}" not in read(PAGE)] == []


def test_the_manuals_examples_run():
    chat, tool = ChatModel(messages=iter(())), smolagents.tool(run_command)
    names_before_each = [
        {"ClaudeAgentOptions": ClaudeAgentOptions},
        {"Agent": agents.Agent, "ShellTool": agents.ShellTool, "executor": print},
        {"Agent": pydantic_ai.Agent, "model": "test", "run_command": run_command},
        {"create_agent": create_agent, "model": chat, "tools": [run_command]},
        {"graph": StateGraph(MessagesState)},
        {"CodeAgent": smolagents.CodeAgent, "model": SmolModel(), "run_command": tool},
    ]
    program = {}

    for example, names in zip(blocks(PAGE, "py"), names_before_each, strict=True):
        program |= names
        exec(example, program)
