import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from provalume.text.shell import Role, read_line
from provalume.text.shell.blame import blame
from provalume.text.shell.compare import Relation, compare
from provalume.text.shell.grammar import by_grammar
from provalume.text.shell.syntax import parse_plain_words
from provalume.text.shell.tools import TOOLS

PROGRAMS = [
    *("pytest", "python", "python3 -m pytest", "python -c", "./run.sh", "/p/bin/x", "make", "cat"),
    *(
        "npm test",
        "yarn jest",
        "go test",
        "frob",
        "git -C /p/a add",
        "echo",
        "docker run",
        "sed -i",
    ),
]
WRAPPERS = ["", "", "timeout 5 ", "uv run ", "sudo ", "env A=1 ", "A='b c' ", "time ", "npx -y "]
ARGUMENTS = [
    *("-v", "-k", "-n", "4", "--", "--a=b", "--flag", "t/", "./a.py", "/p/a/b.py", "/p", "/tmp/x"),
    *("'a b'", '"$T"', "$U", "${T}/x", "$(ls a)", "[REDACTED]", "*.py", "é", "''", "a\\ b", "X=1"),
    *("2>&1", "> log", "< in", "<<< 'x y'", '"it\'s"', "'$T'", "'" + "long " * 400 + "'"),
]
SETUPS = ["cd a", "cd /p/b", "cd ..", "cd 'a b'", "T=t", "export T=/p/t", ". v/bin/activate"]
FRAGMENTS = [
    *PROGRAMS,
    *ARGUMENTS,
    *SETUPS,
    *(
        "if",
        "then",
        "fi",
        "for x in a b;",
        "do",
        "done",
        "case x in",
        "esac",
        "bash -c",
        "<<E",
        "E",
    ),
    *"(){}[]|&;!#'\"`$\\\n=<>",
]

simple = st.builds(
    lambda wrapper, program, arguments: " ".join([wrapper + program, *arguments]),
    st.sampled_from(WRAPPERS),
    st.sampled_from(PROGRAMS),
    st.lists(st.sampled_from(ARGUMENTS), max_size=4),
)
lines = st.builds(
    lambda first, rest, end: first + "".join(joint + command for joint, command in rest) + end,
    simple | st.sampled_from(SETUPS),
    st.lists(st.tuples(st.sampled_from([" && ", "; ", " | ", " || ", "\n"]), simple), max_size=3),
    st.sampled_from(["", " &", " <<'E'\nprint('EOF')\nE"]),
)
soup = st.lists(st.sampled_from(FRAGMENTS) | st.sampled_from(sorted(TOOLS)), max_size=12).map(
    " ".join
)


def assert_round_trip(line):
    for work in line.parts:
        if work.role is not Role.SETUP:
            [again] = [part for part in read_line(work.text).parts if part.role is not Role.SETUP]
            assert (again.key, again.shape, again.family, again.runner) == (
                work.key,
                work.shape,
                work.family,
                work.runner,
            )
            assert compare(work, again).relation is Relation.SAME


@settings(max_examples=300)
@given(lines, st.sampled_from(["", "a", "/elsewhere"]), st.sampled_from(["", "/p"]))
def test_stored_text_gives_back_the_same_identity(command, cwd, root):
    assert_round_trip(read_line(command, cwd, root))


@settings(max_examples=300)
@given(st.text() | soup, st.text(max_size=5), st.none() | st.integers(-2, 255), st.text())
def test_no_input_crashes_reading_or_blaming(command, cwd, exit_code, output):
    line = read_line(command, cwd, "/p")

    outcomes = blame(line, exit_code, output, failure_shown=True)

    assert len(line.steps) == len(line.parts)
    assert all(outcome.work in line.parts for outcome in outcomes)


@pytest.mark.parametrize(
    ("command", "tools"),
    [
        ("cd a && python - <<'E' 2>&1 | tail -3 && b\nrm x\nE\nls", "cd python tail b ls"),
        ("a <<E; b\nx\nE", "a b"),
        ("a <<-E\n\tx\n\tE\nb", "a b"),
        ("a <<E\nnever closed", "a"),
        ("git commit -m \"$(cat <<'E'\nit's (so\nE\n)\" && git push", "git git"),
        ("a | b | c\nd | e | f -x\ng 2>&1 | h", "a b c d e f g h"),
        ("a 2>&1 <<< 'x'", "a"),
        ("if a; then b; else c; fi", "a b c"),
        ("a | while read x; do\n b\ndone", "a read b"),
        ("case $x in\n a|b) c ;;\nesac", "c"),
        ("time (a; b) && echo $((1 << 2))", "a b echo"),
        ("[REDACTED] a # b; c", "[REDACTED]"),
        ('py"test" a', "pytest"),
        ("echo 'x; Get-Item y'", "echo"),
        ("# only a comment", ""),
    ],
)
def test_commands_are_found_wherever_the_shell_would_run_them(command, tools):
    line = read_line(command)

    assert ([part.tool for part in line.parts], line.literal) == (tools.split(), False)


@pytest.mark.parametrize(
    "command",
    [
        "pytest 'unclosed",
        "a && && b",
        "Invoke-Pester -Path tests | Select-Object Name",
        "$env:A = $b; pytest",
        "echo " + "x" * 1_000_000,
        "(" * 2000 + "a" + " )" * 2000,
        "a;" * 50_000,
        "eval " + '"$(' * 5000,
        "sudo " * 100 + "a",
        "a\0b",
    ],
    ids=lambda command: repr(command[:20]),
)
def test_what_cannot_be_read_is_one_literal_part(command):
    line = read_line(command, "api")

    assert (line.literal, [part.role for part in line.parts]) == (True, [Role.WORK])
    assert len(line.parts[0].text) < 2000
    assert_round_trip(line)


def test_a_literal_is_keyed_on_its_folded_text():
    assert read_line("a  'b\n c").parts[0].key == "a 'b c"


@pytest.mark.parametrize(
    "template",
    ["python <<E\n{}\nE", "python -c '{}'", "pytest {}", "A='{}' make", "env A='{}' make"],
)
def test_long_text_is_cut_but_stays_distinct(template):
    one, other = (read_line(template.format("word " * 2000 + end)) for end in "12")

    assert not one.literal
    assert one.parts[0].cut
    assert len(one.parts[0].text) < 6100
    assert one.parts[0].key != other.parts[0].key
    assert_round_trip(one)


def test_threads_can_read_at_once():
    with ThreadPoolExecutor(8) as pool:
        read = list(pool.map(read_line, [f"cd d{n} && make" for n in range(400)]))

    assert [line.parts[1].directory for line in read] == [f"d{n}" for n in range(400)]


def test_no_pattern_in_the_table_matches_a_blank_line():
    assert [
        name for name, row in TOOLS.items() if row.telltale and re.search(row.telltale, "")
    ] == []


@settings(max_examples=500)
@given(
    st.lists(
        st.text("aZ09_./:,=-", min_size=1, max_size=6)
        | st.sampled_from(["&&", "&&", "cd", "test", "time", "in", "-k", "1e5", "0x1", "a=b", "."]),
        max_size=6,
    )
)
def test_the_short_cut_for_bare_words_gives_what_the_grammar_does(words):
    line = " ".join(["make", *words])

    assert parse_plain_words(line) in (None, parse_plain_words(line) and by_grammar(line))
    assert parse_plain_words("cd web && npm test") == by_grammar("cd web && npm test")
