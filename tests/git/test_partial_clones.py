"""What a blobless clone has not fetched, or git will not say, is never read as empty or as no."""

from contextlib import closing

import pytest

from provalume import Provalume, StoreError, ValidationError
from provalume.git.objects import entries_at, read_files
from provalume.git.process import Git, GitUnknown, Unanswered
from provalume.git.refs import find_trunk, merge_base, resolve
from tests.support import cli, succeed
from tests.sync.team import REF, Team

LINES = "".join(f"line {it}\n" for it in range(40))


@pytest.fixture
def team(isolated, tmp_path):
    with closing(Team(tmp_path, ("north", "south"), {"big.py": LINES})) as made:
        made.remote.git("config", "uploadpack.allowFilter", "true")
        yield made


def blobless(team, name, *options):
    clone = team.checkout(name, "--filter=blob:none", *options)
    team.clones.append(clone.start(team.keys.get(name)))
    return clone


def pin(clone):
    assert cli("pin", cwd=clone.path).returncode == 0


def unfetched(clone):
    listed = clone.git("rev-list", "--objects", "--all", "--missing=print")
    return {it for it in listed.split() if it.startswith("?")}


def test_a_rolled_back_ledger_fails_the_audit_of_a_branch_that_lowered_the_pin(team):
    north = team.clone("north")
    north.fact("One."), north.sync(), pin(north), north.land()
    old, lock = team.tip, (north.path / "provalume.lock").read_text()
    north.fact("Two."), north.sync(), pin(north), north.land()
    north.switch("topic", create=True), north.commit({"provalume.lock": lock})
    north.git("push", "--quiet", "origin", "topic")
    north.switch("main"), north.land({"allowed_signers": _signers(north) + "# reviewed\n"})
    north.switch("topic"), north.git("reset", "--hard", "main~1")
    north.commit({"tax.py": ""}), north.git("push", "--quiet", "origin", "HEAD:honest")

    def audit(name, branch):
        clone = team.checkout(name, "--filter=blob:none", "--branch", branch)
        return cli("audit", "--remote", "origin", "--strict", cwd=clone.path)

    assert audit("sound", "honest").returncode == 0
    team.remote.git("update-ref", REF, old)
    done = audit("rolled-back", "topic")
    assert (done.returncode, "the ledger lacks it" in done.stdout) == (1, True)


def _signers(clone):
    return (clone.path / "allowed_signers").read_text()


def test_signers_stay_while_their_file_is_unfetched_and_sync_fetches_it(team):
    north, south = team.clone("north"), blobless(team, "south")
    north.fact("The port is 80."), north.sync(), south.sync()
    north.land({"allowed_signers": _signers(north).splitlines(True)[1]})
    south.git("fetch", "--quiet")
    lacked = unfetched(south)

    report = south.pv.scan()
    assert "stay as they were" in report.notes[0] and not report.problem
    assert "signed by north" in south.pv.recall("port")[0].provenance_summary
    assert unfetched(south) == lacked != set()

    assert "Signers now trusted: south." in south.sync().notes


def test_an_audit_that_cannot_fetch_the_base_says_so(team):
    north, south = team.clone("north"), blobless(team, "south")
    north.fact("One."), pin(north), north.land()
    south.git("fetch", "--quiet"), south.git("remote", "set-url", "origin", team.folder / "gone")

    with pytest.raises(ValidationError, match="base branch cannot be read"):
        south.pv.audit()


@pytest.mark.parametrize("path", ["big.py", "new.py"])
def test_a_scan_passes_an_edited_rename_and_does_not_call_it_a_revert(team, path):
    north, south = team.clone("north"), blobless(team, "south")
    south.switch("side", create=True), south.commit({path: LINES + "more\n"})
    succeed(south.pv)
    south.git("push", "--quiet", "origin", "side:main")
    assert len(south.pv.scan().landed) == 1
    north.land({path: None, "moved.py": LINES + "more\nand more\n"})
    south.git("fetch", "--quiet")

    report = south.pv.scan()
    assert (report.problem, report.reverted) == ("", ())
    assert unfetched(south)


def test_a_squash_lands_though_its_commit_is_not_checked_out(team):
    north, south = team.clone("north"), blobless(team, "south")
    south.switch("side", create=True), south.commit({"big.py": LINES + "more\n"})
    succeed(south.pv)
    north.land({"big.py": LINES + "more\n", "other.py": "x = 1\n"})
    south.git("fetch", "--quiet")

    assert len(south.pv.scan().landed) == 1


def test_an_unfetched_file_is_there_and_unread(team):
    team.clone("north").land({"big.py": "short\n"})
    git = Git(blobless(team, "south").path)
    paths = ["big.py", "none.py", "../big.py", ""]

    assert list(entries_at(git, "HEAD^", paths)) == ["big.py"]
    assert isinstance(read_files(git, "HEAD^", paths)["big.py"], Unanswered)
    assert read_files(git, "HEAD", paths) == {"big.py": b"short\n"}


def test_many_paths_are_found_as_few_are(repo):
    paths = [f"docs/{it:0100}" for it in range(400)] + ["docs", "docs/guide.md"]

    assert set(entries_at(Git(repo.path), "HEAD", paths)) == {"docs", "docs/guide.md"}


def refuse(repo):
    """Git then ends every call as it does for a folder outside `safe.directory`."""
    repo.git("config", "core.repositoryformatversion", "99")


def test_no_answer_is_neither_yes_nor_no(repo):
    git, head = Git(repo.path), repo.head
    assert resolve(git, "nowhere") is None
    refuse(repo)

    for answer in (resolve(git, "nowhere"), find_trunk(git), merge_base(git, head, "main")):
        with pytest.raises(GitUnknown):
            bool(answer)


@pytest.mark.parametrize(
    "act",
    [
        lambda pv: pv.audit(),
        lambda pv: pv.sync(),
        lambda pv: pv.recall("total", branch="side"),
        lambda pv: pv.recall("total", commit_sha="main"),
    ],
)
def test_a_refused_repository_is_not_taken_for_one_without_branches(repo, tracked, act):
    refuse(repo)

    with pytest.raises(ValidationError, match="Git could not say"):
        act(tracked)


def test_a_store_that_may_be_tracked_is_refused_when_git_will_not_say(repo):
    repo.write({".provalume/provalume.db": ""}), repo.commit()
    refuse(repo)

    with pytest.raises(StoreError, match="cannot say whether it tracks"):
        Provalume.open(root=repo.path)
