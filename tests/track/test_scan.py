import shutil

import pytest

from provalume import Provalume, ValidationError
from provalume.store.inspection import dump
from tests.support import Repo, cli, cli_json, fail, match, rules, stored_bytes, succeed, trust

LINES = [f"line {number}\n" for number in range(30)]


def text(**edits):
    return "".join(f"{edits[f'l{n}']}\n" if f"l{n}" in edits else it for n, it in enumerate(LINES))


@pytest.fixture(autouse=True)
def a_long_file(repo):
    repo.commit({"long.txt": text()})


def work(repo, pv, files=None, branch="side"):
    """A branch of two commits, with an operator's fact recorded at its tip."""
    repo.switch(branch, create=True)
    if files is None:
        repo.commit({"new.py": "rate = 5\n"})
    repo.commit(files or {"long.txt": text(l2="ours")})
    fact = pv.record_fact(statement=f"The rate is five on {branch}.", source="human")
    repo.switch("main")
    return fact


def fate(pv, fact):
    pv.scan()
    memory = pv.memories.get(fact.event_id)
    landed = {"none": "waiting", "accepted_user": "landed"}
    assert memory.presentable_as_current_truth is (memory.is_landed and not memory.doubt)
    return memory.doubt or landed.get(memory.integration_state, memory.integration_state)


def squash(repo, branch="side"):
    repo.git("merge", "--squash", branch)
    repo.commit()


def rebase(repo):
    repo.git("rebase", "main", "side")
    repo.switch("main")
    repo.git("merge", "--ff-only", "side")


WAYS = {
    "fast-forward": lambda repo: repo.git("merge", "--ff-only", "side"),
    "merge": lambda repo: repo.git("merge", "--no-ff", "--no-edit", "side"),
    "rebase": rebase,
    "squash": squash,
    "cherry-pick": lambda repo: repo.git("cherry-pick", "main..side"),
}


def undo(repo, before, after):
    for commit in repo.git("rev-list", "--first-parent", f"{before}..{after}").split():
        repo.git("revert", "--no-edit", "--mainline", "1", commit)


@pytest.mark.parametrize("scanned", ["at each step", "only at the end"])
@pytest.mark.parametrize("way", WAYS)
def test_each_way_of_landing_is_followed_through_a_revert_and_a_second_landing(
    repo, tracked, way, scanned
):
    def check(expected):
        assert scanned == "only at the end" or fate(tracked, fact) == expected

    fact = work(repo, tracked)
    if way != "fast-forward":
        repo.commit({"long.txt": text(l20="theirs")})
    check("waiting")
    before = repo.head
    WAYS[way](repo)
    landed = repo.head
    repo.git("branch", "-D", "side")
    check("landed")
    repo.commit({"other.py": ""})
    moved_on = repo.head
    undo(repo, before, landed)
    reverted = repo.head
    check("reverted")
    undo(repo, moved_on, reverted)

    assert fate(tracked, fact) == "landed"
    history = [(it.state, it.commit_sha) for it in tracked.explain(fact.event_id).integrations]
    assert history == [
        ("accepted_user", landed),
        ("reverted", reverted),
        ("accepted_user", repo.head),
    ]
    assert tracked.audit().findings == ()


@pytest.mark.parametrize("recorded", ["before", "after"])
def test_merge_s_ours_lands_nothing(repo, tracked, recorded):
    fact = work(repo, tracked)
    repo.git("merge", "--no-edit", "-s", "ours", "side")
    if recorded == "after":
        repo.switch("side")
        fact = tracked.record_fact(statement="The rate is five.", source="human")
        repo.switch("main")

    assert fate(tracked, fact) == "waiting"


def test_an_empty_change_lands_with_its_commit_and_no_revert_flags_it(repo, tracked):
    repo.switch("side", create=True)
    repo.commit()
    fact = tracked.record_fact(statement="Nothing changed.", source="human")
    repo.switch("main")
    repo.commit({"a.py": ""})
    assert fate(tracked, fact) == "waiting"

    repo.git("merge", "--no-edit", "side")
    repo.git("revert", "--no-edit", "HEAD^")
    assert fate(tracked, fact) == "landed"


