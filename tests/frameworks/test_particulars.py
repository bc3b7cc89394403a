"""Each framework's built-in tools, and its own ways to pause, hand over and carry on."""

import asyncio
import os
import subprocess

import agents
import pydantic_ai
import pytest
import smolagents
from agents.testing import ScriptedModel, assistant_message, function_call
from claude_agent_sdk import ClaudeAgentOptions, HookMatcher
from langchain.agents.middleware import ShellToolMiddleware
from langgraph.checkpoint.memory import InMemorySaver
from openai.types.responses import ResponseApplyPatchToolCall, ResponseFunctionShellToolCall
from openai.types.responses.response_output_item import LocalShellCall
from pydantic_ai.capabilities import LocalWorkspace
from pydantic_ai_harness import FileSystem, Shell

from provalume import DIGEST_BANNER
from provalume.integrations import claude_agent_sdk
from provalume.integrations.openai_agents import with_memory
from tests.frameworks import drivers
from tests.frameworks.shop import (
    DECISION,
    HELD,
    STRUGGLE,
    decide,
    fail_lint_in_two_runs,
    recorded,
    results,
    run_command,
    write_file,
)
from tests.support import cli_json

WARNING = "Likely to fail"
FAILED_THEN_PASSED = [
    ("make test", "failed"),
    ("make generate", "succeeded"),
    ("make test", "succeeded"),
]


def shell_call(*commands, limit=None):
    action = {"commands": list(commands), "max_output_length": limit}
    identity = {"id": "sh", "call_id": f"call_{id(action)}", "status": "completed"}
    return ResponseFunctionShellToolCall(type="shell_call", action=action, **identity)


def execute(request):
    outputs = []
    for command in request.data.action.commands:
        done = run_command(command)
        kind = "timeout" if "SLOW" in command else "exit"
        outcome = agents.ShellCallOutcome(kind, done["exit_code"])
        outputs.append(agents.ShellCommandOutput(done["stdout"], done["stderr"], outcome))
    return agents.ShellResult(outputs)


def test_openai_shell_tool_has_a_result_for_each_command(shop):
    agent = drivers.OpenAIAgents([agents.ShellTool(execute)])

    agent.converse(shell_call(*STRUGGLE, "make test SLOW=1"))

    assert results() == [*FAILED_THEN_PASSED, ("make test SLOW=1", "noted")]


@pytest.mark.parametrize("limit", [None, 700])
def test_openai_shell_tool_advises_even_if_its_output_is_cut(shop, limit):
    fail_lint_in_two_runs()
    agent = drivers.OpenAIAgents([agents.ShellTool(execute)])

    heard = agent.converse(shell_call("seq 1000", "make lint", limit=limit))

    assert [WARNING in it for it in heard] == [False, True]


def test_openai_shell_tool_runs_no_command_of_a_denied_call(shop):
    agent = drivers.OpenAIAgents([agents.ShellTool(execute)], hold=True)
    fail_lint_in_two_runs()

    heard = agent.converse(shell_call("make generate", "make lint"))

    assert HELD in heard[1]
    assert not (shop.path / "schema.py").exists()


def test_openai_local_shell_tool_is_recorded_where_it_ran(shop):
    def start(request):
        action = request.data.action
        return f"Exit code: {subprocess.call(action.command, cwd=action.working_directory)}"

    action = {"type": "exec", "command": ["make", "test"], "env": {}, "working_directory": "web"}
    identity = {"id": "sh", "call_id": "call_1", "status": "completed"}
    call = LocalShellCall(type="local_shell_call", action=action, **identity)

    drivers.OpenAIAgents([agents.LocalShellTool(start)]).converse(call)

    assert results() == [("make test", "succeeded")]
    assert "web" in str(recorded()[0].payload)


