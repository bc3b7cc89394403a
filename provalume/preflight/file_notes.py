"""The facts, decisions and how-tos about the files that a preflight question names."""

from collections.abc import Sequence

from provalume._project import Project
from provalume.model.contexts import is_capped
from provalume.model.enums import Applicability, TrustState
from provalume.preflight.matcher import ABOUT_FILE, MOST_MATCHES
from provalume.preflight.results import CITES_FILE, NAMES_FILE, PreflightMatch
from provalume.recall.assessment import assess
from provalume.text.plain_text import shorten
from provalume.track.mentions import Mention, mentions_of
from provalume.track.viewpoint import Viewpoint

_LONGEST_SHOWN = 600


def file_notes(
    project: Project, paths: Sequence[str], branch: str | None
) -> list[tuple[PreflightMatch, str]]:
    """Each with its label, as recall gives it. Those with no reason for caution come first."""
    found: dict[str, Mention] = {}
    for mention in (it for path in paths for it in mentions_of(project, project.directory(path))):
        if mention.memory.trust_state is not TrustState.QUARANTINED:
            found.setdefault(mention.memory.memory_id, mention)
    # One more than is shown tells that there are more.
    mentions = sorted(found.values(), key=_rank)[: MOST_MATCHES + 1]
    if not mentions:
        return []
    results = assess(project, Viewpoint(project, branch), [it.memory for it in mentions])
    notes = []
    for mention, result in zip(mentions, results, strict=True):
        applies, cautions = result.explanation.applicability, result.explanation.warnings
        doubted = cautions and applies is Applicability.CURRENT
        match = PreflightMatch(
            memory_id=result.memory_id,
            memory_type=result.memory_type,
            failure_signature="",
            previous_attempt=mention.path,
            failure_evidence=shorten(result.text, _LONGEST_SHOWN),
            what_later_worked="",
            resolution_commit_sha="",
            resolved_at=None,
            resolved=False,
            applicability=Applicability.UNCERTAIN if doubted else applies,
            provenance=result.provenance_summary,
            trust_state=result.trust_state,
            occurrences=1,
            match_reasons=(CITES_FILE if mention.cited else NAMES_FILE, *cautions),
            confidence=ABOUT_FILE,
        )
        notes.append((match, result.trust_label))
    return sorted(notes, key=lambda it: it[0].applicability is not Applicability.CURRENT)


def _rank(mention: Mention) -> tuple[bool, bool]:
    return is_capped(mention.memory), not mention.cited
