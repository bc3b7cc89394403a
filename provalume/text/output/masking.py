"""Reduce the statement of a failure to what stays the same each time it happens.

A number is kept unless its context shows that it varies, because a missed match costs less than
calling two faults the same.
"""

from provalume.text.memo import memo
from provalume.text.output.causes.launch_noise import is_wrappers_line
from provalume.text.output.causes.patterns import BANNER, PASSED, PROGRESS, RELAY, TRAILER, TROUBLE
from provalume.text.output.prefixes import strip_stamp
from provalume.text.output.run_identifiers import mask_identifiers
from provalume.text.patterns import Hinted, verbose

_SEGMENT = r"""[^\s/\\:'"`‘’“”()\[\]<>,;|=]"""
# Directories named with a space are only recognised where a separator follows the last word.
_DIRECTORY = rf"{_SEGMENT}++(?:\ [A-Z(]{_SEGMENT}*+\)?){{0,2}}[/\\]++"
# Routes and system files are the same on every machine, and their directories tell them apart.
ABSOLUTE_DIRECTORY = verbose(rf"""
    (?<![\w.~…/\\<>)\]}}*@%+-]) (?<!GET\ )(?<!PUT\ )(?<!POST\ )(?<!PATCH\ )(?<!DELETE\ )
    (?: file:///?(?:[A-Za-z]:/)? | [A-Za-z]:[/\\]++ | [~…]/ | /(?!/|api/|v\d+/|etc/|dev/) )
    (?:{_DIRECTORY})*+ (?={_SEGMENT})
""")
_IN_TEMPORARY_DIRECTORY = Hinted(
    "tmp|temp|t/|t\\",
    r"""
    ([/\\](?i:tmp|temp|T)[/\\]+(?:job-\d+/)?[\w.-]{0,40}?)
    (?: \d{3,} | (?<=[-_.])(?=[a-z_]{0,7}[A-Z\d])\w{6,12} ) (?=(?:\.\w{1,5})?(?![\w./\\-]))
""",
)
_TEMPORARY_NAME = Hinted(
    "tmp|temp|.o|.s|go-build|rustc|pip-",
    r"""
    \b(?: te?mp[._-](?=[a-z]*+[A-Z\d])[A-Za-z\d]{6,} | tmp\.[a-z]{10} | tmp\w{8}
    | cc\w{6}(?=\.[os]\b)
        | go-build\d+ | rustc(?=[a-z]*+[A-Z\d])\w{6} | pip-[a-z-]{3,20}-\w{8} )\b
    | \.tmp\w{6}\b
""",
)
# With no extension, a path in these positions is the checkout itself, whose name varies too.
_CHECKOUT = Hinted(
    "…/",
    rf"""
    ( (?: \b(?:in|at|from|under|within|inside|root|rootdir|cwd|repository|project|workspace)
        | (?<!create\ )(?<!open\ )(?<!remove\ )(?<!or\ )\bdirectory ):?\ ['"`‘(]? | \( )
    …/(?:(?!\.\w){_SEGMENT})++(?!\.\w|:\d)
""",
)
_RELATIVE_LOCATION = verbose(rf"""
    (?<![^\s('"\[]) (?:{_SEGMENT}++[/\\])++
    (?= {_SEGMENT}++ (?: :\[?\d | \(\d+[,)] | "?[,:]?\ line\ \d ) )
""")

_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:\ ?(?:Z|[AP]M|UTC|GMT|[+-]\d\d:?\d\d))?"
_DURATION = r"""(?<![\w.])(?:\d+[hm]\ ?){0,2}\d++(?:\.\d++)?\ ?
    (?:[nµμum]?s|m?secs?|(?:milli)?seconds?|min(?:ute)?s?)\b"""
_EPHEMERAL = r"(?:3[2-9]|[45]\d|6[0-5])\d{3}\b"

