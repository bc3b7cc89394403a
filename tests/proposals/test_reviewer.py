"""The model reviewer, against an endpoint on this machine that also misbehaves."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from provalume import ValidationError
from provalume._project import locate
from provalume.audit.doctor import diagnose
from provalume.config import user_config
from provalume.proposals.model_review.reviewer import configured_reviewer
from tests.support import ORDER, receive, records, scratch, trust

KEY = "quietly-kept-value"


def chat(content):
    return json.dumps({"choices": [{"message": {"content": content}}]})


APPROVE = chat('{"verdict": "approve", "reasoning": "It is specific."}')


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        mock = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        mock.asked.append((self.path, self.headers["Authorization"], json.loads(body or "{}")))
        if mock.status is None:
            return
        self.send_response(mock.first.pop(0) if mock.first else mock.status)
        if mock.retry_after:
            self.send_header("Retry-After", mock.retry_after)
        self.send_header("Location", f"{mock.url}/elsewhere")
        self.end_headers()
        while mock.drips and not mock.over.wait(0.02):
            self.wfile.write(b" ")
        self.wfile.write(mock.reply.encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


def configure(**settings):
    lines = [
        f"{name} = {value if name == 'rubrics' else json.dumps(value)}"
        for name, value in settings.items()
    ]
    user_config.path().parent.mkdir(parents=True, exist_ok=True)
    user_config.path().write_text("\n".join(["[reviewer]", 'model = "judge"', *lines]))


@pytest.fixture
def endpoint(isolated):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.asked, mock.status, mock.reply, mock.drips = [], 200, APPROVE, False
        mock.url, mock.over = f"http://127.0.0.1:{mock.server_port}/v1", threading.Event()
        mock.first, mock.retry_after = [], ""
        mock.handle_error = lambda *_: None
        threading.Thread(target=mock.serve_forever, args=(0.005,)).start()
        configure(url=mock.url)
        yield mock
        mock.over.set()
        mock.shutdown()


def submitted(pv, text="Coupons never stack.", **more):
    return pv.submit(pv.propose(text=text, agent="builder", **more).event_id)


def report():
    return {it.check: it for it in diagnose(locate()) if "reviewer" in it.check}


def test_an_approval_is_advisory_stops_at_observed_and_is_asked_for_once(pv, endpoint):
    draft = submitted(pv, task_id="t")
    pv.record_integration(commit_sha="5" * 40, task_id="t")
    pv.submit(draft.memory_id), pv.rebuild()

    (found,) = pv.recall("coupons")
    assert (found.trust_label, found.presentable_as_current_truth) == ("observed, advisory", False)
    assert len(endpoint.asked) == 1 and len(pv.drafts()) == 1 and pv.audit().ok
    (advice,) = pv.events(event_types=["advice.approved"])
    assert (advice.payload["endpoint"], advice.payload["loopback"]) == (endpoint.url, True)
    assert "| It is specific." in pv.explain(draft.memory_id).describe()


def test_only_the_listed_fields_and_the_nearest_rubric_are_sent(pv, endpoint):
    rubrics = '{acme = "Wide.", "acme/shop" = "Near.", "acme/shop/web" = "Aside."}'
    configure(url=endpoint.url, rubrics=rubrics)
    pv.propose(text="Unsubmitted hush.", agent="builder")

    submitted(pv, scope="acme/shop/api", extra={"a": "hush"}, check="echo hush", run_id="hush")

    ((_, authorization, body),) = endpoint.asked
    system, user = (it["content"] for it in body["messages"])
    assert "Near." in system and "Wide." not in system and authorization is None
    assert "hush" not in str(body) and "builder" not in str(body)
    assert report()["reviewer is sent"].detail.endswith(", ".join(json.loads(user)))


def test_a_models_rejection_is_advice_that_the_operator_can_overrule(pv, endpoint):
    endpoint.reply = chat('<think>Hm.</think>\n```json\n{"verdict": "Reject"}\n```')

    draft = submitted(pv)
    endpoint.reply = APPROVE

    assert pv.submit(draft.memory_id).trust_state == "quarantined"
    assert draft.advice["verdict"] == "rejected" and "reason" not in draft.advice
    pv.record_review(reviewer="operator", approved=True, source="human", memory_id=draft.memory_id)
    assert pv.explain(draft.memory_id).trust_state == "reviewed"


def test_advice_neither_replaces_nor_casts_doubt_on_what_is_proved(pv, endpoint):
    decision = pv.record_decision(selected="cents", question="money")

    submitted(pv, "Floats.", replaces=decision.event_id)
    submitted(pv, "Strings.", memory_type="decision", content={"subject": "money"})

    assert pv.recall("cents")[0].presentable_as_current_truth
    assert pv.recall("strings")[0].trust_label == "observed, advisory, contradicted"


def test_advice_cannot_be_reported_by_a_caller_or_an_untrusted_writer(pv, endpoint):
    draft = submitted(pv)

    with pytest.raises(ValidationError):
        pv.record_event("advice.approved", payload={"memory_id": draft.memory_id})
    with scratch() as teammate:
        receive(teammate, records(pv), "unsigned")
        assert teammate.explain(draft.memory_id).trust_state == "quarantined"


@pytest.mark.parametrize(
    ("odds", "state"), [(0.7, "observed"), (0.69, "quarantined"), (1, "observed")]
)
def test_a_probability_is_held_against_the_threshold_with_no_reason(pv, endpoint, odds, state):
    configure(url=endpoint.url, kind="decisions", threshold=0.7, rubric="Be exact.")
    endpoint.reply = json.dumps({"answers": {"trust": {"type": "noul", "noul": odds}}})

    draft = submitted(pv)

    question = endpoint.asked[0][2]["questions"]["trust"]
    assert question["type"] == "noul" and "Be exact." in question["instructions"]
    assert (draft.trust_state, draft.advice["probability"]) == (state, odds)
    assert "reason" not in draft.advice


@pytest.mark.parametrize(
    ("kind", "fault", "said"),
    [
        ("chat", {"status": 429}, "limiting requests"),
        ("chat", {"status": 500}, "HTTP 500"),
        *(("chat", {"status": it}, "never followed") for it in (302, 307)),
        ("chat", {"status": None}, "exchange failed"),
        ("chat", {"drips": True}, "within 0.2 seconds"),
        ("chat", {"reply": " " * 2**20 + APPROVE}, "over 1 MiB"),
        *(
            ("chat", {"reply": it}, "no verdict")
            for it in ("<html>", '{"choices": []}', "[" * 9_999, chat(None), chat("approve"))
        ),
        ("chat", {"reply": chat('{"verdict": "maybe"}')}, "no verdict"),
        ("chat", {"status": 402}, "out of credit"),
        ("chat", {"status": 404, "reply": '{"error": "model \'a\' not found"}'}, "pull it"),
        ("chat", {"status": 429, "retry_after": "3600"}, "a wait of 3,600 seconds"),
        ("decisions", {"reply": '{"error": {"code": 402}}'}, "out of credit"),
        *(
            ("decisions", {"reply": f'{{"answers": {{"trust": {{"noul": {it}}}}}}}'}, "no verdict")
            for it in ("1.5", "NaN", "true", '"0.9"')
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_recorded_approves_nothing_and_can_be_retried(pv, endpoint, kind, fault, said):
    configure(url=endpoint.url, kind=kind, timeout=0.2 if "drips" in fault else 60)
    vars(endpoint).update(fault)

    draft = submitted(pv)

    assert (draft.trust_state, draft.advice["verdict"]) == ("quarantined", "failed")
    assert said in draft.advice["reason"]
    assert {path for path, _, _ in endpoint.asked} <= {"/v1"}
    configure(url=endpoint.url)
    vars(endpoint).update(status=200, reply=APPROVE, drips=False)
    assert pv.submit(draft.memory_id).trust_state == "observed"


def test_a_temperature_is_sent_only_if_the_user_sets_one(pv, endpoint):
    submitted(pv)
    with user_config.path().open("a") as file:
        file.write("\nextra_body.temperature = 0")
    submitted(pv, "Prices are in cents.")

    assert [body.get("temperature") for _, _, body in endpoint.asked] == [None, 0]


@pytest.mark.parametrize(
    ("retry_after", "refusals", "requests", "verdict"),
    [
        ("0.05", [429], 2, "approved"),
        ("Wed, 21 Oct 2015 07:28:00 GMT", [503], 2, "approved"),
        ("0", [429, 429], 2, "failed"),
        ("0", [307], 1, "failed"),
        *((it, [429], 1, "failed") for it in ("", "31", "-1", "soon", "1 Jan 99999 00:00 GMT")),
    ],
)
def test_retry_after_is_honoured_once_and_within_the_time_out(
    pv, endpoint, retry_after, refusals, requests, verdict
):
    endpoint.first, endpoint.retry_after = refusals, retry_after

    assert (submitted(pv).advice["verdict"], len(endpoint.asked)) == (verdict, requests)


def test_a_variable_that_a_client_did_not_expand_is_not_sent_as_the_key(pv, endpoint, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", "${JUDGE_KEY}")
    configure(url=endpoint.url, key_env="JUDGE_KEY")

    assert "JUDGE_KEY is not set" in submitted(pv).advice["reason"] and not endpoint.asked


def test_the_key_goes_to_the_endpoint_and_nowhere_else(pv, endpoint, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", KEY)
    monkeypatch.setenv("http_proxy", endpoint.url)
    monkeypatch.setenv("no_proxy", "")
    configure(url=f"{endpoint.url}?k={KEY}", key_env="JUDGE_KEY")
    endpoint.reply = chat(json.dumps({"verdict": "approve", "reasoning": f"{KEY}\n{ORDER}"}))

    submitted(pv)
    endpoint.status, endpoint.reply = 400, f"Bad header: {KEY}"
    submitted(pv, "Prices are in cents.")

    # A request through a proxy would have the whole address as its path.
    assert endpoint.asked[0][:2] == (f"/v1?k={KEY}", f"Bearer {KEY}")
    assert KEY not in f"{records(pv)} {report()}" and ORDER not in str(records(pv))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no mode bits")
def test_a_key_file_must_be_regular_and_its_owners_alone(pv, endpoint):
    configure(url=endpoint.url, key_file="key")
    file = user_config.path().with_name("key")
    os.mkfifo(file, 0o600)
    assert "not a regular file" in submitted(pv).advice["reason"]
    file.unlink(), file.write_text(f"{KEY}\n"), file.chmod(0o640)

    draft = submitted(pv)

    assert "chmod 600" in draft.advice["reason"] and not endpoint.asked
    assert not report()["reviewer"].ok
    file.chmod(0o600)
    assert pv.submit(draft.memory_id).trust_state == "observed"


@pytest.mark.parametrize(
    "settings",
    [
        {"url": "file:///reviewer"},
        {"url": f"https://a:{KEY}@reviewer.invalid/"},
        {"url": "http://reviewer.invalid/", "key_env": "JUDGE_KEY"},
        {"url": "https://reviewer.invalid/", "key_env": KEY},
        {"url": "https://reviewer.invalid/", "key": KEY},
        {"url": "https://reviewer.invalid/", "threshold": 0},
        {},
    ],
)
def test_unsafe_settings_are_refused_without_repeating_them(settings):
    configure(**settings)

    with pytest.raises(ValidationError, match=r"config\.toml") as refusal:
        configured_reviewer()

    assert KEY not in str(refusal.value)


def test_doctor_says_where_text_would_go_and_sends_none(endpoint):
    assert report()["reviewer"].detail.endswith(f"{endpoint.url}: loopback")
    configure(url="https://reviewer.invalid/v1")
    assert "NOT loopback" in report()["reviewer"].detail and not endpoint.asked


def test_a_repository_cannot_turn_the_reviewer_on(repo, endpoint, monkeypatch):
    settings = user_config.path().read_text()
    user_config.path().unlink()
    repo.write({"provalume.toml": settings, "here/provalume/config.toml": settings})
    monkeypatch.setenv("XDG_CONFIG_HOME", "here")

    with repo.open() as pv:
        event = pv.propose(text="Coupons never stack.", agent="builder")
        assert pv.submit(event.event_id).advice == {} and trust(pv, event) == "quarantined"
    assert not endpoint.asked and report()["reviewer"].detail.startswith("off")


def test_no_network_module_is_loaded_while_the_reviewer_is_off(tracked):
    draft = tracked.propose(text="T.")
    # SQLAlchemy brings `socket` and `ssl` with it, so it is loaded before the count starts.
    code = (
        "import sys, sqlalchemy, provalume; before = {*sys.modules};"
        "provalume.Provalume.open().submit(sys.argv[1]); print(*sys.modules.keys() - before)"
    )

    loaded = subprocess.check_output([sys.executable, "-c", code, draft.event_id], text=True)

    assert "provalume.proposals.model_review.advice" in loaded.split()
    assert not {"urllib.request", "http.client", "provalume.proposals.model_review.endpoint"} & {
        *loaded.split()
    }
