"""`audit --claims`: what a branch puts in doubt."""

import json
import sys

import pytest

from provalume.errors import ValidationError
from tests.audit.shop import CHECK, FACT, FALSIFIED, SETTINGS, found, push_branch
from tests.support import records

CITED = {"cite": ["settings.py:3"]}


@pytest.fixture
def state(repo, tracked):
    """States a fact on main, with its check listed there, and starts a branch."""

    def stated(files=None, statement=FACT, **support):
        listing = {"provalume.checks": support.get("check", "")}
        repo.commit({"settings.py": SETTINGS} | listing | (files or {}))
        fact = tracked.record_fact(statement=statement, source="human", **support)
        repo.switch("topic", create=True)
        return fact

    return stated


@pytest.mark.parametrize(
    ("files", "spots"),
    [
        ({"settings.py": FALSIFIED}, [("settings.py", 3)]),
        ({"settings.py": "# a\n# b\n" + FALSIFIED}, [("settings.py", 5)]),
        ({"settings.py": "import os\nPORT = 1\n# Shorter\nTTL = 60\n"}, [("settings.py", 4)]),
        ({"settings.py": SETTINGS.replace("TTL = 3600\n", "")}, [("settings.py", 3)]),
        ({"settings.py": None}, [("settings.py", None)]),
        ({"settings.py": None, "conf.py": FALSIFIED}, [("conf.py", 3)]),
        ({"settings.py": None, "conf.py": SETTINGS}, []),
        ({"settings.py": "# a\n" + SETTINGS.replace("8080", "1").replace("\n", "\r\n")}, []),
    ],
)
def test_changed_cited_lines_are_a_warning_where_they_now_are(repo, tracked, state, files, spots):
    state(**CITED)
    repo.commit(files)

    report = tracked.audit(claims=True)

    assert found(report) == [("warning", *it) for it in spots]
    assert report.ok
    assert len(report.warnings) == len(spots)


def test_uncommitted_edits_count_and_a_rename_on_the_base_is_followed(repo, tracked, state):
    state(**CITED)
    repo.switch("main")
    repo.commit({"settings.py": None, "conf.py": SETTINGS})
    repo.write({"conf.py": FALSIFIED})

    assert found(tracked.audit(claims=True)) == [("warning", "conf.py", 3)]


def test_what_the_base_changed_is_not_the_branchs_doing(repo, tracked, state):
    state(**CITED, check=CHECK)
    repo.commit({"cart.py": "total = 2\n"})
    repo.switch("main")
    repo.commit({"settings.py": FALSIFIED})
    repo.switch("topic")
    assert found(tracked.audit(run_checks=True)) == []

    repo.git("merge", "main")
    repo.commit({"settings.py": FALSIFIED + "MORE = 1\n"})
    report = tracked.audit(run_checks=True)

    assert report.ok
    assert found(report) == [("warning", "provalume.checks", 1)]
    assert "already fails on main" in report.claims.doubts[0].reason


@pytest.mark.parametrize("support", [CITED, {}])
def test_a_failed_check_is_an_error_and_changes_nothing(repo, tracked, state, support):
    state(**support, check=CHECK)
    repo.commit({"settings.py": "# Settings\n" + FALSIFIED})
    before = records(tracked), repo.git("status", "--porcelain", "--branch"), repo.git("reflog")

    report = tracked.audit(run_checks=True)

    assert found(report) == [("error", "settings.py", 4)]
    assert not report.ok
    assert tracked.audit(claims=True).claims.notes == ("1 check not run: add --run-checks.",)
    after = records(tracked), repo.git("status", "--porcelain", "--branch"), repo.git("reflog")
    assert after == before


@pytest.mark.parametrize(("folder", "said"), [(".venv", "passes on"), ("out", "could not be run")])
def test_a_base_that_lacks_untracked_tools_excuses_nothing(repo, tracked, state, folder, said):
    state({".gitignore": f"{folder}/\n"}, check=f"bash {folder}/check")
    repo.commit({"settings.py": FALSIFIED, f"{folder}/check": CHECK})

    (doubt,) = tracked.audit(run_checks=True).claims.doubts

    assert doubt.severity == "error"
    assert said in doubt.reason