# Each rule is a pattern and its replacement. Times go first, as they look like line numbers.
_VOLATILE = (
    (Hinted("-", r"(?i)\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b"), "<id>"),
    (
        verbose(rf"""
            (?<!\d)(?: \d{{4}}[-/]\d\d[-/]\d\d[T\ _]\d\d[:_-]?\d\d(?:[:_-]?\d\d(?:[.,_]\d+)?)?
                       (?:Z|\ ?[+-]\d\d:?\d\d)?
                     | 20\d{{6}}[T_-]?\d{{6}}Z? | 1[6-9]\d{{8}}(?:\d{{3}}){{0,3}}(?:\.\d+)?(?!\d) )
            | \b(?:[A-Z][a-z]{{2}},?\ +){{1,2}}\d\d?\ (?:[A-Z][a-z]{{2}}\ \d{{4}}\ )?{_CLOCK}
            | \b[IWEF]\d{{4}}\ {_CLOCK}\ +\d+ | (?<![\w:.]){_CLOCK}(?![:\d])
        """),
        "<time>",
    ),
    (
        Hinted(
            "in |after |took |for |elapsed|(|[",
            rf"((?:\b(?:in|after|took|for|elapsed:?)\ |[(\[](?:<\ )?)){_DURATION}",
        ),
        r"\1<elapsed>",
    ),
    (
        verbose(rf"""
            ( (?:localhost|\d\.\d{{1,3}}|\]|::1?|\ |\.(?:com|net|org|local|internal)):
            | (?i:port)\W{{1,3}} | [\d:t]',\ ) {_EPHEMERAL}
        """),
        r"\1<port>",
    ),
    (
        verbose(r"""
            ( (?<!:/)(?:\.[A-Za-z]\w{0,9}+(?<!\.com)(?<!\.org)(?<!\.net)(?<!\.local)(?<!\.internal)
              | [a-z]file | std(?:in)>? | [a-z]> | \[eval\] | \bline ) )
            (?: :\d+(?:[:.]\d+)?(?:-[\d.]+)?(?![\d/]) | \(\d+(?:,\d+)+\) | \(\d+\)(?=\ ?:)
              | :\[\d+,\d+\] ) (?:\ -(?=\ )|:)?
        """),
        r"\1:",
    ),
    (
        verbose(
            r"^\d+:\d+\ | ^\d+\)\ | ^\d+\ -\ | (?<=^not\ ok\ )\d+ | ^\#\d+\ | ^\d+(?=:\ |\ *\|)"
        ),
        "",
    ),
    (
        Hinted(
            "line|col|char|position|offset|id|process|thread|worker|goroutine|seed|job|attempt|transaction|gw",
            r"""(?i)
            \b( (?:lines?|col(?:umn)?|char(?:acter)?|position|offset|p?pid|tid|process|thread|worker
                  |goroutine|seed|job|attempt|transaction)[\ =:\#-]{1,3} | gw )
            \d++(?:[:-]\d+)?\b
        """,
        ),
        r"\1<n>",
    ),
    (Hinted("sh:", r"^(?:\S*/)?(?:ba|da|z|a)?sh:(?:\ (?:line\ <n>|\d+):)?"), "sh:"),
    (
        Hinted(
            "<n>:| panicked|==",
            r"(?<=<n>:)\ +\d+(?=\ [A-Z]) | (?<=')\ \(\d+\)(?=\ panicked) | ==\d+==",
        ),
        "",
    ),
    (Hinted("[", r"(?<=<time>\ )\[\d+\] | (?<=\w)\[\d+\](?=:\ ) | \[\d+:(?:0x)?[\da-f]+\]"), ""),
    # Eight digits from 8 or C are a Windows status code rather than an address.
    (
        Hinted("0x", r"\b0x(?![8cC][\da-fA-F]{7}\b)[\da-fA-F]{6,}\b | (?<=\+)0x[\da-f]+"),
        "<address>",
    ),
    (Hinted("0x|<address>|...", r"(?<=\w)\(\{?(?:0x|<address>|\.\.\.)[^()]*+\)$"), "()"),
    (Hinted("@|..", r"(?<=\w@)[\da-f]{5,8}\b | \b[\da-f]{7,40}\.{2,3}[\da-f]{7,40}\b"), "<id>"),
    (verbose(r"(?<![A-Za-z\d])(?=\d*+[a-f])(?=[a-f]*+\d)[\da-f]{7,}+(?![A-Za-z\d])"), "<id>"),
    (Hinted("commit |apply |revert |at ", r"\b((?:commit|apply|revert|at)\ )\d{7}\b"), r"\1<id>"),
    (Hinted("<dir>|resolving:", r"\ v\d[\w.]*+(?=\ \(<dir>\)) | (?<=resolving:\ )\S+"), ""),
    (Hinted("<time>", r"^\[?<time>\]?\  | (?<=<time>)[_-]\d{4,}\b"), ""),
)
# What the rules above look for. Most lines hold none of it.
_MAY_VARY = verbose(r"\d | sh: | @ | \(\{?(?:\.\.\.|<address>) | resolving:")
_DIGIT = verbose(r"\d")
_ANY_DURATION = verbose(_DURATION)
_ASSERTION = verbose(r"(?i)assert|expect|received|actual|\bgot\b|\bwant|\bleft:|\bright:")
_PADDING = verbose(r"([-=_*.~!─━⎯])\1{3,}")

