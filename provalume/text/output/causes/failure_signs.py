"""Judge whether an output shows a failure."""

from provalume.text.output.causes import patterns as patterns
from provalume.text.output.causes.blocks import has_stack
from provalume.text.output.causes.environment import is_environmental
from provalume.text.output.causes.lines import OutputLine, classify, own_lines, unrelayed
from provalume.text.patterns import verbose

_ENDING_LINES = 3
_UNSPOKEN = ("frame", "advice", "excerpt", "boilerplate", "wrapper")

FAILED = verbose(r"""
    ^\W*+(?:(?:Tests?|Test\ (?:Suites|Files)|Found):?\ +)?(?:\d+\ [a-z]+,\ ){0,6}
        [1-9]\d*\ (?:failed|failing|errors?|failures?)
        (?: $ | [.,] | \ in\ | \ [|(] | \ generated | \ during | \ occurred )
    | ^FAILED(?:\ \(|$) | ^FAIL(?:$|\ +\S+\ +(?:[\d.]+s|\[)) | ^---\ FAIL: | ^FAILURES!
    | ^test\ result:\ FAILED | \bBUILD\ FAIL(?:ED|URE)\b | ^Build\ FAILED | ^Failed!\ +-
    | ^Result:\ FAIL | ^[\#ℹ]\ fail\ [1-9] | ^✖\ \d+\ problems?\ \([1-9] | ^ninja:\ build\ stopped
    | ^\S*make(?:\[\d+\])?:\ \*\*\*\ (?!.*\(ignored\)) | ^error:\ (?:could\ not\ compile|aborting)
    | ^Tests\ run:\ \d+,\ +Failures:\ (?:[1-9]|0,\ Errors:\ [1-9]) | ^The\ following\ tests\ FAILED
    | ^(?:FAILED|ERROR)\ [^\s:]+\.py(?:::|$|\ -\ ) | ^(?:FAIL|ERROR):\ \w+\ \([\w.]+\)
    | ^A\ complete\ log\ of\ this\ run | ^hint:\ See\ PEP\ 668 | ^Automatic\ merge\ failed
    | ^\d+\ FAILED\ TESTS?$ | ^not\ ok\ \d(?!.*\#\ (?i:todo|skip)) | ^SUMMARY:\ \w+Sanitizer
    | ^\S+\.go:\d+:\d+:\  | ^\S+\.py:\d+:\d+:\ [EF]\d{3}\b
""")
_SUCCEEDED = verbose(r"""
    ^\W*+(?:Test\ \w+:?\ +)?(?:\d+\ [a-z]+,\ ){0,3}\d+\ (?:passed|passing)\b | ^OK(?:$|\ \()
    | ^PASS$
    | ^test\ result:\ ok | \bBUILD\ SUCCESS | ^[Bb]uild\ succeeded | ^Passed!\ +- | ^Result:\ PASS
    | ^Success(?::|fully\ (?:installed|built)) | ^(?i:all\ (?:\w+\ ){0,2}passed) | ^[\#ℹ]\ fail\ 0
    | ^\d+\ \w+,\ (?:\d+\ assertions,\ )?0\ failures | ^ok\ +\S+\ +(?:[\d.]+s|\(cached)
    | ^Finished\ .*target\(s\)
""")
_STOPPED = verbose(r"""
    (?:[a-z_./][\w./+-]*:\ )?(?:fatal|error|ERROR|FATAL):\ +\S(?!.*dependency\ resolver) | E:\ [A-Z]
    | [a-z][\w-]*:\ .*:\ (?:No\ such\ file\ or\ directory|Permission\ denied)$
    | Can't\ locate\ \S+\ in
    | \S+:\ (?:(?:line\ )?\d+:\ )?\S+:\ (?:command\ not\ found|not\ found|Permission\ denied)$
    | \S*python[\d.]*:\ (?:No\ module\ named|can't\ open\ file) | curl:\ \(\d+\)
    | (?:\S+:\ line\ \d+:\ +\d+\ )?(?:Segmentation\ fault|Aborted\ +\(core)
""")

_TOP_LEVEL = verbose(r'File\ ".*",\ line\ \d+(?:$|,\ in\ (?:<module>|_run_module_as_main))')


def shows_failure(output: str) -> bool:
    """Tell whether an output plainly shows that its command failed, whatever the exit status.

    The last verdict decides, since passing suites print the failures that they provoke. Without
    a verdict, it takes a compiler's error, or an error or a crash at the very end.
    """
    printed = own_lines(output)
    # Most outputs end with their verdict, and then no line need be classified.
    last = next(filter(None, (unrelayed(it).strip() for it in reversed(printed))), "")
    if (verdict := _verdict(last)) is not None:
        return verdict
    lines = [line for line in classify(printed) if line.body]
    spoken = 0
    for at in range(len(lines) - 1, -1, -1):
        line = lines[at]
        if (verdict := _verdict(line.body)) is not None:
            return verdict
        if line.kind == "diagnostic" and not line.indent:
            return True
        if spoken < _ENDING_LINES and _is_crash(lines, at):
            return True
        if not spoken and (_is_last_word(line) or _ends_traceback(lines, at)):
            return True
        if line.kind in ("chatter", "verbose", "passed", "logged"):
            spoken = _ENDING_LINES
        elif line.kind not in _UNSPOKEN and not line.indent:
            spoken += 1
    return False


def _verdict(body: str) -> bool | None:
    """Whether a line says that its command failed. None if it is no verdict."""
    return True if FAILED.search(body) else False if _SUCCEEDED.search(body) else None


def _is_crash(lines: list[OutputLine], at: int) -> bool:
    line = lines[at]
    if line.indent or line.kind in ("chatter", "warning"):
        return False
    if line.body.startswith(("panic: ", "thread 'main'", "fatal: ")):
        return True
    is_thrown = line.kind == "exception" or line.body.startswith(("Error:", "Error ["))
    return is_thrown and has_stack(lines, at) and not (at and lines[at - 1].kind == "logged")


def _is_last_word(line: OutputLine) -> bool:
    if line.indent or line.kind in ("chatter", "warning") or not _STOPPED.match(line.body):
        return False
    # Scripts print `ERROR: ...` for exceptions that they catch.
    return not line.body.startswith("ERROR:") or is_environmental(line.body)


def _ends_traceback(lines: list[OutputLine], at: int) -> bool:
    """Tell whether a line closes a Python traceback that nothing introduced as handled."""
    if lines[at].indent or not patterns.RAISED.match(lines[at].body):
        return False
    start = at
    while start and lines[start - 1].indent:
        start -= 1
    # An uncaught exception unwinds to the top level; a printed one starts where it was caught.
    if not _TOP_LEVEL.match(lines[start].body):
        return False
    introduction = lines[start - 2] if start >= 2 else None
    return introduction is None or not (
        introduction.kind == "logged" or introduction.body.startswith("Exception ignored")
    )