def test_an_editable_install_does_not_put_the_blame_on_the_base(repo, tracked, state, monkeypatch):
    files = {"pyproject.toml": "", "src/shop.py": SETTINGS}
    state(files, check="\"$PYTHON\" -B -c 'import shop; assert shop.TTL == 3600'")
    repo.commit({"src/shop.py": FALSIFIED})
    monkeypatch.setenv("PYTHON", sys.executable)
    monkeypatch.setenv("PYTHONPATH", str(repo.path / "src"))

    assert found(tracked.audit(run_checks=True)) == [("error", "src/shop.py", 3)]


def test_a_very_large_file_stops_nothing(repo, tracked, state):
    state(**CITED)
    repo.commit({"settings.py": "x\n" * (2 << 20)})

    assert found(tracked.audit(claims=True)) == [("warning", "settings.py", 1)]


def test_a_check_that_the_branch_makes_hang_fails(repo, state, run):
    state(check="test ! -e slow || sleep 60")
    repo.commit({"slow": ""})

    assert "no answer within 1 seconds" in run("audit", "--run-checks", "--timeout=1", status=1)


def test_a_fact_restated_on_the_branch_is_only_a_notice(repo, tracked, state):
    state(**CITED, check=CHECK, subject="sessions")
    repo.commit({"settings.py": FALSIFIED})
    tracked.record_fact(statement="A minute.", subject="sessions", changed=True, source="human")

    assert found(tracked.audit(run_checks=True)) == [("info", "settings.py", 3)]
    repo.switch("main")
    repo.switch("other", create=True)
    repo.commit({"settings.py": FALSIFIED}, "Another")
    assert not tracked.audit(run_checks=True).ok


def test_a_decision_can_cite(repo, state, run):
    state()
    run("decide", "hour-long sessions", "--cite", "settings.py:3")
    repo.commit({"settings.py": FALSIFIED})

    (doubt,) = run("audit", "--claims", "--json")["claims"]["doubts"]

    assert (doubt["kind"], doubt["line"]) == ("decision", 3)
    run("audit", "--claims", "--strict", status=1)


def test_only_trusted_set_ups_and_facts_are_reported(team, north):
    north.land({"requirements.txt": "flask\nredis==4\n"})
    stranger = team.clone("stranger")
    stranger.fact("The port is 8080.", cite=["settings.py:2"])
    north.pv.propose(text="Debugging is off.", agent="bot", cite=["settings.py:4"])
    changes = {"requirements.txt": "flask\nredis==5\n"}
    push_branch(north, changes | {"settings.py": "import os\nPORT = 1\nTTL = 3600\nDEBUG = 1\n"})

    def doubts_after_a_set_up_by(clone):
        talk = clone.pv.conversation(clone.path.name)
        talk.after("pip install -r requirements.txt", exit_code=0, output="")
        talk.after("pytest", exit_code=0, output="3 passed in 0.1s")
        clone.sync()
        north.switch("topic")
        report = north.pv.audit(claims=True, remote="origin")
        north.switch("main")
        return [(it.kind, it.where) for it in report.claims.doubts]

    assert doubts_after_a_set_up_by(stranger) == []
    assert doubts_after_a_set_up_by(north) == [("set-up", "requirements.txt:2")]


