"""An audit as CI reads it: GitHub's annotations and job summary, and GitLab's report."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from provalume.audit.claims.results import Doubt
from provalume.audit.report import AuditReport, Finding
from provalume.model import labels
from provalume.text.plain_text import clean, one_line

# GitHub drops a summary of more than 1 MiB.
_MOST_SUMMARISED = 100
_GITHUB_LEVELS = {"error": "error", "warning": "warning", "info": "notice"}
_GITLAB_LEVELS = {"error": "major", "warning": "minor", "info": "info"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


class _Remark(NamedTuple):
    check: str
    severity: str
    text: str
    path: str | None
    line: int | None = None


def _remarks(report: AuditReport) -> Iterator[_Remark]:
    for it in report.ledger_findings:
        if it.severity != "info":
            yield _Remark(it.check, it.severity, _said(it), it.detail.get("path"))
    for doubt in report.claims.doubts if report.claims else ():
        yield _Remark("claims", doubt.severity, _quoting(doubt), doubt.path, doubt.line)


def _said(finding: Finding) -> str:
    return one_line(clean(finding.message))


def _quoting(doubt: Doubt) -> str:
    return clean("\n".join([doubt.headline, *labels.quoted(doubt.quotation)]))


def annotations(report: AuditReport) -> Iterator[str]:
    """GitHub Actions workflow commands, each of which stays on its one line."""
    for it in _remarks(report):
        given = {"title": f"Provalume {it.check}", "file": it.path, "line": it.line}
        where = ",".join(f"{k}={str(v).translate(_IN_PROPERTY)}" for k, v in given.items() if v)
        command = f"::{_GITHUB_LEVELS[it.severity]} {where}::{it.text.translate(_IN_MESSAGE)}"
        yield labels.inert(command)


def job_summary(report: AuditReport, verdict: str) -> str:
    """Markdown. All but the headings is in code blocks, where nothing links or mentions anyone."""
    claims = report.claims
    opening = [verdict, *([claims.summary(), *claims.notes] if claims else ())]
    opening += [_said(it) for it in report.ledger_findings if it.message not in verdict]
    blocks = ["## Provalume", _code("\n".join(opening[:_MOST_SUMMARISED]))]
    doubts = claims.doubts if claims else ()
    for it in doubts[:_MOST_SUMMARISED]:
        blocks.append(f"### {it.severity.capitalize()}: {it.kind} `{it.memory_id[:12]}`")
        blocks.append(_code(f"{it.where}\n{_quoting(it)}"))
    if more := len(doubts[_MOST_SUMMARISED:]):
        blocks.append(f"The log lists {more:,} more.")
    return "\n" + "\n\n".join(blocks) + "\n"


def _code(text: str) -> str:
    text = clean(text)
    fence = "`" * (1 + max([2, *map(len, re.findall("`+", text))]))
    return f"{fence}text\n{text}\n{fence}"


def code_quality(report: AuditReport) -> str:
    """GitLab's code quality report, in which every entry needs a file and a line."""
    from hashlib import sha256  # It loads OpenSSL, which an audit otherwise does without.

    entries = [
        {
            "description": one_line(it.text),
            "check_name": f"provalume-{it.check}",
            "fingerprint": sha256(ascii((it.path, it.text)).encode()).hexdigest(),
            "severity": _GITLAB_LEVELS[it.severity],
            "location": {"path": it.path, "lines": {"begin": it.line or 1}},
        }
        for it in _remarks(report)
        if it.path
    ]
    return json.dumps(entries, indent=2) + "\n"