# pytest states one failure as a section and again as a summary line, cut to the terminal's width.
_SUMMARY = Hinted(
    "failed |error ", r"^(?:FAILED|ERROR)\ ([^\s:]+\.py)(?:::(\S.*?))?(?:\ -\ (.*))?$"
)
_PYTEST_MARK = verbose(r"^(?:E\ +)?(?:AssertionError:\ (?=assert\ ))?")

_WORD = verbose(r"[^\W\d_][\w']*+")
_PLACEHOLDER = verbose(r"<[a-z]+> | ^\S+:\ line\b | \(s\)")
_VALUE = verbose(r"""['"`‘]\w | \w\ [=!]==?\ \S | \b(?i:error|status|http):?\ [45]\d\d\b""")
_BARE_EXCEPTION = verbose(r"[\w.]*(?:Error|Exception|Interrupt|Exit):?$")
_GENERIC_WORDS = frozenset(
    """
    a abort aborted aborting above after all an and are assert assertion assertionerror assertions
    at bailing bash be been below build builds by call caused check checked checks child code
    collection command compilation compile complete completed configuring core deselected details
    detected did done due dumped duration during e elifecycle encountered ended err error errored
    errors example examples exception execution exit exited exiting expected fail failed failing
    failure failures false fatal fault file files filtered finished following for found generated
    go had has have ignored in incomplete info information informations inspected internal
    interrupted is issue issues it job killed last log logs make measured message more most ms no
    non none not note npm occurred of offense offenses oh ok on one or out output pass passed
    passing pending previous problem problems process ran recent result results return returned
    run runs s script seconds see segmentation sh short signal sigkill sigsegv sigterm skipped skips
    snapshots some something source status step stop stopped stopping subprocess success
    successful successfully suite suites summary task terminated test tests the there time timed
    timeout to todo total traceback true try unexpected unknown warning warnings was went were what
    with wrong xfailed xpassed zero
    """.split()  # noqa: SIM905
)


def mask(cause: str) -> str:
    """Return the cause without paths, positions, times, ids and padding that vary by run."""
    lines = (_mask_line(part) for line in cause.split("\n") for part in _unfold_summary(line))
    # Line breaks go too, since some tools wrap their messages to the terminal.
    return " ".join(line for line in lines if line)


def is_boilerplate(line: str) -> bool:
    """Tell whether a line is only a count, a verdict or another tool's stock trailer."""
    if TRAILER.match(line):
        return True
    words = _WORD.findall(_PLACEHOLDER.sub(" ", line).lower())
    return _GENERIC_WORDS.issuperset(words) and not (words and _VALUE.search(line))


def identifies(line: str) -> bool:
    """Tell whether one stripped line says enough to identify an error."""
    if is_wrappers_line(line):
        return False
    line = _unprefixed(line).strip()
    if PASSED.search(line) or (PROGRESS.match(line) and not TROUBLE.search(line)):
        return False
    masked = _mask_line(line)
    return not (is_boilerplate(line) or is_boilerplate(masked) or _BARE_EXCEPTION.match(masked))


def _unprefixed(line: str) -> str:
    return BANNER.sub("", RELAY.sub("", strip_stamp(line)))


def _unfold_summary(line: str) -> list[str]:
    """Rewrite a pytest summary line as the section that it summarises."""
    summary = _SUMMARY.match(line.strip())
    if not summary:
        return [line]
    path, test, message = summary.groups("")
    if not message or message.endswith("..."):
        return [f"FAILED {path.rpartition('/')[2]}::{test}"]
    return [test.replace("::", "."), message]


@memo
def _mask_line(line: str) -> str:
    line = " ".join(_unprefixed(line.strip()).split())
    line = mask_identifiers(_mask_paths(_PYTEST_MARK.sub("", line)))
    for pattern, replacement in _VOLATILE if _MAY_VARY.search(line) else ():
        line = pattern.sub(replacement, line)
    if _DIGIT.search(line) and not _ASSERTION.search(line):
        line = _ANY_DURATION.sub("<elapsed>", line)
    # Compilers choose their quotation marks by locale.
    line = line.replace("‘", "'").replace("’", "'")
    return " ".join(_PADDING.sub(" ", line).split())


def _mask_paths(line: str) -> str:
    line = _TEMPORARY_NAME.sub("TMP", line)
    if "/" not in line and "\\" not in line:
        return line
    line = _IN_TEMPORARY_DIRECTORY.sub(r"\1TMP", line)
    line = _CHECKOUT.sub(r"\1<dir>", ABSOLUTE_DIRECTORY.sub("…/", line))
    return _RELATIVE_LOCATION.sub("", line.replace("…/", ""))
