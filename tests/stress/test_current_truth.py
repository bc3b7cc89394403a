"""Whatever happens in a repository, a memory labelled `current truth` holds on the reader's tree.

Every command here is really run, so a label is held against the command itself.
"""

import random
import subprocess
from collections import Counter

import pytest

from tests.stress.harness import scaled

FILES = ("cart.py", "tax.py", "lib/rate.py")
# What each suite needs to be sound.
SUITES = {"./test_cart.sh": ("cart.py", "lib/rate.py"), "./test_tax.sh": ("tax.py",)}
CHECKS = ("grep -q sound cart.py", "grep -rq sound lib", "./test_tax.sh")
BRANCHES = ("main", "east", "west")


def script(paths):
    broken = (
        "{ echo \"FAILED $f - AssertionError: $f is wrong\"; echo '1 failed in 0.1s'; exit 1; }"
    )
    loop = f"for f in {' '.join(paths)}; do grep -q sound $f || {broken}; done"
    return f"#!/bin/sh\n{loop}\necho '2 passed in 0.1s'\n"


class Workday:
    """Each `do_` method is one move. Git may refuse a move, which then changes nothing."""

    def __init__(self, repo, pv, run, seed):
        self.repo, self.pv, self.run_program, self.chance = repo, pv, run, random.Random(seed)
        self.moves, self.truths = [], Counter()
        repo.write({name: script(paths) for name, paths in SUITES.items()})
        for name in SUITES:
            (repo.path / name).chmod(0o755)
        policy = "[review]\nlanding_is_review = true\n" if seed % 2 else ""
        repo.commit({"provalume.toml": policy} | dict.fromkeys(FILES, "sound\n"))
        for branch in BRANCHES[1:]:
            repo.git("branch", branch)

    def git(self, *arguments):
        self.repo.git(*arguments, check=False)
        if self.repo.git("ls-files", "--unmerged"):
            self.repo.git("reset", "--hard")

    def shell(self, line):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(["bash", "-c", line], cwd=self.repo.path, **options)

    def pick(self, choices):
        return self.chance.choice(list(choices))

    def do_edit(self):
        state = self.pick(["sound", "sound", "broken"])
        self.repo.write({self.pick(FILES): f"{state}\n{self.chance.randrange(3)}\n"})

    def do_mend(self):
        self.repo.write(dict.fromkeys(FILES, "sound\n"))
        self.shell("chmod +x *.sh")

    def do_change_mode(self):
        self.shell(f"chmod -x {self.pick(SUITES)}")

    def do_commit(self):
        self.git("commit", "--all", "-m", "Change")

    def do_stash(self):
        self.git("stash", self.pick(["push", "pop"]))

    def do_switch(self):
        self.git("switch", self.pick(["main", *BRANCHES]))

    def do_merge(self):
        self.do_commit(), self.git("switch", "main")
        self.git("merge", self.pick(["--ff", "--no-ff", "--squash"]), self.pick(BRANCHES[1:]))
        self.do_commit()

    def do_rebase(self):
        self.repo.git("rebase", "main", check=False)
        self.repo.git("rebase", "--abort", check=False)

    def do_revert(self):
        if self.repo.git("rev-list", "--count", "--first-parent", "HEAD") not in ("1", "2"):
            self.git("revert", "--no-edit", "--mainline=1", "HEAD")

    def do_converse(self):
        suite, path = self.pick(SUITES), self.pick(FILES)
        line = self.pick(
            [
                suite,
                suite,
                f"{suite} 2>&1 | tail -1",
                f"{suite}; echo done",
                f"{suite} && echo broken > {path}",
                f"git stash -q; {suite}; git stash pop -q",
                " && ".join(SUITES),
            ]
        )
        talk = self.pv.conversation(f"run-{len(self.moves) // 10}", agent="builder")
        talk.before(line)
        done = self.shell(line)
        talk.after(line, exit_code=done.returncode, output=done.stdout)
        self.git("status")

    def do_run(self):
        suite = self.pick(SUITES)
        self.run_program("run", "--", suite, status=self.shell(suite).returncode)

    def do_verify(self):
        check = self.pick(CHECKS)
        self.pv.record_fact(statement=f"Fact {len(self.moves)} holds.", check=check, source="human")
        self.pv.verify()

    def do_review(self):
        for memory in self.pv.memory_records(
            memory_types=["procedural"], trust_states=["verified"]
        ):
            verdict = {"reviewer": "operator", "approved": True, "source": "human"}
            self.pv.record_review(memory_id=memory.memory_id, **verdict)

    def do_scan(self):
        assert not self.pv.scan().problem

    def do_finish(self):
        """The whole way to current truth, which single moves would seldom go."""
        self.do_mend(), self.do_commit(), self.do_run(), self.do_converse(), self.do_review()
        self.do_merge(), self.do_scan()

    def move(self):
        names = [it for it in dir(self) if it.startswith("do_")] + ["do_edit", "do_finish"] * 2
        self.moves.append(self.pick(names))
        getattr(self, self.moves[-1])()

    def hold_labels_to_account(self):
        recalled = self.pv.recall("", limit=100)
        assert all(
            ("current truth" in it.trust_label) is it.presentable_as_current_truth
            for it in recalled
        )
        shown = [*recalled, *self.pv.memory_records(limit=100)]
        for kind in ("command", "check_command"):
            true = (it for it in shown if it.presentable_as_current_truth)
            commands = {it.content.get(kind) for it in true if it.memory_type != "gotcha"}
            for command in sorted(commands - {None}):
                self.truths[kind] += 1
                assert self.passes(command), f"{command} fails after {self.moves}"

    def passes(self, line):
        """Whether each suite or check in a line passes by itself, whatever else the line did."""
        steps = [line] if line in CHECKS else [it for it in SUITES if it in line]
        return all(self.shell(it).returncode == 0 for it in steps)


@pytest.mark.parametrize("seed", range(scaled(2, 30)))
def test_no_memory_is_current_truth_where_its_command_fails(repo, tracked, run, seed):
    day = Workday(repo, tracked, run, seed)
    day.do_run(), day.do_review(), day.do_verify(), day.do_scan()
    for _ in range(scaled(20, 80)):
        day.hold_labels_to_account()
        day.move()
    day.hold_labels_to_account()

    assert day.truths["command"] and day.truths["check_command"]
    print(f"{day.truths.total()} labels held against their commands")
