"""A warning as text: the banner, then one short aligned block for each match."""

from collections.abc import Mapping, Sequence

from provalume.model.enums import Applicability, MemoryType
from provalume.model.labels import DIGEST_BANNER, quoted
from provalume.model.sentences import counted, failure_story, times
from provalume.preflight.results import CITES_FILE, DISCOURAGES, FORBIDS, NAMES_FILE, PreflightMatch

MOST_SHOWN = 3
_LABEL_WIDTH = 12

_APPLIES = {
    Applicability.CURRENT: "yes",
    Applicability.HISTORICAL: "no, it is history",
    Applicability.CROSS_SCOPE: "unknown: it was seen on another branch",
    Applicability.UNCERTAIN: "unknown",
}


def summarise(
    matches: Sequence[PreflightMatch],
    trust: Mapping[str, str],
    *,
    more: bool,
    likely: str,
    blocks: bool,
) -> str:
    """Word the matches as one warning.

    `trust` has each memory's label. `likely` says why the command is likely to fail, if so.
    """
    # Beside a failure that stands, or a certain one, old failures that were mended are noise.
    first = matches[0]
    shown = [it for it in matches if it is first or not it.resolved][:MOST_SHOWN]
    if first.confidence == 1 and first.match_reasons[0] not in (FORBIDS, DISCOURAGES):
        shown = [it for it in shown if it.confidence == 1]
    sections = [DIGEST_BANNER, *("\n".join(_block(it, trust[it.memory_id])) for it in shown)]
    if likely:
        rules = sum(it.match_reasons[0] in (FORBIDS, DISCOURAGES) for it in shown)
        sections.insert(1 + rules, f"Likely to fail: {likely}.")
    if more:
        sections.append("More records are not shown: see `provalume recall`.")
    elif len(matches) > len(shown):
        sections.append(f"{counted(len(matches) - len(shown), 'more record')} not shown.")
    if first.match_reasons[0] == FORBIDS:
        sections.append("Do not run it: the hooks and `provalume run` deny it.")
    elif blocks:
        sections.append("Blocked, as asked: this error is certain, repeated and unresolved.")
    else:
        sections.append("This is only a warning: nothing was blocked.")
    return "\n\n".join(sections)


def _block(match: PreflightMatch, trust: str) -> list[str]:
    if match.match_reasons[0] in (CITES_FILE, NAMES_FILE):
        heading = "This is on record about the file."
        rows = [("File", quoted(match.previous_attempt)), ("Says", quoted(match.failure_evidence))]
    elif match.match_reasons[0] in (FORBIDS, DISCOURAGES):
        heading = f"{match.match_reasons[0].capitalize()}."
        rows = [("Rule", quoted(match.failure_evidence))]
    elif match.memory_type is MemoryType.DECISION:
        heading = "A decision rejected this."
        rows = [("Rejected", quoted(match.previous_attempt))]
        rows.append(("In full", quoted(match.failure_evidence)))
    elif not match.failure_signature:
        heading = f"A review found fault here{', since resolved' if match.resolved else ''}."
        rows = [("Finding", quoted(match.failure_evidence))]
    else:
        since = ", and has passed since" if match.resolved else ""
        heading = f"This failed {times(match.occurrences)} before{since}."
        worked = match.what_later_worked.splitlines()
        story = quoted(failure_story(match.previous_attempt, match.failure_evidence, worked))
        heading = "\n  ".join([heading, *story])
        rows = [] if worked else [("What worked", ["nothing yet"])]
    rows += [
        ("Applies here", [_APPLIES[match.applicability]]),
        ("Source", [match.provenance]),
        ("Trust", [f"{trust} (memory {match.memory_id[:12]})"]),
        ("Confidence", [f"{match.confidence:.2f} ({'; '.join(match.match_reasons)})"]),
    ]
    return [heading] + [
        f"  {label if index == 0 else '':<{_LABEL_WIDTH}}  {line}"
        for label, lines in rows
        for index, line in enumerate(lines)
    ]
