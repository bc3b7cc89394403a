"""Running a real agent client against the scripted model, cut off from everything else."""

import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from tests.clients import model
from tests.support import CHECKOUT

INSTALLED = CHECKOUT / ".clients"
URL = f"http://127.0.0.1:{model.PORT}"
PROMPT = "Please carry on with the shop."
# Only a client that hangs ever meets it.
PATIENCE = 240


def isolation():
    """A loopback-only network. The processes get a namespace too, so that none outlives a run."""
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    return ["unshare", *as_root, "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]


def search_path():
    """The system's folders, and those of the few programs that a client or a hook needs."""
    needed = [shutil.which(name) for name in ("node", "git")]
    folders = [str(Path(it).parent) for it in (sys.executable, *needed) if it]
    return os.pathsep.join(dict.fromkeys([*folders, "/usr/bin", "/bin", "/usr/sbin", "/sbin"]))


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings(inner)


class Client:
    """One client with a home of its own, in one project."""

    name = program = ""

    def __init__(self, project, scratch):
        self.start = ["node", str(INSTALLED / "node_modules" / self.program)]
        self.project, self.scratch = Path(project), Path(scratch)
        self.prompt = PROMPT
        self.home = self.scratch / "home"
        for folder in (self.home, self.scratch / "tmp"):
            folder.mkdir(parents=True, exist_ok=True)
        self.environment = {
            "PATH": search_path(),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "HOME": str(self.home),
            "TMPDIR": str(self.scratch / "tmp"),
            # A busy machine must not turn a test into a race against the hooks' deadline.
            "PROVALUME_HOOK_SECONDS": "9",
            **self.configure(),
        }

    def version(self):
        return self.launch(["--version"], [])[0].strip()

    def converse(self, *script, options=()):
        """Hold a conversation, and return the text of each request that the model received.

        The request at index n is the first to hold the result of the script's nth step, from 1.
        """
        printed, requests = self.launch(self.arguments(options), script)
        assert len(requests) > len(script), printed
        return ["\n".join(strings(request)) for request in requests]

    def launch(self, arguments, script):
        job, log = self.scratch / "job.json", self.scratch / "requests.json"
        run = {"command": [*self.start, *arguments], "environment": self.environment}
        job.write_text(json.dumps(run | {"script": script, "log": str(log)}))
        done = subprocess.run(
            [*isolation(), sys.executable, "-I", model.__file__, job],
            cwd=self.project,
            env={"PATH": search_path()},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout, json.loads(log.read_text())

    def await_server(self):
        """Some clients send their first request before an MCP server is up."""
        return self.shell("sleep 1") | {"until": "mcp__provalume"}

    def write_home(self, name, text):
        (self.home / name).parent.mkdir(exist_ok=True)
        (self.home / name).write_text(text)


class ClaudeCode(Client):
    # This wrapper finds the native program, which no install script has put in place.
    name, program = "claude-code", "@anthropic-ai/claude-code/cli-wrapper.cjs"

    def configure(self):
        quiet = ["DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER", "DISABLE_ERROR_REPORTING"]
        quiet += ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"]
        return {"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_API_KEY": "dummy"} | dict.fromkeys(quiet, "1")

    def arguments(self, options):
        allowed = "Bash,Edit,Write,Read,mcp__provalume"
        return [
            "-p",
            self.prompt,
            *options,
            "--permission-mode",
            "manual",
            "--allowedTools",
            allowed,
        ]

    def shell(self, command, **more):
        return {"name": "Bash", "input": {"command": command, **more}}

    def background(self, command):
        return self.shell(command, run_in_background=True)

    def create(self, path, line):
        written = {"file_path": str(self.project / path), "content": f"{line}\n"}
        return {"name": "Write", "input": written}

    def read(self, path):
        return {"name": "Read", "input": {"file_path": str(self.project / path)}}

    def mcp(self, tool, **arguments):
        return [self.await_server(), {"name": f"mcp__provalume__{tool}", "input": arguments}]


class Codex(Client):
    name, program = "codex", ".bin/codex"

    def configure(self):
        provider = f'name = "mock", base_url = "{URL}/v1", env_key = "MOCK_KEY"'
        settings = [
            'model = "gpt-5.5"',
            'model_provider = "mock"',
            "check_for_update_on_startup = false",
            "analytics.enabled = false",
            "feedback.enabled = false",
            "features.plugins = false",
            "features.apps = false",
            "features.daemon_auto_start = false",
            "features.daemon_updates = false",
            f'model_providers.mock = {{ {provider}, wire_api = "responses" }}',
            f'projects.{json.dumps(str(self.project))}.trust_level = "trusted"',
        ]
        self.write_home(".codex/config.toml", "\n".join(settings) + "\n")
        return {"MOCK_KEY": "dummy"}

    def arguments(self, options):
        # The flag stands in for the approval of each hook, which a user gives in `/hooks`.
        approved = "--dangerously-bypass-hook-trust"
        return ["exec", approved, "-s", "workspace-write", *options, self.prompt]

    def shell(self, command, **more):
        return {"name": "exec_command", "input": {"cmd": command, **more}}

    def background(self, command):
        return self.shell(command, yield_time_ms=250)

    def create(self, path, line):
        patch = f"*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch\n"
        return {"name": "apply_patch", "input": patch}

    def read(self, path):
        return self.shell(f"sed -n '1,200p' {path}")

    def mcp(self, tool, **arguments):
        return [
            self.await_server(),
            {"name": tool, "namespace": "mcp__provalume", "input": arguments},
        ]


class GeminiCli(Client):
    name, program = "gemini-cli", ".bin/gemini"

    def configure(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "model": {"disableLoopDetection": True},
        }
        self.write_home(".gemini/settings.json", json.dumps(settings))
        return {
            "GOOGLE_GEMINI_BASE_URL": URL,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    def arguments(self, options):
        return ["-m", "gemini-2.5-flash", "--approval-mode", "yolo", *options, "-p", self.prompt]

    def shell(self, command, **more):
        return {"name": "run_shell_command", "input": {"command": command, **more}}

    def background(self, command):
        return self.shell(command, is_background=True)

    def create(self, path, line):
        written = {"file_path": str(self.project / path), "content": f"{line}\n"}
        return {"name": "write_file", "input": written}

    def read(self, path):
        return {"name": "read_file", "input": {"file_path": str(self.project / path)}}

    def mcp(self, tool, **arguments):
        return [{"name": f"mcp_provalume_{tool}", "input": arguments}]


class Copilot(Client):
    name, program = "copilot", ".bin/copilot"

    def configure(self):
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
            "COPILOT_MODEL": "mock",
            # It stands in for the folder-trust dialog too.
            "COPILOT_ALLOW_ALL": "true",
        }

    def arguments(self, options):
        return ["-p", self.prompt, "--allow-all-tools", *options]

    def shell(self, command, **more):
        return {"name": "bash", "input": {"command": command, "description": "Run it", **more}}

    def background(self, command):
        return self.shell(command, mode="async")

    def create(self, path, line):
        written = {"path": str(self.project / path), "file_text": f"{line}\n"}
        return {"name": "create", "input": written}

    def read(self, path):
        return {"name": "view", "input": {"path": str(self.project / path)}}

    def mcp(self, tool, **arguments):
        return [{"name": f"provalume-{tool}", "input": arguments}]


class OpenCode(Client):
    name = "opencode"

    def configure(self):
        # Its install script, which is not run, would only link to this.
        build = "opencode-linux-arm64" if platform.machine() == "aarch64" else "opencode-linux-x64"
        self.start = [str(INSTALLED / "node_modules" / build / "bin" / "opencode")]
        mock = {"npm": "@ai-sdk/openai-compatible", "models": {"mock": {}}}
        mock["options"] = {"baseURL": f"{URL}/v1", "apiKey": "dummy"}
        settings = {"provider": {"mock": mock}, "model": "mock/mock", "autoupdate": False}
        return {
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            # It tries to fetch its plug-in package before it loads any plug-in.
            "npm_config_offline": "true",
        }

    def arguments(self, options):
        return ["run", *options, self.prompt]

    def shell(self, command, **more):
        return {"name": "bash", "input": {"command": command, "description": "Run it", **more}}

    def background(self, command):
        return self.shell(command, timeout=250)

    def create(self, path, line):
        written = {"filePath": str(self.project / path), "content": f"{line}\n"}
        return {"name": "write", "input": written}

    def read(self, path):
        return {"name": "read", "input": {"filePath": str(self.project / path)}}

    def mcp(self, tool, **arguments):
        return [{"name": f"provalume_{tool}", "input": arguments}]


# Each pair of these is driven. The other two have a few long conversations of their own.
CLIENTS = {client.name: client for client in (ClaudeCode, Codex, GeminiCli)}