def test_openai_patches_are_recorded_unless_they_fail(shop):
    class Editor:
        def create_file(self, operation):
            return write_file(operation.path, operation.diff)

        def delete_file(self, _):
            return agents.ApplyPatchResult(status="failed")

    def patch(kind, path):
        operation = {"type": kind, "path": path, "diff": "+x"}
        identity = {"id": path, "call_id": path, "status": "completed"}
        return ResponseApplyPatchToolCall(type="apply_patch_call", operation=operation, **identity)

    agent = drivers.OpenAIAgents([agents.ApplyPatchTool(Editor())])
    agent.converse(patch("create_file", "tax.py"), patch("delete_file", "cart.py"))

    assert [it.payload["files"] for it in recorded("edit.")] == [["tax.py"]]


def test_openai_handoffs_are_briefed_and_the_original_agents_are_not_changed(shop):
    decide()
    builder = agents.Agent("builder", instructions=lambda *_: "Build.")
    triage = agents.Agent("triage", handoffs=[builder])
    builder.handoffs.append(triage)
    model = ScriptedModel(
        [[function_call("transfer_to_builder", {}, call_id="1")], [assistant_message("Done.")]]
    )

    agent = with_memory(with_memory(triage))
    asyncio.run(agents.Runner.run(agent, "Go", run_config=agents.RunConfig(model=model)))

    assert [it.system_instructions.count(DECISION) for it in model.calls] == [1, 1]
    assert model.calls[1].system_instructions.startswith("Build.")
    assert triage.instructions is None and triage.handoffs[0] is builder


def test_openai_does_not_hold_what_a_person_has_just_approved(shop):
    fail_lint_in_two_runs()
    tool = agents.function_tool(run_command, needs_approval=True)
    agent = drivers.OpenAIAgents([tool], hold=True).agent
    call = function_call("run_command", {"command": "make lint"}, call_id="1")
    config = agents.RunConfig(model=ScriptedModel([[call], [assistant_message("Done.")]]))

    async def approve():
        paused = await agents.Runner.run(agent, "Go", run_config=config)
        state = paused.to_state()
        state.approve(paused.interruptions[0])
        await agents.Runner.run(agent, state, run_config=config)

    asyncio.run(approve())

    assert len(results()) == 3


def test_pydantic_harness_shell_and_files_are_recorded(shop):
    more = [LocalWorkspace(shop.path), Shell(tools=["shell"]), FileSystem()]
    script = [("shell", {"command": it}) for it in STRUGGLE]
    edit = ("write_file", {"path": "tax.py", "content": "x = 1"})

    drivers.PydanticAI((), more).converse(*script, edit)

    assert "PID" not in recorded()[0].payload["excerpt"]
    assert results() == FAILED_THEN_PASSED
    assert [it.payload["files"] for it in recorded("edit.")] == [["tax.py"]]


def test_pydantic_harness_run_command_states_only_a_failure(shop):
    drivers.PydanticAI((), [LocalWorkspace(shop.path), Shell()]).converse(*STRUGGLE)

    assert [result for _, result in results()] == ["failed", "noted", "noted"]


def test_pydantic_advises_even_when_the_tool_asks_for_a_retry(shop):
    def bash(command: str) -> str:
        try:
            return subprocess.check_output(command, shell=True, text=True)
        except subprocess.CalledProcessError as error:
            raise pydantic_ai.ModelRetry(f"{error.output}Exit code: {error.returncode}") from None

    fail_lint_in_two_runs()

    heard = drivers.PydanticAI([bash]).converse(("bash", {"command": "make lint"}))

    assert [WARNING in it for it in heard] == [False, True]
    assert results() == [("make lint", "failed")] * 3


def test_pydantic_briefings_do_not_pile_up_in_a_history(shop):
    decide()
    agent, script = drivers.PydanticAI().agent, drivers.Script([])

    agent.run_sync("More", message_history=agent.run_sync("Go").all_messages())

    assert [it.count(DECISION) for it in script.heard] == [1, 1]


