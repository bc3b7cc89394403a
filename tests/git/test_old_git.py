"""A git before 2.38 has no `merge-tree --write-tree`. `make test-gits` runs the real ones."""

import os
import random
import shutil
from contextlib import closing

import pytest

from provalume.git.checkout import find_checkout
from provalume.git.file_merges import Merged
from provalume.git.merges import ScratchRepository
from provalume.git.process import Git
from provalume.git.rounds import Rounds
from tests.stress.harness import scaled
from tests.support import cli, succeed

LINES = [f"line {it}\n" for it in range(30)]


@pytest.fixture
def age_git(tmp_path, monkeypatch):
    def age(version="2.34.1"):
        script = tmp_path / "bin" / "git"
        script.parent.mkdir()
        script.write_text(
            f'#!/bin/sh\ncase "$*" in *--write-tree*) exit 129;;\n'
            f"*--version) echo git version {version}; exit;; esac\n"
            f'exec {shutil.which("git")} "$@"\n'
        )
        script.chmod(0o755)
        monkeypatch.setenv("PATH", f"{script.parent}{os.pathsep}{os.environ['PATH']}")

    return age


def edited(**changes):
    return "".join(changes.get(f"at{at}", line) for at, line in enumerate(LINES))


def test_a_squash_beside_other_edits_lands_and_its_revert_is_seen(repo, tracked, age_git):
    age_git()
    repo.commit({"big.py": edited()})
    repo.switch("side", create=True), repo.commit({"big.py": edited(at2="fix\n")})
    succeed(tracked)
    repo.switch("main"), repo.commit({"big.py": edited(at25="other\n")})
    repo.git("merge", "--squash", "side"), repo.commit()
    report = tracked.scan()
    assert (len(report.landed), report.uncertain) == (1, ())

    repo.git("revert", "--no-edit", "HEAD")
    assert len(tracked.scan().reverted) == 1


def test_the_merge_by_files_agrees_with_gits_own(repo, age_git):
    chance, commits = random.Random(1), []
    for _ in range(scaled(6, 14)):
        changes = {f"at{it}": chance.choice("ab") + "\n" for it in (2, 25) if chance.random() < 0.5}
        repo.git("rm", "-rfq", "--ignore-unmatch", "*.txt")
        files = {chance.choice(["a.txt", "a.txt", "b.txt"]): edited(**changes)}
        commits.append(repo.commit(files | ({"new.txt": "new\n"} if chance.random() < 0.4 else {})))
    triples = [chance.choices(commits, k=3) for _ in range(scaled(25, 600))]

    def merges(together=False):
        rounds, git = Rounds(), Git(repo.path, 600)
        with closing(ScratchRepository(find_checkout(repo.path), git, rounds)) as scratch:

            def merge(triple):
                return scratch.merge(scratch.tree(triple[0]), scratch.tree(triple[1]), triple[2])

            return rounds.each(merge, triples) if together else list(map(merge, triples))

    own = merges()
    assert merges(together=True) == own
    age_git()
    assert merges(together=True) == own
    assert set(own) == set(Merged)


@pytest.mark.parametrize(("version", "too_old"), [("2.30.2", True), ("2.31.0.windows.1", False)])
def test_doctor_names_a_git_that_is_too_old(repo, age_git, version, too_old):
    age_git(version)

    assert ("too old" in cli("doctor").stdout) is too_old