def test_a_check_runs_only_if_the_base_lists_it(team, north, tmp_path):
    check = f"touch {tmp_path / 'ran'}"
    north.fact("Anything.", check=check)
    north.sync()
    north.switch("topic", create=True)
    north.commit({"provalume.checks": check, "settings.py": FALSIFIED})

    report = north.pv.audit(run_checks=True, remote="origin")

    assert not (tmp_path / "ran").exists()
    assert found(report) == [("error", "settings.py", 3)]
    assert "1 check not run: not listed in provalume.checks on main" in report.claims.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_untidy_list_of_checks_is_read_and_added_to(repo, tracked, run, encoding):
    typed = f"\t{CHECK}\u00a0 \r\n\r\n # Größe\u2028false\r\n{CHECK}\r\ngrep  -q x y"
    (repo.path / "provalume.checks").write_bytes(typed.encode(encoding))
    repo.commit({"settings.py": SETTINGS})
    for check in (CHECK, "false"):
        tracked.record_fact(statement=f"{check} holds.", check=check, source="human")

    claims = tracked.audit(run_checks=True).claims
    assert (claims.checks_run, claims.doubts) == (1, ())
    assert "line 5" in claims.notes[1]

    tracked.propose(text="Unread.", agent="bot", check="true")
    assert run("verify", "--write-checks", "--json")["added"] == ["false"]
    assert run("verify", "--write-checks", "--json")["added"] == []
    repo.commit()
    assert tracked.audit(run_checks=True).claims.checks_run == 2


def test_a_teammates_check_is_neither_written_nor_strictly_verified(team, north, run, monkeypatch):
    south = team.clone("south")
    south.sync()
    south.write({"provalume.checks": None})
    monkeypatch.chdir(south.path)

    assert "1 check not run" in run("verify")
    assert run("verify", "--strict", "--json", status=1)["ok"] is False
    run("verify", "--write-checks")
    assert not (south.path / "provalume.checks").exists()

    run("verify", "--accept", CHECK, "--write-checks")
    assert (south.path / "provalume.checks").read_text().endswith(f"{FACT}\n{CHECK}\n")
    run("verify", "--strict")
    monkeypatch.setenv("AI_AGENT", "bot")
    run("verify", "--write-checks", status=1)


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none", "--single-branch"])
def test_a_cut_down_clone_gets_the_right_answer_or_an_error(team, north, option):
    team.remote.git("config", "uploadpack.allowFilter", "true")
    push_branch(north, {"settings.py": FALSIFIED})
    north.land({"cart.py": "moved = 'on'\n"})
    job = team.checkout("job", option, "--branch=topic").start()
    team.clones.append(job)

    assert found(job.pv.audit(run_checks=True, remote="origin")) == [("error", "settings.py", 3)]
    with pytest.raises(ValidationError, match=r"shallow or partial|--base"):
        job.pv.audit(claims=True)


@pytest.mark.parametrize("variable", ["GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"])
def test_the_base_is_the_requests_target_unless_named(repo, tracked, state, monkeypatch, variable):
    state(**CITED)
    repo.commit({"settings.py": FALSIFIED})
    repo.switch("stacked", create=True)
    monkeypatch.setenv(variable, "topic")

    assert found(tracked.audit(claims=True)) == []
    assert found(tracked.audit(claims=True, base="main")) == [("warning", "settings.py", 3)]


def test_stored_text_stays_text_in_ci(repo, state, run, monkeypatch, tmp_path):
    name, said = "a,b%0A.py", "Ask @octocat ```\n::error::x ##[error] 5%0A <b>[a](b)"
    state({name: "x = 1\n"}, said, cite=[name])
    repo.commit({name: "x = 2\n"})
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))

    printed = run("audit", "--claims", "--code-quality", str(tmp_path / "quality"))

    (command,) = [it for it in printed.splitlines() if it.lstrip().startswith("::")]
    assert command.startswith("::warning title=Provalume claims,file=a%2Cb%250A.py,line=1::")
    assert "5%250A" in command
    assert "##[" not in printed
    before, inside, after = (tmp_path / "summary").read_text().split("\n````")
    assert "@octocat" in inside
    assert "@" not in before + after
    assert json.loads((tmp_path / "quality").read_text())[0]["location"]["path"] == name


def test_a_new_store_passes_its_audit_but_not_a_strict_one(repo, run):
    run("init")

    assert "Audit passed" in run("audit")
    assert "nothing to audit" in run("audit", "--strict", status=2)
