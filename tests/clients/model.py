"""A scripted model on loopback that speaks the Anthropic, OpenAI and Gemini wire formats.

`python model.py JOB.json` is what runs inside the network namespace: it serves the job's script,
runs the job's client against it, and leaves the requests that it received in the job's `log`.

A step of a script is a tool call, `{"name": ..., "input": ...}`, or `{}` to end a turn. One
with `"until": TEXT` is repeated until a request holds that text.
"""

import json
import socket
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# Each conversation has a network of its own, so the port is always free.
PORT = 8471
PROSE = "That is all from the scripted model."


def fresh(prefix):
    """Real ids never repeat between conversations, and what is captured depends on that."""
    return f"{prefix}_{uuid.uuid4().hex[:20]}"


def anthropic(step, request):
    if step:
        block = {"type": "tool_use", "id": fresh("toolu"), "name": step["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": PROSE}
    usage = {"input_tokens": 10, "output_tokens": 1}
    message = {"id": fresh("msg"), "type": "message", "role": "assistant", "content": []}
    stop = {"stop_reason": "tool_use" if step else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"model": request["model"], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 1}},
        {"type": "message_stop"},
    ]


def openai(step, _request):
    if not step:
        said = [{"type": "output_text", "text": PROSE}]
        item = {"type": "message", "role": "assistant", "content": said}
    elif isinstance(step["input"], str):
        item = {"type": "custom_tool_call", "call_id": fresh("call"), **step}
    else:
        named = {name: value for name, value in step.items() if name != "input"}
        arguments = json.dumps(step["input"])
        item = {"type": "function_call", "call_id": fresh("call"), "arguments": arguments, **named}
    response = {"id": fresh("resp")}
    usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]


def gemini(step, _request):
    call = step and {"functionCall": {"name": step["name"], "args": step["input"]}}
    content = {"role": "model", "parts": [call or {"text": PROSE}]}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 1, "totalTokenCount": 11}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}]


def chat_completions(step, request):
    delta = {"role": "assistant", "content": PROSE}
    if step:
        function = {"name": step["name"], "arguments": json.dumps(step["input"])}
        call = {"index": 0, "id": fresh("call"), "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [call]}
    chunk = {"id": fresh("chat"), "object": "chat.completion.chunk", "model": request["model"]}
    last = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if step else "stop"}
    usage = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11}
    return [
        chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        chunk | {"choices": [last], "usage": usage},
    ]


FORMATS = {
    "/v1/messages": anthropic,
    "/v1/responses": openai,
    "/v1/chat/completions": chat_completions,
    ":streamGenerateContent": gemini,
}


class Model(ThreadingHTTPServer):
    def __init__(self, script):
        super().__init__(("127.0.0.1", PORT), Exchange)
        self.script = iter(script)
        self.step = {}
        self.requests = []
        self.turn = threading.Lock()

    def next_step(self, request):
        # Clients also ask for titles and the like. Those requests offer no tools.
        if not request.get("tools"):
            return {}
        with self.turn:
            self.requests.append(request)
            if self.step.get("until", "") in json.dumps(request):
                self.step = next(self.script, {})
            return {name: it for name, it in self.step.items() if name != "until"}


class Exchange(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        path = self.path.partition("?")[0]
        speak = next((it for ending, it in FORMATS.items() if path.endswith(ending)), None)
        if speak is None:
            self.send_error(404)
            return
        request = json.loads(body)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in speak(self.server.next_step(request), request):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def main(job):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    if [name for _, name in socket.if_nameindex() if name != "lo"]:
        sys.exit("This network has more than loopback: run it under `unshare --net`.")
    with Model(job["script"]) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        done = subprocess.run(job["command"], env=job["environment"], stdin=subprocess.DEVNULL)
        Path(job["log"]).write_text(json.dumps(model.requests))
    return done.returncode


if __name__ == "__main__":
    sys.exit(main(json.loads(Path(sys.argv[1]).read_text())))
