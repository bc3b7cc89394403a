"""How long the tests in this folder go on, and two ways of running the program."""

import io
import os
import random
import subprocess
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest import mock

import pytest

from provalume.cli.app import dispatch
from provalume.cli.shared.exits import run_guarded
from tests.support import PROGRAM

# Read on import, since each test starts by clearing the environment.
STRESS = os.environ.get("PROVALUME_STRESS") == "1"
MOST_MEMORY = 1 << 30
MOST_CPU_SECONDS = 20


class Ran(NamedTuple):
    status: int
    said: str


def rounds(short, long):
    return long if STRESS else short


def run(*arguments):
    """A command in this process. An error that we did not mean is raised, and not worded."""
    said, words = io.StringIO(), [*map(str, arguments)]
    debug = mock.patch.dict(os.environ, PROVALUME_DEBUG="1")
    with debug, redirect_stdout(said), redirect_stderr(said):
        status = run_guarded(lambda: dispatch(words), as_json="--json" in words)
    return Ran(status, said.getvalue())


def capped(*arguments, stdin=subprocess.DEVNULL):
    """A command in a child, which the system stops if it takes too much memory or processor."""
    resource = pytest.importorskip("resource")

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))

    words = [*PROGRAM, *map(str, arguments)]
    done = subprocess.run(words, stdin=stdin, capture_output=True, preexec_fn=cap, timeout=300)
    said = (done.stdout + done.stderr).decode(errors="replace")
    assert done.returncode >= 0, f"stopped by signal {-done.returncode}"
    assert "Unexpected" not in said and "Traceback" not in said, said
    return Ran(done.returncode, said)


SPLINTERS = [
    *(b"\0", b"\xff", b"\xef\xbb\xbf", b"\xed\xa0\x80", b"\r", b"\n", b"\\", b'"', b"'", b"`"),
    *(b"$(", b"${", b"((", b"<<E\n", b"&&", b"|", b";", b"{", b"[", b"}", b"]", b"<", b">", b"&"),
    *(b"\x1b[", b"\x1b]0;", b"\\ud800", b"null", b"-1", b"1e999", b"9" * 5_000, b"--", b"="),
    *(it.encode() for it in ("\u202e", "\u2028", "İ", "ß", "٣", "²", "日本語", "🙂")),
]


def mangled(chance: random.Random, raw: bytes, others=()) -> bytes:
    """A few cuts, repeats, flipped bits and splices."""
    for _ in range(chance.randint(1, 4)):
        start = chance.randint(0, len(raw))
        end = min(len(raw), start + chance.choice([0, 1, 1, 3, 10, 100]))
        middle = chance.choice(
            [
                b"",
                chance.choice(SPLINTERS),
                chance.choice(SPLINTERS) * chance.choice([1, 2, 40]),
                raw[start:end] * chance.choice([2, 50]),
                bytes(it ^ 1 << chance.randrange(8) for it in raw[start:end]),
                chance.choice(others or [raw])[: chance.randrange(200)],
            ]
        )
        raw = raw[:start] + middle[:20_000] + raw[end:]
    return raw