@pytest.mark.parametrize(
    ("amendment", "expected"),
    [
        ({"long.txt": text(l2="ours", l25="more"), "extra.py": ""}, "landed"),
        ({"long.txt": text(l2="altered")}, "uncertain"),
        ({"long.txt": text(l2="    ours")}, "uncertain"),
        ({"new.py": None}, "uncertain"),
    ],
)
def test_an_amended_squash_lands_only_if_all_of_the_change_is_in_it(
    repo, tracked, amendment, expected
):
    fact = work(repo, tracked)
    repo.git("merge", "--squash", "side")
    repo.commit(amendment)
    repo.git("branch", "-D", "side")

    assert fate(tracked, fact) == expected
    assert (trust(tracked, fact) == "integrated") is (expected == "landed")


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ({"long.txt": text(l2="ours, improved")}, "landed"),
        ({"long.txt": text(l2="ours", l20="more")}, "landed"),
        ({"new.py": None, "moved.py": "rate = 5\n"}, "landed"),
        ({"new.py": None}, "uncertain"),
        ({"new.py": None, "long.txt": text(l20="more")}, "reverted"),
    ],
)
def test_later_work_is_no_revert_and_partial_removal_is_uncertain(repo, tracked, later, expected):
    fact = work(repo, tracked)
    squash(repo)
    assert fate(tracked, fact) == "landed"
    repo.commit(later)

    assert fate(tracked, fact) == expected


def test_a_revert_is_followed_into_a_renamed_file(repo, tracked):
    fact = work(repo, tracked, {"long.txt": text(l2="ours")})
    squash(repo)
    repo.commit({"long.txt": None, "moved.txt": text(l2="ours")})
    assert fate(tracked, fact) == "landed"

    repo.commit({"moved.txt": text()})
    assert fate(tracked, fact) == "reverted"


def test_a_revert_flags_only_what_that_change_carried(repo, tracked):
    first = work(repo, tracked, {"long.txt": text(l2="first")}, "one")
    second = work(repo, tracked, {"long.txt": text(l20="second")}, "two")
    squash(repo, "one"), squash(repo, "two")
    on_main = tracked.record_fact(statement="Carts expire.", source="human")
    repo.git("revert", "--no-edit", "HEAD~1")

    assert [fate(tracked, it) for it in (first, second, on_main)] == [
        "reverted",
        "landed",
        "landed",
    ]


def test_uncommitted_evidence_follows_the_commit_that_holds_it(repo, tracked):
    repo.switch("side", create=True)
    repo.write({"long.txt": text(l2="a dead end")})
    dead_end = tracked.record_fact(statement="A dead end.", source="human")
    repo.write({"long.txt": text(l2="ours"), "run.sh": "true\n", "cart.py": None})
    (repo.path / "run.sh").chmod(0o755)
    fact = tracked.record_fact(statement="It works.", source="human")
    assert fate(tracked, fact) == "waiting"
    repo.commit()
    repo.switch("main")
    repo.commit({"long.txt": text(l20="theirs")})
    squash(repo)
    repo.git("branch", "-D", "side")

    assert (fate(tracked, fact), fate(tracked, dead_end)) == ("landed", "waiting")


def test_evidence_from_before_the_first_commit_lands_with_it(tmp_path):
    repo = Repo.create(tmp_path / "new")
    repo.write({"a.py": "a\n"})
    pv = repo.open()
    fact = pv.record_fact(statement="It works.", source="human")
    assert "no commits" in pv.scan().problem

    repo.commit()
    assert fate(pv, fact) == "landed"


