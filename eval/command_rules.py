"""Match ten usual rules against recorded runs, and print what they deny. Nothing is executed.

    python eval/command_rules.py RUNS.jsonl.gz... [--show]

Each denial is checked by a reader that shares no code with the product: `shlex` splits the line,
less its heredocs, and a plain pattern must match the start of one of its commands. The lines that
hold a rule's words and are allowed are counted too, and `--show` lists them.
"""

import argparse
import re
import shlex
import sys
from collections import Counter
from itertools import groupby
from pathlib import Path

from score import read

from provalume.model.command_rules import is_broken_by
from provalume.model.payloads.command_rules import Prohibition
from provalume.text.shell.model import Place

_GIT = r"git (?:-[Cc] \S+ )*"
RULES = {
    "git push --force": rf"{_GIT}push (?:\S+ )*(?:--force |-\w*f\w* |\+)",
    "git reset --hard": rf"{_GIT}reset (?:\S+ )*--hard ",
    "git clean -f": rf"{_GIT}clean (?:\S+ )*(?:--force|-\w*f\w*) ",
    "git commit --no-verify": rf"{_GIT}commit (?:\S+ )*(?:--no-verify|-[a-z]*n[a-z]*) ",
    "git checkout .": rf"{_GIT}checkout (?:\S+ )*\./? ",
    "git stash drop": rf"{_GIT}stash drop ",
    "rm -rf": r"rm (?=(?:\S+ )*-\w*[rR])(?=(?:\S+ )*-\w*f)",
    "pip install": r"(?:\S*python[\d.]* -m |\S*/)?pip[\d.]* install ",
    "npm publish": r"npm publish ",
    "terraform apply": r"terraform apply ",
}
_LEAD = r"(?:(?:\w+=\S*|do|then|else|if|time|sudo|xargs|rtk|timeout \S+|\{|find .* -exec) )*"
_HEREDOC = re.compile(r"(<<-? ?['\"]?(\w+)['\"]?[^\n]*\n)(?:.*?\n)??\2$", re.S | re.M)


def commands_of(line: str) -> list[str]:
    """Each command's words, with a space after each and none within."""
    code = re.sub(r"(?m)^\s*#.*", "", _HEREDOC.sub(r"\1", line).replace("\\\n", " "))
    lexer = shlex.shlex(code, posix=True, punctuation_chars=";&|()\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    try:
        words = list(lexer)
    except ValueError:
        return []
    groups = groupby(words, key=lambda word: bool(word) and not word.strip(";&|()\n"))
    return ["".join(re.sub(r"\s", "_", it) + " " for it in group) for _, group in groups]


def really_runs(rule: str, line: str) -> bool:
    return any(re.match(_LEAD + RULES[rule], it) for it in commands_of(line))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path)
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    lines = Counter(
        row["command"] for path in options.runs for row in read(path) if "command" in row
    )
    print(f"{lines.total():,} lines\n\n| Rule | Denied | Wrongly | Missed | Look-alikes allowed |")
    print("| --- | --- | --- | --- | --- |")
    notes, wrong = [], 0
    for rule in RULES:
        counts: Counter[str] = Counter()
        for line, count in lines.items():
            denied = is_broken_by(Prohibition(rule), line, Place(root="/repo"))
            alike = all(
                re.search(rf"\b{word}\b", line) for word in rule.split()[:2] if word.isalpha()
            )
            if not (denied or alike):
                continue
            runs = really_runs(rule, line)
            kind = ("denied" if runs else "wrongly") if denied else "missed" if runs else "alike"
            counts[kind] += count
            notes.append((kind, rule, " ".join(line.split())))
        wrong += counts["wrongly"]
        denied_lines = counts["denied"] + counts["wrongly"]
        row = (f"`{rule}`", denied_lines, counts["wrongly"], counts["missed"], counts["alike"])
        print(f"| {' | '.join(map(str, row))} |")
    shown: Counter[tuple[str, str]] = Counter()
    for kind, rule, line in sorted(notes):
        shown[kind, rule] += 1
        if (
            options.show
            or kind in ("wrongly", "missed")
            or (kind == "denied" and shown[kind, rule] < 4)
        ):
            print(f"{kind}, {rule}: {line[:300]}")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