def test_langchain_shell_is_followed_from_directory_to_directory(shop):
    agent = drivers.LangChain([ShellToolMiddleware(shop.path, env={"PATH": os.environ["PATH"]})])
    lines = ["make test", "cd web", "make test", 'cd "$OLDPWD"', "make generate"]
    script = [("shell", {"command": it}) for it in lines]

    agent.converse(*script, ("shell", {"restart": True}), script[0])

    assert [
        (it.event_type, "web" in str(it.payload)) for it in recorded() if "make" in str(it)
    ] == [
        ("command.failed", False),
        ("command.succeeded", True),
        ("command.succeeded", False),
    ]


@pytest.mark.parametrize("driver", [drivers.LangChain, drivers.LangGraph])
def test_langchain_briefings_do_not_pile_up_in_a_thread(shop, driver):
    decide()
    agent = driver(checkpointer=InMemorySaver())

    heard = [agent.converse("ls", thread=thread)[-1] for thread in "112"]

    assert [it.count(DECISION) for it in heard] == [1, 1, 1]


def test_langgraph_tool_node_alone_briefs_with_its_first_result(shop):
    decide()

    heard = drivers.LangGraph(first="model").converse("ls", "ls")

    assert [it.count(DECISION) for it in heard] == [0, 1, 1]


def test_smolagents_tools_keep_their_state_and_may_be_shared(shop):
    class Terminal(smolagents.Tool):
        name, description, output_type = "terminal", "Run a line.", "object"
        inputs = {"cmd": {"type": "string", "description": "The line."}}  # noqa: RUF012

        def setup(self):
            self.lines, self.is_initialized = [], True

        def forward(self, cmd):
            self.lines.append(cmd)
            return subprocess.run(cmd, shell=True, capture_output=True, check=True)

    terminal = Terminal()
    agent, _ = drivers.SmolagentsCode([terminal]), drivers.SmolagentsCode([terminal])

    agent.converse(*[("terminal", {"cmd": it}) for it in STRUGGLE])

    assert terminal.lines == list(STRUGGLE)
    assert results() == FAILED_THEN_PASSED


def test_claude_tools_in_the_programs_own_process_are_recorded(shop):
    drivers.ClaudeAgentSDK().converse(*[("run_command", {"command": it}) for it in STRUGGLE])

    assert results() == FAILED_THEN_PASSED


def test_claude_lines_are_recorded_where_they_started(shop):
    drivers.ClaudeAgentSDK().converse("cd web && make test")

    (passed,) = recorded("command.succeeded")
    assert "web" in str(passed.payload) and "web/web" not in str(passed.payload)


def test_claude_says_and_records_once_beside_the_hooks_of_a_settings_file(shop):
    cli_json("setup", "claude-code")
    decide()

    heard = drivers.ClaudeAgentSDK().converse(*STRUGGLE)

    assert heard[-1].count(DIGEST_BANNER) == 1
    assert results() == FAILED_THEN_PASSED


def test_claude_briefs_a_subagent_afresh(shop):
    decide()
    errand = {"description": "Look", "prompt": "Count the zebras.", "run_in_background": False}

    heard = drivers.ClaudeAgentSDK().converse({"name": "Agent", "input": errand})

    assert "zebras" in heard[1] and drivers.TASK not in heard[1]
    assert heard[1].count(DECISION) == 1


def test_claude_briefs_again_after_compaction_and_keeps_the_users_hooks(shop):
    decide()
    own = HookMatcher(hooks=[])
    hooks = claude_agent_sdk.with_memory(ClaudeAgentOptions(hooks={"PreCompact": [own]})).hooks

    def reply(event):
        payload = {"hook_event_name": event, "session_id": "1", "cwd": str(shop.path)}
        return str(asyncio.run(hooks[event][-1].hooks[0](payload | {"prompt": "Go"}, None, {})))

    events = ["UserPromptSubmit", "UserPromptSubmit", "PreCompact", "UserPromptSubmit"]
    assert [DECISION in reply(it) for it in events] == [True, False, False, True]
    assert hooks["PreCompact"][0] is own
