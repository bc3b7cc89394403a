"""The short cut for look-ups accepts only what the parser, too, takes for one."""

import random

import pytest

from provalume.journal.admission import Guard
from provalume.text.look_ups import FILE_READERS, GIT_READS, PROGRAMS, read_look_up
from provalume.text.shell import Role, read_line
from provalume.text.shell.content import strip_content
from provalume.text.shell.executions import find_executions
from provalume.text.shell.tools import NAMES

STARTS = [
    *sorted(PROGRAMS),
    *(f"git {it}" for it in GIT_READS),
    "sed -n 1,5p",
    "sed -n '1,5p;9,$p'",
    "sed -n '/def a/,+9p'",
    "sed -n '/a/w out'",
    "sed -n '/a/p;w out'",
    "make",
    "cd",
    "A=b ls",
]
WORDS = r"""-n -rn
    -i -o -e -f -v -c -C -x - -- . .. / 5 -20 a.py src/a.py ./a.py *.py
    --include=*.py
    --include='*.py' HEAD~1 a=b a==b a:b a,b a@b 1+1 50% 'x' '' "" "a\|b" '$(make)' '>' "a;b" "it's"
    "a$" "a\"b" "a\" "a\\" "$" "$a"
    'a"b' if done in -exec -delete -ok make --help --in-place --pre=make 2>&1 2>/dev/null
    password=hunter2hunter2 'token:' "api_key=abcd1234efgh5678" --password Bearer 'secret=' token=
    >out >>out <in $(make) `make` "$(make)" $x ~ {a,b} ( ) & # \ ' " <(make) 2>err !"""
JOINTS = [" | ", "|", " && ", " || ", "; ", ";", " & ", "\n", " |& "]


def random_line(rng):
    def command():
        return " ".join([rng.choice(STARTS), *rng.choices(WORDS.split(), k=rng.randrange(4))])

    return command() + "".join(rng.choice(JOINTS) + command() for _ in range(rng.randrange(3)))


def test_what_it_accepts_only_reads_and_runs_no_other_program():
    rng, guard = random.Random(3), Guard((), 0.5)
    lines = [random_line(rng) for _ in range(3_000)]
    accepted = {line: found for line in lines if (found := read_look_up(line))}

    assert len(accepted) > 500
    for line, commands in accepted.items():
        read = read_line(strip_content(guard.safe(line)).line)
        shown = {it for words in commands if words[0] in FILE_READERS for it in words}
        targets = [it for part in read.parts if part.action in FILE_READERS for it in part.targets]
        assert {it.role for it in read.parts} == {Role.PROBE}, line
        assert not any(it.writes for it in read.steps), line
        assert {it.program for it in find_executions(line)} <= {it[0] for it in commands}, line
        assert {it for it in targets if it.endswith("a.py")} <= {
            it.removeprefix("./") for it in shown
        }, line


def test_a_rule_against_one_of_its_programs_must_spell_that_name():
    assert not PROGRAMS & {*NAMES, *NAMES.values()}


@pytest.mark.parametrize(
    "line",
    [
        'grep -rn "a\\|b" src --include=*.py 2>/dev/null | head -20',
        "sed -n '1,200p' a.py",
        "sed -n '/class Cart/,/return/p;40,50p' a.py",
        'grep -n "\\"id\\":$" a.py',
        "git log",
    ],
)
def test_everyday_look_ups_are_accepted(line):
    assert read_look_up(line)