def test_with_a_remote_only_its_side_counts(repo, tmp_path):
    repo.git("clone", "--quiet", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    pv = clone.open()
    fact = work(clone, pv)
    clone.git("push", "--quiet", "origin", "side")
    squash(clone)
    assert fate(pv, fact) == "waiting"

    squash(repo)
    clone.git("fetch", "--quiet")
    assert fate(pv, fact) == "landed"
    assert pv.recall("rate")[0].presentable_as_current_truth


def test_a_deleted_branch_is_abandoned_and_not_rejected_and_may_still_land(repo, tracked):
    fact = work(repo, tracked)
    tip = repo.git("rev-parse", "side")
    repo.git("branch", "-D", "side")

    assert [(it.memory_id, it.branch) for it in tracked.scan().abandoned] == [
        (fact.event_id, "side")
    ]
    assert tracked.recall("rate")[0].trust_label == "reviewed, vouched, abandoned"
    squash(repo, tip)
    assert fate(tracked, fact) == "landed"


def test_a_squash_is_found_after_the_branchs_commits_were_collected(repo, tracked):
    fact = work(repo, tracked)
    tracked.scan()
    unseen = work(repo, tracked, {"x.py": ""}, "other")
    squash(repo), squash(repo, "other")
    repo.git("branch", "-D", "side", "other")
    (repo.path / ".git/ORIG_HEAD").unlink(missing_ok=True)
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--quiet", "--prune=now")

    assert (fate(tracked, fact), fate(tracked, unseen)) == ("landed", "uncertain")


def test_rewritten_history_is_read_again(repo, tracked):
    fact = work(repo, tracked)
    repo.commit({"a.py": ""}), repo.commit({"b.py": ""}), squash(repo)
    on_main = tracked.record_fact(statement="Carts expire.", source="human")
    assert fate(tracked, fact) == "landed"

    repo.git("reset", "--hard", "HEAD~3")
    assert (fate(tracked, fact), fate(tracked, on_main)) == ("reverted", "uncertain")
    squash(repo)
    assert fate(tracked, fact) == "landed"


def test_a_shallow_clone_is_followed_before_and_after_it_is_deepened(repo, tmp_path):
    repo.git("clone", "--quiet", "--depth=1", repo.path.as_uri(), tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    pv = clone.open()
    fact = work(clone, pv)
    clone.git("push", "--quiet", "origin", "side")
    squash(repo), clone.git("fetch", "--quiet")
    assert fate(pv, fact) == "landed"

    repo.git("revert", "--no-edit", "HEAD"), clone.git("fetch", "--quiet", "--unshallow")
    assert fate(pv, fact) == "reverted"


@pytest.mark.parametrize(
    "name", ["-odd 'ü' *.py", "line\nbreak.py", "trailing ", "ghp_" + "a1" * 18]
)
def test_odd_branch_and_file_names_land_and_revert(repo, tracked, name):
    repo.switch("fix/ü#1", create=True)
    repo.commit({name: "content\n"})
    fact = tracked.record_fact(statement="Odd.", source="human")
    repo.switch("main")
    assert fate(tracked, fact) == "waiting"
    squash(repo, "fix/ü#1")
    assert fate(tracked, fact) == "landed"

    repo.git("revert", "--no-edit", "HEAD")
    assert fate(tracked, fact) == "reverted"


def test_a_submodules_commit_is_a_change_like_any_other(repo, tracked):
    repo.switch("side", create=True)
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'5' * 40},library")
    repo.git("commit", "--quiet", "-m", "Add the library")
    (repo.path / "library").mkdir()
    fact = tracked.record_fact(statement="The library is pinned.", source="human")
    repo.switch("main")
    assert fate(tracked, fact) == "waiting"

    repo.git("cherry-pick", "-x", "side")
    assert fate(tracked, fact) == "landed"


def test_a_scan_in_the_middle_of_a_rebase_changes_nothing_and_runs_no_merge_driver(repo, tracked):
    fact = work(repo, tracked)
    stuck = work(repo, tracked, {"long.txt": text(l2="rival")}, "stuck")
    repo.commit({"long.txt": text(l20="theirs")}), squash(repo)
    repo.git("rebase", "main", "stuck", check=False)
    repo.git("config", "merge.spy.driver", "touch spied")
    (repo.path / ".git/info/attributes").write_text("* merge=spy\n")
    before = stored_bytes(repo.path / ".git"), repo.git("--no-optional-locks", "status", "--short")

    assert (fate(tracked, fact), fate(tracked, stuck)) == ("landed", "uncertain")
    assert fail(tracked).branch == "stuck"
    assert (
        stored_bytes(repo.path / ".git"),
        repo.git("--no-optional-locks", "status", "--short"),
    ) == before


def test_a_second_scan_writes_nothing_and_a_rebuild_needs_no_repository(repo, tracked, tmp_path):
    work(repo, tracked), squash(repo), repo.git("revert", "--no-edit", "HEAD")
    first, events = tracked.scan(), tracked.events()
    again = tracked.scan()
    assert (len(first.landed), len(first.reverted), again.landed, again.reverted) == (1, 1, (), ())
    assert tracked.events() == events

    live = dump(tracked._project.store)
    tracked.close()
    shutil.copytree(repo.path / ".provalume", tmp_path / "copy")
    shutil.rmtree(repo.path / ".git")
    with Provalume.open(tmp_path / "copy/provalume.db") as pv:
        pv.rebuild()
        assert dump(pv._project.store) == live


def test_a_scan_that_runs_out_of_time_anywhere_says_so_and_the_next_one_finishes(
    repo, tracked, monkeypatch
):
    from provalume.git.process import Git, Reply

    early = work(repo, tracked, {"a.py": "a\n"}, "early")
    tracked.scan()
    fact = work(repo, tracked)
    repo.commit({"long.txt": text(l20="theirs")}), squash(repo, "early"), squash(repo)
    repo.git("revert", "--no-edit", "HEAD"), repo.git("branch", "-D", "early", "side")
    real, calls = Git.call, []

    def hanging(git, *arguments, **options):
        calls.append(arguments)
        git.seconds_left = git.seconds_left if len(calls) <= allowed else 0
        return real(git, *arguments, **options) if git.seconds_left else Reply(None)

    with monkeypatch.context() as patched:
        patched.setattr(Git, "call", hanging)
        for allowed in range(200):  # noqa: B007
            calls.clear()
            if tracked.scan().complete:
                break

    assert 10 < allowed < 199
    states = [
        [it.state for it in tracked.explain(claim.event_id).integrations] for claim in (early, fact)
    ]
    assert states == [["accepted_user"], ["accepted_user", "reverted"]]


def test_without_git_a_scan_is_a_clear_error(pv):
    with pytest.raises(ValidationError, match="no git repository"):
        pv.scan()


def test_unlanded_knowledge_is_never_current_truth_elsewhere(repo, tracked):
    repo.git("branch", "old")
    work(repo, tracked)

    def label(branch):
        tracked.scan()
        return tracked.recall("rate", branch=branch)[0].trust_label

    assert label("main") == "reviewed, vouched, other branch"
    squash(repo)
    assert label("main") == label("side") == "integrated, vouched, current truth"
    assert label("old") == "integrated, vouched, not here yet"


def test_a_branchs_correction_supersedes_mains_fact_only_when_it_lands(repo, tracked):
    old = tracked.record_fact(statement="The rate is 4.", subject="rate", source="human")
    repo.switch("side", create=True)
    repo.commit({"new.py": "rate = 5\n"})
    new = tracked.record_fact(statement="The rate is 5.", subject="rate", changed=True)
    repo.switch("main")
    assert fate(tracked, old) == "landed"

    squash(repo), tracked.scan()
    assert tracked.explain(old.event_id).superseded_by_id == new.event_id
    assert tracked.explain(new.event_id).supersedes_id == old.event_id


def test_a_fix_says_where_it_is_until_it_lands_and_again_once_reverted(repo, tracked):
    fail(tracked)
    repo.switch("side", create=True)
    repo.commit({"cart.py": "total = 2\n"})
    succeed(tracked)
    repo.switch("main")
    assert "on branch side" in match(tracked).what_later_worked

    squash(repo), tracked.scan()
    assert match(tracked).resolved
    repo.git("revert", "--no-edit", "HEAD"), tracked.scan()
    assert (match(tracked).resolved, "reverted" in match(tracked).what_later_worked) == (
        False,
        True,
    )


def land_with(repo, pv, message):
    repo.switch("side", create=True)
    repo.commit({"new.py": ""})
    passed = succeed(pv, agent_profile="agent-a")
    claim = pv.propose(text="All is well.", agent="agent-a")
    repo.switch("main")
    repo.git("merge", "--squash", "side")
    repo.commit(message=f"Land it\n\n{message}")
    pv.scan()
    return passed, claim


@pytest.mark.parametrize(
    ("setting", "trailer", "rule"),
    [
        ("reviewed_by_trailers", "Reviewed-by: agent-b <b@example.com>", "reviewed-by-trailer"),
        ("reviewed_by_trailers", "Reviewed-by: Someone <operator@example.com>", None),
        ("reviewed_by_trailers", "Reviewed-by: Agent-A", None),
        ("reviewed_by_trailers", "", None),
        ("landing_is_review", "", "landing-is-review"),
    ],
)
def test_reviews_from_git_count_only_while_the_integration_branch_says_so(
    repo, tracked, setting, trailer, rule
):
    passed, claim = land_with(repo, tracked, trailer)
    repo.write({"provalume.toml": f"[review]\n{setting} = true\n"})
    tracked.scan()
    assert (trust(tracked, passed), tracked.status()["awaiting_review"]) == ("verified", 1)

    repo.commit(), tracked.scan()
    assert rules(tracked, passed)[2:] == ([rule, "change-landed"] if rule else [])
    assert trust(tracked, claim) == "quarantined"
    assert tracked.audit().findings == ()

    repo.commit({"provalume.toml": "[review"})
    assert "not valid TOML" in tracked.scan().notes[0]
    assert trust(tracked, passed) == "verified"


def test_a_landing_is_no_review_of_a_fact_that_came_with_no_change(repo, tracked):
    repo.commit({"provalume.toml": "[review]\nlanding_is_review = true\n"})
    fact = tracked.record_fact(statement="Nobody read this.")
    tracked.scan()

    assert trust(tracked, fact) == "verified"


def test_a_branch_is_reviewed_as_it_stands_at_its_tip(repo, tracked):
    repo.switch("side", create=True)
    repo.commit({"new.py": "rate = 5\n"})
    committed = succeed(tracked, "make a")
    repo.write({"cart.py": "a dead end\n"})
    dropped = succeed(tracked, "make b")
    repo.write({"cart.py": "total = 2\n"})
    kept = succeed(tracked, "make c")
    repo.commit()

    reviewed = cli_json("review", "--branch", "side", "--approve")["memories"]
    later = succeed(tracked, "make d")
    assert {it["memory_id"] for it in reviewed} == {committed.event_id, kept.event_id}
    assert {trust(tracked, it) for it in (dropped, later)} == {"verified"}

    repo.switch("main"), squash(repo)
    assert f"waiting only for a review: {later.event_id[:12]}." in cli("scan").stdout
    assert f"waiting only for a review: {later.event_id[:12]}." in cli("status").stdout
    assert trust(tracked, kept) == "integrated"


def test_a_command_proved_on_a_branch_applies_on_main_only_once_it_is_merged(repo, tracked):
    def applies():
        tracked.scan()
        return tracked.recall("just build")[0].explanation.applicability

    repo.switch("side", create=True)
    repo.commit({"justfile": "build:\n"})
    succeed(tracked, "just build")
    repo.switch("main")
    assert applies() == "cross_scope"

    WAYS["merge"](repo)
    assert applies() == "current"
