"""Mask the identifiers that are made anew for each run: of requests, processes, pods and so on.

Each rule needs a label or an unmistakable shape. An identifier that could be the subject of the
error, such as a record's, is kept.
"""

from provalume.text.patterns import Hinted, verbose

# Kubernetes draws its suffixes from these, so that they never spell a word.
_POD = "[bcdfghjklmnpqrstvwxz2456789]"

_LABELLED = Hinted(
    "id|traceparent|cf-ray|root=1-",
    r"""
    ( (?i: (?<![a-z])(?:request|req|trace|span|correlation|session|invocation|execution|operation
                       |activity|container|connection|host)[\ _-]?id
         | \btraceparent | \bcf-ray | \bRoot(?==1-) ) ["']?(?:\ ?[:=]\ ?|\ )["']? )
    # A word such as `missing` is no identifier.
    (?= [\w+/=-]{0,200}?(?:\d|[a-z][A-Z]) | [A-Z]{16} ) [\w+/=-]++
""",
)
_COMPARED = verbose(r"(?i)assert|expect|\bwant")

_RULES = (
    (Hinted("req_", r"\b(req_)(?=[A-Za-z]*+\d)[A-Za-z\d]{14,}\b"), r"\1<id>"),
    (verbose(r"\b0[01][\dA-HJKMNP-TV-Z]{24}\b"), "<id>"),  # a ULID
    (Hinted("container", r"((?i:container):?\ ['\"]?)\d{12}\b"), r"\1<id>"),
    (Hinted("-", rf"(?<=[a-z\d])-{_POD}{{8,10}}-{_POD}{{5}}(?![\w-])"), "-<pod>"),
    (
        Hinted(
            "pod",
            rf"""
            (\b(?i:pods?)[\ /:=]{{1,2}}["']?[a-z][a-z\d-]{{0,60}}?)
            (?:-\d{{8}})?-{_POD}{{5}}(?![\w-])
        """,
        ),
        r"\1-<pod>",
    ),
    (Hinted("pytest-of-", r"\bpytest-of-[\w.-]+"), "pytest-of-<user>"),
    (Hinted("pytest-", r"(?<![\w-])pytest-\d+(?![\w.-])"), "pytest-<n>"),
    (
        Hinted(
            "/runs/|/job|/pipelines/|/builds/",
            r"(/(?:runs|jobs?|pipelines|builds)/)\d{6,}(?:/jobs?/\d+)?\b",
        ),
        r"\1<n>",
    ),
    (
        Hinted(
            "seed|-test.shuffle", r"""((?i:seed)["']?[\ =:]{1,3}|-test\.shuffle[\ =])-?\d++\b"""
        ),
        r"\1<n>",
    ),
    (
        Hinted(
            '(node:|kill: |pid"|pool-',
            r"""(\(node: | \bkill:\ \( | "p?pid":\ ? | \bpool-(?=\d+-thread))\d+""",
        ),
        r"\1<n>",
    ),
    (Hinted("#pid<", r"\#PID<\d+\.\d+\.\d+>"), "#PID<n>"),
    # Docker gives out addresses on its own networks in the order in which containers start.
    (Hinted("172.", r"\b172\.(?:1[7-9]|2\d|3[01])\.0\.\d{1,3}\b"), "<container>"),
    (Hinted("://", r"(://[\w.-]{1,100}:)(?:3[2-9]|[45]\d|6[0-5])\d{3}\b"), r"\1<port>"),
)
_MAY_HOLD_ONE = verbose(r"\d | (?i:id\b|pod) | pytest-of-")


def mask_identifiers(line: str) -> str:
    """Replace each such identifier in one line with a placeholder."""
    if not _MAY_HOLD_ONE.search(line):
        return line
    if not _COMPARED.search(line.replace("nexpected", "")):
        line = _LABELLED.sub(r"\1<id>", line)
    for pattern, replacement in _RULES:
        line = pattern.sub(replacement, line)
    return line
