import http.client
import json
import os
import socket
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlsplit

import anyio
import pytest
from mcp import Client, StdioServerParameters, stdio_client

from provalume import DIGEST_BANNER
from provalume._project import locate
from provalume.agents.mcp import sdk, tokens
from provalume.agents.mcp.http import listen
from provalume.agents.mcp.server import build
from provalume.agents.mcp.service import ServerOptions, Service
from provalume.cli.ask import serve_mcp
from provalume.errors import ValidationError
from tests.support import PROGRAM, REDIS, fail, tamper

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "operator", "version": "1"},
}


def request(number, method, params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def calling(tool, **arguments):
    return "tools/call", {"name": tool, "arguments": arguments}


class Server:
    """A real server process, spoken to a line at a time."""

    def __init__(self, process):
        self.process = process

    def send(self, message):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method, params):
        self.send(request(1, method, params))
        return json.loads(self.process.stdout.readline())["result"]

    def greet(self):
        self.ask("initialize", HELLO)
        self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:

        def started(*options, env=None, cwd=None):
            process = subprocess.Popen(
                [*PROGRAM, "serve-mcp", *map(str, options)],
                cwd=cwd,
                env=os.environ | (env or {}),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stack.enter_context((tmp_path / "stderr").open("ab")),
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return Server(process)

        yield started


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_sdks_client_gets_small_annotated_tools_and_both_forms(tracked, mode):
    fail(tracked, excerpt=REDIS)

    async def converse():
        async with Client(build(Service(ServerOptions(locate()))), mode=mode) as client:
            results = [await client.call_tool(it, {"query": "redis"}) for it in ("recall", "erase")]
            return (await client.list_tools()).tools, client.instructions, *results

    tools, instructions, found, refused = anyio.run(converse)

    spelt = json.dumps([it.model_dump(by_alias=True, exclude_none=True) for it in tools])
    assert len(spelt) + len(instructions) < 5_000 and "$ref" not in spelt
    hints = {it.name: it.annotations for it in tools}
    assert {name: it.read_only_hint for name, it in hints.items()} == {
        "brief": True,
        "recall": True,
        "preflight": True,
        "explain": True,
        "propose": False,
        "submit": False,
        "drafts": True,
    }
    assert {it.destructive_hint for it in hints.values()} == {False}
    assert [name for name, it in hints.items() if it.open_world_hint] == ["submit"]
    assert found.content[0].text.startswith(DIGEST_BANNER) and not found.is_error
    assert found.structured_content["results"][0]["label"] == "verified"
    assert refused.is_error


def test_stdout_holds_only_json_rpc_and_the_server_ends_with_its_input(repo, start, tmp_path):
    with repo.open() as pv:
        fail(pv, excerpt=REDIS)
    # As an older release would have left it, so that opening it folds the journal again.
    assert tamper(locate().database, "UPDATE meta SET value = '0' WHERE name = 'fold'")
    server = start("--root", repo.path, env={"PROVALUME_DEBUG": "1"}, cwd=tmp_path)
    server.greet()

    found = server.ask(*calling("recall", query="redis"))
    draft = server.ask(*calling("propose", text="Coupons cannot be stacked."))
    rest, _ = server.process.communicate(b"not JSON\n\xff\n", timeout=60)

    assert found["structuredContent"]["count"] == 1
    assert draft["structuredContent"]["author"] == "mcp-agent"
    assert all(json.loads(line)["jsonrpc"] == "2.0" for line in rest.splitlines())
    assert server.process.returncode == 0
    assert (tmp_path / "stderr").read_text()


def test_a_line_that_is_not_json_gets_one_parse_error_and_the_server_carries_on(repo, start):
    server = start()
    server.greet()

    for line in (b'{"id": 1, "method": "ping"', b"\n\xff", b"[" * 100_000):
        server.process.stdin.write(line + b"\n")
        server.process.stdin.flush()
        reply = json.loads(server.process.stdout.readline())
        assert (reply["id"], reply["error"]["code"]) == (None, -32700)
    assert server.ask("ping", {}) == {}


def test_other_programs_tools_are_served_on_stdio_and_at_a_url(repo, start):
    words = [*map(str, PROGRAM), "serve-mcp", "--tools", "0.1"]
    launch = StdioServerParameters(command=words[0], args=words[1:], env=dict(os.environ))
    at_url = start("--tools", "fava", "--http", "--port", 0)

    async def record():
        with Path(os.devnull).open("w") as errors:
            async with Client(stdio_client(launch, errors)) as client:
                return await client.call_tool("record_observation", {"text": "Carts expire."})

    held = anyio.run(record).structured_content["event_id"]
    url, _, token = (at_url.process.stdout.readline().split()[1].decode() for _ in range(3))
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    body = json.dumps(request(1, *calling("get_thought", thought_id=held)))
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
        connection.request("POST", "/mcp", body, headers | {"Accept": "application/json"})
        found = json.load(connection.getresponse())["result"]["structuredContent"]

    assert found["thought"]["content"] == "Carts expire."


def test_two_servers_lose_no_acknowledged_record_when_one_is_killed(repo, start):
    servers = [start("--agent", name) for name in ("first", "second")]
    for server in servers:
        server.greet()
    acknowledged = set()
    for number in range(20):
        for server in servers:
            server.send(request(number, *calling("propose", text=f"Claim {number}.")))
        for server in servers:
            reply = json.loads(server.process.stdout.readline())
            acknowledged.add(reply["result"]["structuredContent"]["event_id"])

    for number in range(20, 40):
        servers[0].send(request(number, *calling("propose", text=f"Claim {number}.")))
    servers[0].process.stdout.readline()
    servers[0].process.kill()

    assert not servers[1].ask(*calling("propose", text="Still here.")).get("isError")
    with repo.open() as pv:
        assert len(acknowledged) == 40 and acknowledged <= {it.event_id for it in pv.events()}
        assert pv.audit().ok


@pytest.mark.skipif(not Path("/proc/self/wchan").exists(), reason="reads Linux's process table")
def test_an_idle_server_waits_with_no_timer_and_no_child(tracked, start):
    server = start()
    server.greet()
    server.ask(*calling("recall"))
    tasks = Path(f"/proc/{server.process.pid}/task")

    def wakings():
        status = (tasks / str(server.process.pid) / "status").read_text()
        return int(status.partition("\nvoluntary_ctxt_switches:")[2].split()[0])

    before = wakings()
    with pytest.raises(subprocess.TimeoutExpired):
        server.process.wait(1.5)

    # Finishing the last reply accounts for a few. Polling would account for many.
    assert wakings() - before < 10
    assert not any(it.read_text() for it in tasks.glob("*/children"))


def test_http_serves_the_same_tools_only_to_the_tokens_bearer(tracked, start):
    fail(tracked, excerpt=REDIS)
    server = start("--http", "--port", 0, "--allow-host", "tunnel.test")
    url, ready, token = (server.process.stdout.readline().split()[1].decode() for _ in range(3))
    address = urlsplit(url)
    bearer = {"Authorization": f"Bearer {token}"}

    def fetch(path, headers, body=None):
        usual = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        with closing(http.client.HTTPConnection(address.netloc, timeout=60)) as connection:
            connection.request("POST" if body else "GET", path, body, usual | headers)
            response = connection.getresponse()
            return response.status, response.read()

    def post(headers, query="redis"):
        return fetch(address.path, headers, json.dumps(request(1, *calling("recall", query=query))))

    assert address.hostname == "127.0.0.1"
    assert fetch(urlsplit(ready).path, {}) == (200, b'{"ready":true}')
    for wrong in ("", "Bearer", f"Bearer {token}x", f"Basic {token}", "Bearer é"):
        assert post({"Authorization": wrong})[0] == 401
    assert json.loads(post(bearer)[1])["result"]["structuredContent"]["count"] == 1
    assert post(bearer | {"Host": "tunnel.test"})[0] == 200
    assert post(bearer | {"Host": "other.test"})[0] == 421
    assert post(bearer | {"Origin": "http://other.test"})[0] == 403
    assert post(bearer, query="x" * 270_000)[0] == 413

    tracked.close()
    locate().database.write_text("not a database " * 100)
    assert fetch(urlsplit(ready).path, {}) == (503, b'{"ready":false}')


def test_a_token_comes_from_a_file_then_the_environment_then_chance(tmp_path, monkeypatch):
    first, second = tokens.find_token(None), tokens.find_token(None)
    assert first.generated and first != second

    monkeypatch.setenv(tokens.VARIABLE, "e" * 20)
    assert tokens.find_token(None) == ("e" * 20, False)

    file = tmp_path / "token"
    file.write_text("f" * 20 + "\n")
    file.chmod(0o600)
    assert tokens.find_token(file) == ("f" * 20, False)


@pytest.mark.parametrize("value", ["", "short", "has a space in the middle"])
def test_a_weak_token_is_refused_and_not_replaced(monkeypatch, value):
    monkeypatch.setenv(tokens.VARIABLE, value)

    with pytest.raises(ValidationError, match="no usable token"):
        tokens.find_token(None)


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_a_token_file_that_others_can_read_is_refused(tmp_path):
    file = tmp_path / "token"
    file.write_text("f" * 20)
    file.chmod(0o640)

    with pytest.raises(ValidationError, match="chmod 600"):
        tokens.find_token(file)


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as ours:
        port = ours.getsockname()[1]
        with pytest.raises(ValidationError, match=f"port {port} .*--port"):
            listen(port)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"root": Path("nowhere")}, "no folder nowhere"),
        ({"port": 9}, "add --http"),
        ({"agent": " "}, "no usable name"),
        ({"agent": "a\n[integrated]"}, "no usable name"),
    ],
)
def test_a_wrong_launch_is_refused_before_serving(options, said):
    with pytest.raises(ValidationError, match=said):
        serve_mcp.serve_mcp(**options)


def test_an_older_sdk_is_named_with_the_way_to_the_right_one(monkeypatch):
    monkeypatch.setattr(sdk.metadata, "version", lambda _: "1.9.0")

    with pytest.raises(ValidationError, match=r'1\.9\.0.* -m pip install "mcp>=2,<3"'):
        serve_mcp.serve_mcp()
