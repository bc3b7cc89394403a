"""Memory for smolagents: `with_memory(agent)`."""

import copy
from functools import wraps
from typing import Any, TypeVar, Unpack

from provalume.integrations._frameworks import requires
from provalume.integrations._frameworks.runs import AgentMemory, Options, Run, joined

with requires("smolagents"):
    from smolagents import (
        ActionStep,
        ChatMessage,
        CodeAgent,
        MessageRole,
        MultiStepAgent,
        TaskStep,
        Tool,
    )

__all__ = ["with_memory"]

_Agent = TypeVar("_Agent", bound=MultiStepAgent)


def with_memory(agent: _Agent, /, **options: Unpack[Options]) -> _Agent:
    """Give memory to `agent` and to the agents that it manages, and return it."""
    _attach(agent, AgentMemory("smolagents", options))
    return agent


def _attach(agent: Any, memory: AgentMemory) -> None:
    if isinstance(getattr(agent.write_memory_to_messages, "__self__", None), _Adapter):
        return
    adapter = _Adapter(agent, memory)
    agent.write_memory_to_messages = adapter.messages
    agent.step_callbacks.register(ActionStep, adapter.advise)
    for name, tool in agent.tools.items():
        if isinstance(tool, Tool) and memory.tools.may_matter(name):
            agent.tools[name] = adapter.watched(tool)
    for managed in agent.managed_agents.values():
        _attach(managed, memory)


class _Adapter:
    """An agent keeps its steps on itself, so it has one run at a time: that of its last task."""

    def __init__(self, agent: Any, memory: AgentMemory) -> None:
        self._agent, self._memory = agent, memory
        self._own_messages = agent.write_memory_to_messages
        self._task: TaskStep | None = None
        self._run = memory.run_in(None)
        self._briefing = ""

    def messages(self, summary_mode: bool = False) -> list[Any]:
        """What the model is sent, with the briefing after the system prompt."""
        self._current_run()
        messages = list(self._own_messages(summary_mode=summary_mode))
        if self._briefing and not summary_mode:
            content = [{"type": "text", "text": self._briefing}]
            messages.insert(1, ChatMessage(role=MessageRole.USER, content=content))
        return messages

    def advise(self, step: ActionStep) -> None:
        """Advice goes with the step's observations, so that a model's code gets plain results."""
        if advice := self._run.advice():
            step.observations = joined(step.observations or "", advice)

    def watched(self, tool: Tool) -> Tool:
        """A stand-in for `tool`, which other agents may share."""

        @wraps(tool.forward)
        def forward(*given: Any, **named: Any) -> Any:
            arguments = dict(zip(tool.inputs, given, strict=False)) | named
            run, call = self._current_run(), self._memory.tools.read(tool.name, arguments)
            if call is None:
                return tool(*given, **named)
            if denial := run.denial(call):
                return self._refuse(run, denial)
            try:
                result = tool(*given, **named)
            except Exception as error:
                run.record(call, error)
                raise
            run.record(call, result)
            return result

        stand_in = copy.copy(tool)
        stand_in.forward, stand_in.is_initialized = forward, True
        return stand_in

    def _refuse(self, run: Run, denial: str) -> str:
        if not isinstance(self._agent, CodeAgent):
            return denial
        # Code would take a text for the command's output, and go on.
        run.keep(denial)
        raise PermissionError("Provalume did not let this command run. See the observation.")

    def _current_run(self) -> Run:
        steps = reversed(self._agent.memory.steps)
        task = next((it for it in steps if isinstance(it, TaskStep)), self._task)
        if task is not None and task is not self._task:
            self._task, self._run = task, self._memory.start()
            self._briefing = self._run.briefing(task.task)
        return self._run
