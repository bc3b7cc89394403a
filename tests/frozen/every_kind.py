"""A history in which a release writes each kind of event that it can, by its real routes."""

import json
import os
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from provalume import TrustError
from provalume._project import locate
from provalume.agents.mcp.service import ServerOptions, Service
from tests.agents.hooks import Agent
from tests.support import YAML, fail

BUILDER = {"agent_profile": "builder", "run_id": "run-3", "task_id": "tax", "attempt_id": "tax-1"}


def host_reports(pv):
    for kind, payload in (
        ("run.started", {}),
        ("task.started", {"task_category": "feature"}),
        ("attempt.started", {}),
        ("command.failed", {"command": "make tax", "excerpt": "tax.c:3: error: no rate"}),
        ("command.succeeded", {"command": "make tax"}),
        ("commit.recorded", {"subject": "Add the tax"}),
        ("review.finding", {"reviewer": "checker", "finding": "Rounds too early"}),
        ("attempt.completed", {"outcome": "success", "task_category": "feature"}),
        ("run.completed", {"outcome": "success"}),
        ("mcp.call", {"tool": "recall"}),
        ("import.applied", {"records": 3}),
        ("import.rejected", {"reason": "unsigned"}),
    ):
        pv.record_event(kind, payload=payload, **BUILDER)
    for kind, payload in (
        ("agent.observation", {"text": "The tax table is sorted"}),
        ("agent.failure_report", {"command": "make rates", "excerpt": "error: no rates"}),
        ("agent.outcome_report", {"outcome": "success"}),
    ):
        pv.record_event(kind, payload=payload, source="agent", agent_profile="builder")


def verdicts(clone):
    pv = clone.pv
    for task, asked in (("labels", False), ("refunds", True)):
        pv.record_fact(statement=f"The {task} are done", agent_profile="builder", task_id=task)
        said = {"finding": f"The {task} lack a test", "changes_requested": asked}
        pv.record_review(reviewer="checker", approved=False, task_id=task, **said)
    first = pv.propose(text="Rates are yearly", agent="builder").event_id
    second = pv.propose(text="Rates are quarterly", agent="builder", revises=first).event_id
    with suppress(TrustError):
        pv.promote(second, "integrated", actor="lead")
    pv.promote(second, "observed", actor="lead")
    copies = [clone.fact("Prices include tax").event_id for _ in range(2)]
    pv.record_feedback(copies[0], helpful=True)
    pv.record_feedback(copies[1], helpful=False, agent="builder")
    pv.merge_duplicates(pv.duplicates(), actor="lead")


def warnings(clone):
    pv = clone.pv
    failure = fail(pv, "make labels", "error: the printer's font is missing")
    for heeded, wrong in ((True, False), (False, False), (False, True)):
        shown = pv.preflight(command="make labels", run_id=f"{heeded}-{wrong}").warning_event_id
        pv.record_warning_outcome(warning_event_id=shown, heeded=heeded, false_positive=wrong)
    signature = pv.memories.get(failure.event_id).content["failure_signature"]
    pv.record_integration(commit_sha=clone.head, resolves_signature=signature, task_id="font")


class _Reviewer(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        said = json.dumps({"verdict": self.server.verdict, "reasoning": "It is specific."})
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": said}}]}).encode())

    def log_message(self, *_):
        pass


def model_advice(pv):
    config = Path(os.environ["HOME"], ".config", "provalume", "config.toml")
    config.parent.mkdir(parents=True)
    with HTTPServer(("127.0.0.1", 0), _Reviewer) as server:
        url = f"http://127.0.0.1:{server.server_port}/v1"
        config.write_text(f'[reviewer]\nmodel = "judge"\nurl = "{url}"\n')
        for server.verdict, thing in (("approve", "Gifts"), ("reject", "Books"), ("", "Maps")):
            threading.Thread(target=server.handle_request, daemon=True).start()
            pv.submit(pv.propose(text=f"{thing} ship free", agent="builder").event_id)
    config.unlink()


def fact_checks(clone):
    pv = clone.pv
    for check, seconds in (("true", 60), ("no-such-program", 60), ("sleep 9", 0.1)):
        pv.verify([clone.fact(f"Shown by {check}", check=check).event_id], timeout=seconds)
    once = clone.fact("Shown only once", check="test ! -e .git/seen && touch .git/seen")
    pv.verify([once.event_id]), pv.verify([once.event_id])


def _work_on(clone, branch, files):
    clone.switch(branch, create=True)
    clone.commit(files)
    clone.fact(f"The branch {branch} works")
    clone.switch("main")
    clone.pv.scan()


def branches(clone):
    for branch, later in (("undone", {"undone.py": None}), ("halved", {"halved.txt": None})):
        files = {f"{branch}.py": f"{branch} = 1\n"} | dict.fromkeys(later, f"{branch} = 2\n")
        _work_on(clone, branch, files)
        clone.git("merge", "--quiet", "--squash", branch)
        clone.land(), clone.pv.scan()
        clone.land(later), clone.pv.scan()
    _work_on(clone, "dropped", {"dropped.py": "dropped = 1\n"})
    clone.git("branch", "-D", "dropped")
    _work_on(clone, "refused", {"refused.py": "refused = 1\n"})
    clone.pv.record_event("branch.rejected", payload={"branch": "refused"}, source="human")


def hooked_agents(clone):
    clone.fact("Totals round half up", cite=["cart.py:1"])
    first, second = Agent(clone, "one"), Agent(clone, "two")
    second.start()
    first.run("python -m unittest", 1, YAML)
    first.run("pip install pyyaml", 0, "Successfully installed pyyaml-6.0")
    first.run("python -m unittest", 0, "Ran 3 tests in 0.1s\n\nOK")
    first.run("pytest 2>&1 | tail", 0, "...\n===== 3 passed in 0.10s =====")
    second.after("python -m unittest", 1, YAML)
    clone.fact("The guide is written by hand", cite=["guide.md"])
    second.edit("guide.md")
    clone.git("checkout", "--", "guide.md")
    Service(ServerOptions(locate(root=str(clone.path)))).call("no-such-tool", {})


def play(clone):
    clone.land({"guide.md": "Guide\n"})
    host_reports(clone.pv), verdicts(clone), warnings(clone), model_advice(clone.pv)
    fact_checks(clone), branches(clone), hooked_agents(clone)
