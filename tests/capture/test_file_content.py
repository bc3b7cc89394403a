import sys

import pytest

from provalume.text.shell import read_line
from provalume.text.shell.content import strip_content
from tests.support import REDIS, fail, match, stored_bytes, succeed

WORDS = "Wilhelmina"
WRITERS = [
    "cat > a.csv <<'EOF'\n1,{}\nEOF",
    "cat <<-A > a && cat <<B >> b\n\t{}\n\tA\n{}\nB",
    "cat > a.csv <<EOF\r\n{}\r\nEOF\r",
    "python - <<'EOF'\nprint(\"it's {}\")\nEOF",
    "git commit -m \"$(cat <<'EOF'\n{}\nEOF\n)\"",
    "git apply <<'EOF'\n+++ b/a.py\n+{}\nEOF",
    "apply_patch '*** Begin Patch\n*** Add File: a\n+{}\n*** End Patch'",
    "echo {} > a",
    "echo é {}>a",
    ">a echo $(date) {}",
    "printf '%s\\n' \"{}\" >> a",
    "echo {} | sudo tee -a a >/dev/null",
    "echo {} | base64 -d > a",
    "echo {} | (cd src && cat > a)",
    "echo {} | ssh box 'cat > a'",
    "tee a <<< '{}'",
    "cat >a <<<{}",
    "{{ echo one; echo {}; }} > a",
    "for i in 1 2; do echo {} $i; done >> a",
    "if true; then echo {} > a; fi",
    "BODY='{}'; echo \"$BODY\" > a",
    "X=$(echo {} | tee a)",
    "sed -i s/a/{}/ a",
    "sed -i '' -e 's/a/b/' -e 's/c/{}/' a",
    "sed -Ei.bak --expression='2a {}' a",
    "sed 's/a/{}/' a > b",
    "find . -name '*.py' -exec sed -i 's/a/{}/' {{}} +",
    "git ls-files | xargs perl -pi -e 's/a/{}/'",
    "perl -i.bak -pe 's/a/{}/' a",
    "jq '.name = \"{}\"' a > b",
    "python -c \"open('a', 'w').write('{}')\"",
    "uv run python3 -c \"print('{}')\" > a",
    "node -e \"require('fs').writeFileSync('a', process.argv[1])\" {}",
    "bash -lc 'cat > a <<EOF\n{}\nEOF'",
    'docker exec box sh -c "echo {} > a"',
    "ssh box 'echo {} > a'",
    "cp <(printf {}) a",
    "wc $(echo {} > a)",
    "doppler run --command='echo {} > a'",
    "sh -c 'echo {}' > a",
    "echo it's; cat > a <<EOF\n{}\nEOF",
    "Set-Content -Path a -Value {}",
    "@'\n{}\n'@ | Out-File a",
    "cat > a <<EOF\n" + "{} and more\n" * 2 + "x\n" * 110_000 + "EOF",
    "echo {} " + "x " * 110_000 + "> a",
]
LINES = [it.format(WORDS, WORDS) for it in WRITERS]


@pytest.mark.parametrize("line", LINES, ids=[it[:40] for it in WRITERS])
def test_what_a_line_writes_is_never_stored(pv, line):
    whole = f"{line}\npytest"
    pv.observe(command=whole, exit_code=1, output=REDIS, run_id="r")
    pv.observe(command=whole, exit_code=None, run_id="r")
    pv.observe(command=whole, exit_code=0, run_id="r")
    fail(pv, line), fail(pv, whole)
    assert pv.preflight(command=whole).warning_event_id
    succeed(pv, whole)
    pv.record_event("agent.failure_report", payload={"command": whole}, source="agent")

    assert WORDS not in "".join(it.body for it in pv.events(limit=100))
    stripped = strip_content(line).line
    assert strip_content(stripped).line == stripped
    assert stripped != strip_content(line.replace(WORDS, "Other")).line


@pytest.mark.parametrize(
    "line",
    [
        "pytest -q > out.log 2>&1; echo done",
        'pytest > out.log; echo "exit: $?" >> out.log',
        "echo start && make 2>/dev/null | sed -n '1,5p'",
        "echo y | ./setup | tee log",
        "python -c 'import cart; print(open(\"a\").read(), 1 << 2)'",
        "python -m pytest -p no:cacheprovider tests/test_write.py > log",
        "python manage.py dumpdata -e auth > dump.json",
        "python -c '" + "a; " * 600 + "'",
        "grep -c 'a > b' cart.py",
        "psql shop <<< 'select 1'",
        "Get-Content a | Select-String 'b'",
    ],
)
def test_a_line_that_holds_no_content_is_stored_as_typed(pv, line):
    assert fail(pv, line).payload["command"] == line


def test_the_steps_around_dropped_content_keep_their_results(pv):
    fail(pv)
    edit, passed = pv.observe(command=f"cat > a.py <<EOF\n{WORDS}\nEOF\npytest", exit_code=0)

    assert edit.payload == {"files": ["a.py"]}
    assert passed.payload["work"] == ["pytest"]
    assert match(pv).resolved


def test_content_that_the_line_prints_back_is_not_kept_as_output(pv):
    line = f"echo {WORDS} | tee a && cat -n a && pytest"
    pv.observe(command=line, exit_code=1, output=f"{WORDS}\n     1\t{WORDS}\n{REDIS}")

    assert WORDS not in "".join(it.body for it in pv.events())
    assert match(pv).failure_evidence == REDIS


def test_a_step_without_its_program_stays_distinct_and_closes_nothing(pv):
    one, other = (f"python - <<EOF\nimport {it}\nEOF" for it in ("redis", "yaml"))
    (failed,) = pv.observe(command=one, exit_code=1, output=REDIS)
    assert read_line(failed.payload["command"]).parts[0].cut
    assert match(pv, one).confidence > max(
        (it.confidence for it in pv.preflight(command=other).matches), default=0
    )

    for line in (other, one):
        pv.observe(command=line, exit_code=0)
    assert not match(pv, one).what_later_worked


@pytest.mark.parametrize(
    ("line", "payload"),
    [
        ("cp .env.example .env", {"files": [".env"], "work": ["cp .env.example .env"]}),
        ("cp a b docs/", {"files": ["docs/a", "docs/b"], "work": ["cp a b docs/"]}),
        ("cd web && sed -i 's/a/b/' a.js ../b.js", {"files": ["web/a.js", "b.js"]}),
        ("echo a | tee -a notes.md", {"files": ["notes.md"]}),
        ("git apply <<E\n--- a/cart.py\n+++ b/cart.py\n+x\nE", {"files": ["cart.py"]}),
        ("cat > /tmp/try.py <<E\nx\nE", {}),
        ("git stash pop", {"work": ["git stash pop"]}),
    ],
)
def test_an_edit_names_its_files_and_keeps_a_step_that_can_be_run(pv, line, payload):
    assert [it.payload for it in pv.observe(command=line, exit_code=0)] == [payload]


def test_a_run_stores_no_content(repo, tracked):
    tracked.run(["sh", "-c", f"cat > a.csv <<EOF\n{WORDS}\nEOF\ntest -s a.csv"])
    tracked.run([sys.executable, "-c", f"open('b.csv', 'w').write('{WORDS}')"])

    assert len(tracked.events(event_types=["verification.passed"])) == 2
    assert WORDS.encode() not in stored_bytes(repo.path / ".provalume")
