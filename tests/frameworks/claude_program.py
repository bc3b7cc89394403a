"""A user's program on the Claude Agent SDK. `drivers.ClaudeAgentSDK` runs it, cut off."""

import asyncio
import json
import subprocess
import sys

from claude_agent_sdk import ClaudeAgentOptions, create_sdk_mcp_server, query, tool

from provalume.integrations.claude_agent_sdk import with_memory


@tool("sandbox", "Run a shell line, and say only what it printed.", {"line": str})
async def sandbox(arguments):
    said = subprocess.getoutput(arguments["line"]) or "(no output)"
    return {"content": [{"type": "text", "text": said}]}


@tool("run_command", "Run a shell line.", {"command": str})
async def run_command(arguments):
    status, said = subprocess.getstatusoutput(arguments["command"])
    text = f"{said}\nExit code: {status}"
    return {"content": [{"type": "text", "text": text}], "is_error": bool(status)}


async def main(prompt, settings):
    options = ClaudeAgentOptions(
        allowed_tools=["Bash", "Write", "Read", "Agent", "mcp__shop"],
        permission_mode="default",
        mcp_servers={"shop": create_sdk_mcp_server("shop", tools=[sandbox, run_command])},
    )
    async for _ in query(prompt=prompt, options=with_memory(options, **settings)):
        pass


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], json.loads(sys.argv[2])))
