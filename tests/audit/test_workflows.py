"""The example workflows' own script lines, played against a local remote."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.audit.shop import FACT, FALSIFIED, SETTINGS, push_branch
from tests.support import CHECKOUT, Repo, cli
from tests.sync.team import REF

GITHUB = CHECKOUT / "docs" / "examples" / "audit.yml"
GITLAB = CHECKOUT / "docs" / "examples" / "audit.gitlab-ci.yml"
# Stands in for `python -I -m venv FOLDER`, so that nothing is downloaded.
PYTHON = f"""#!/bin/sh
mkdir -p "$4/bin" && cd "$4/bin"
printf '#!/bin/sh\\necho pip "$@"\\n' > pip
printf '#!/bin/sh\\nexec "{sys.executable}" -m provalume "$@"\\n' > provalume
chmod +x pip provalume
"""


def checkout(team, ref, remote="shop.git"):
    """As a runner does: one ref, on a detached head."""
    job = Repo.create(team.folder / f"job-{os.urandom(4).hex()}")
    job.git("remote", "add", "origin", (team.folder / remote).as_uri())
    job.git("fetch", "--quiet", "origin", ref)
    job.git("checkout", "--quiet", "--detach", "FETCH_HEAD")
    return job


def play(job, lines, env):
    tools = job.path.with_name(f"{job.path.name}-tools")
    tools.mkdir(exist_ok=True)
    (tools / "python").write_text(PYTHON)
    (tools / "python").chmod(0o755)
    env |= {"PATH": f"{tools}:{os.environ['PATH']}", "RUNNER_TEMP": tools, "TMPDIR": tools}
    script = ["bash", "-eo", "pipefail", "-c", "\n".join(lines)]
    return subprocess.run(
        script, cwd=job.path, env=os.environ | env, capture_output=True, text=True
    )


def on_github(team, ref="main", **env):
    workflow = yaml.safe_load(GITHUB.read_text())
    lines = [it["run"] for it in workflow["jobs"]["audit"]["steps"] if "run" in it]
    runner = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": team.folder / "summary.md"}
    runner["GITHUB_BASE_REF"] = "" if ref == "main" else "main"
    return play(checkout(team, ref), lines, workflow["env"] | runner | env)


def on_gitlab(team, ref="main", project="shop", **env):
    spec, job = (
        yaml.safe_load(GITLAB.read_text())["provalume"],
        checkout(team, ref, f"{project}.git"),
    )
    env |= {"CI_PROJECT_PATH": project, "CI_REPOSITORY_URL": job.git("remote", "get-url", "origin")}
    if ref != "main":
        env |= {"CI_MERGE_REQUEST_PROJECT_PATH": "shop"}
        env |= {"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"}
    done = play(job, spec["script"], spec["variables"] | env)
    done.report = job.path / spec["artifacts"]["reports"]["codequality"]
    return done


def open_pull_request(clone, files):
    """As from a fork: the remote gets the merge commit, and no branch."""
    clone.git("switch", "--quiet", "--detach", "main~")
    head = clone.commit(files)
    clone.git("switch", "--quiet", "--detach", "main")
    clone.git("merge", "--quiet", "--no-ff", "--no-edit", head)
    clone.git("push", "--quiet", "--force", "origin", "HEAD:refs/pull/1/merge")
    return "refs/pull/1/merge"


@pytest.mark.parametrize("host", [on_github, on_gitlab])
def test_the_first_run_passes_with_no_ledger_and_a_bare_name_is_never_installed(team, host):
    first, bare = host(team), host(team, PROVALUME_SOURCE="provalume")

    assert first.returncode == 0, first.stderr
    assert "pip install git+https://" in first.stdout
    assert "nothing to audit" in first.stdout
    assert (bare.returncode, "pip install" in bare.stdout) == (2, False)


def test_a_pull_request_that_falsifies_a_fact_fails_on_its_line(team, north):
    north.land({"settings.py": "# The base has\n# two more lines.\n" + SETTINGS})
    harmless = on_github(team, open_pull_request(north, {"cart.py": "total = 2\n"}))
    assert (harmless.returncode, "::error" in harmless.stdout) == (0, False)
    ledger = team.tip

    done = on_github(team, open_pull_request(north, {"settings.py": FALSIFIED}))

    assert done.returncode == 1
    assert "\n::error title=Provalume claims,file=settings.py,line=3::Fact " in done.stdout
    assert FACT in (team.folder / "summary.md").read_text()
    assert team.tip == ledger


def test_a_forks_merge_request_that_falsifies_a_fact_fails_on_its_line(team, north):
    Repo(team.folder).git("clone", "--quiet", "--bare", "shop.git", "fork.git")
    north.land({"cart.py": "moved = 'on'\n"})
    fork = team.checkout("contributor")
    fork.git("remote", "set-url", "origin", team.folder / "fork.git")
    fork.git("reset", "--quiet", "--hard", "HEAD~")
    push_branch(fork, {"settings.py": FALSIFIED})

    done = on_gitlab(team, "topic", "fork")

    assert done.returncode == 1, done.stderr
    (entry,) = json.loads(done.report.read_text())
    assert entry.keys() == {"description", "check_name", "fingerprint", "severity", "location"}
    assert entry["location"] == {"path": "settings.py", "lines": {"begin": 3}}
    assert entry["severity"] == "major"


def test_a_pinned_ledger_that_has_vanished_is_no_first_run(team, north):
    cli("pin", cwd=north.path)
    north.land()
    team.remote.git("update-ref", "-d", REF)

    done = on_github(team)

    assert done.returncode == 1
    assert "\n::error title=Provalume pins,file=provalume.lock::Event number" in done.stdout


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_actionlint_accepts_the_workflow():
    done = subprocess.run(["actionlint", GITHUB], capture_output=True, text=True)

    assert done.returncode == 0, done.stdout


def test_the_workflow_needs_no_secret_and_no_right_to_write():
    text = GITHUB.read_text()

    assert yaml.safe_load(text)["permissions"] == {"contents": "read"}
    assert "${{" not in text
    assert "pull_request_target" not in text
