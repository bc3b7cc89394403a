"""Questions that share a git call get the answers that each would get alone."""

import random
from contextlib import closing

from provalume.git.checkout import find_checkout
from provalume.git.file_merges import Merged
from provalume.git.history import TrunkHistory
from provalume.git.merges import ScratchRepository
from provalume.git.objects import entries_at
from provalume.git.process import Git
from provalume.git.rounds import Answers, Rounds
from provalume.git.tree_reader import TreeReader
from provalume.git.trees import diff_blobs
from tests.counting import git_calls

ODD = 'a "quoted" \\ é\nname'


def test_trees_read_together_are_as_read_alone(repo):
    commits = [repo.commit({"thing": "a file\n", ODD: "1\n", "deep/er/file": "1\n"})]
    repo.write({"thing": None})
    commits.append(repo.commit({"thing/inside": "now a folder\n", ODD: "2\n"}))
    (repo.path / "deep/er/file").chmod(0o755)
    commits.append(repo.commit({ODD: None}))
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commits[0]},module")
    repo.git("commit", "--quiet", "-m", "A submodule")
    commits.append(repo.head[:9])
    paths = ["thing", "thing/inside", ODD, "deep/er", "deep/er/file", "module", "../out", "absent"]
    git, pairs = Git(repo.path, 60), [(old, new) for old in commits for new in commits]

    for order in (commits, commits[::-1]):
        trees = TreeReader(git, rounds := Rounds())
        with git_calls() as calls:
            entries = rounds.each(lambda it, trees=trees: trees.entries(it, paths), order)
        assert entries == [entries_at(git, it, paths) for it in order] and calls.call_count == 3
    diffs = rounds.each(lambda it: trees.diff(*it), [*pairs, (commits[0], "f" * 40)])
    assert diffs == [*(diff_blobs(git, *it) for it in pairs), None]


def test_a_merge_that_git_refuses_does_not_spoil_the_others(repo):
    before, after = repo.head, repo.commit({ODD: "new\n"})
    blob = repo.git("rev-parse", f"{after}:{ODD}")
    rounds = Rounds()
    with closing(
        ScratchRepository(find_checkout(repo.path), Git(repo.path, 60), rounds)
    ) as scratch:

        def merge(asked):
            commit, path, into = asked
            return scratch.merge(scratch.tree(before), scratch.tree(commit, {path: blob}), into)

        asked = [(before, ODD, after), (before, "a//b", after), (before, ODD, before)]
        found = rounds.each(merge, [*asked, ("f" * 40, ODD, after)])

    assert found == [Merged.UNCHANGED, Merged.UNKNOWN, Merged.CHANGED, Merged.UNKNOWN]


def test_commits_placed_together_are_as_placed_alone(repo, monkeypatch):
    monkeypatch.setattr("provalume.git.history._FIRST_REACH", 1)
    dice, tree, commits = random.Random(3), repo.git("rev-parse", "HEAD^{tree}"), [repo.head]
    for at in range(24):
        parents = {dice.choice(commits[-5:]) for _ in range(2)}
        named = (word for it in sorted(parents, key=commits.index) for word in ("-p", it))
        commits.append(repo.git("commit-tree", "-m", at, *named, tree))
    alone = TrunkHistory(Git(repo.path, 60), commits[-4], None)
    together = TrunkHistory(Git(repo.path, 60), alone.tip, (alone.tip, alone.length))

    together.expect(commits)

    off_chain = [it for it in commits if not alone.position_of(it)]
    assert {bool(alone.entry_of(it)) for it in off_chain} == {True, False}
    assert [*map(together.position_of, commits)] == [*map(alone.position_of, commits)]
    for commit in off_chain:
        assert together.entry_of(commit) == alone.entry_of(commit)
        assert together.base_of(commit) == alone.base_of(commit)


def test_heavy_answers_are_forgotten_and_every_job_still_ends():
    rounds, asked = Rounds(), []

    def ask(keys):
        for key in keys:
            asked.append(key)
            yield key, key * 2

    answers = Answers(rounds, ask, weigh=lambda _: 1, most=2)
    answers.expect(range(100, 200))

    assert rounds.each(lambda it: sum(answers.get([it, it + 1]).values()), [1, 5]) == [6, 22]
    assert answers[7] == 14 and answers[1] == 2
    assert asked == [1, 2, 5, 6, 7, 1]
