"""Local, git-aware memory for coding agents, in which trust comes from evidence.

Names load when first used, so that importing the package costs next to nothing.
"""

from provalume._version import __version__

# As `typing.TYPE_CHECKING`, without the import.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from provalume.audit.report import AuditReport, ProjectionStats
    from provalume.briefing.briefing import Briefing
    from provalume.capture.run import RunResult
    from provalume.client import Provalume
    from provalume.conversation.asynchronous import AsyncConversation
    from provalume.conversation.conversation import Advice, Conversation
    from provalume.errors import (
        BudgetExceeded,
        EmbedderUnavailable,
        IntegrityError,
        InterchangeError,
        PathConfinementError,
        PolicyViolation,
        ProvalumeError,
        RemoteError,
        SchemaVersionError,
        ScopeError,
        SignatureError,
        StoreError,
        TrustError,
        UnknownRecordVersion,
        ValidationError,
    )
    from provalume.model.enums import (
        Applicability,
        EventType,
        IntegrationState,
        MemoryType,
        ResolutionStatus,
        ReviewState,
        ScopeLevel,
        Source,
        TrustState,
        VerificationState,
    )
    from provalume.model.events import Event
    from provalume.model.labels import DIGEST_BANNER
    from provalume.model.memories import Memory, Scope
    from provalume.preflight.results import PreflightMatch, PreflightResult
    from provalume.proposals.queue import Proposal
    from provalume.recall.digest import Digest
    from provalume.recall.evidence import Transition
    from provalume.recall.provenance import Provenance
    from provalume.recall.results import Explanation, RecallResult, ScoreBreakdown
    from provalume.recall.search import RecallResponse
    from provalume.recall.specs import EventFilter, MemoryFilter, RankingPolicy, RecallQuery
    from provalume.review.duplicates import DuplicatePlan
    from provalume.track.fact_checks import VerifyReport
    from provalume.track.report import ScanReport

# Searched in order for a public name, cheapest first.
_HOMES = (
    "errors",
    "model.enums",
    "client",
    "model.events",
    "model.memories",
    "model.labels",
    "preflight.results",
    "audit.report",
    "recall.results",
    "recall.specs",
    "recall.digest",
    "recall.evidence",
    "capture.run",
    "track.report",
    "track.fact_checks",
    "recall.provenance",
    "recall.search",
    "proposals.queue",
    "review.duplicates",
    "briefing.briefing",
    "conversation.conversation",
    "conversation.asynchronous",
)

__all__ = [
    "DIGEST_BANNER",
    "Advice",
    "Applicability",
    "AsyncConversation",
    "AuditReport",
    "Briefing",
    "BudgetExceeded",
    "Conversation",
    "Digest",
    "DuplicatePlan",
    "EmbedderUnavailable",
    "Event",
    "EventFilter",
    "EventType",
    "Explanation",
    "IntegrationState",
    "IntegrityError",
    "InterchangeError",
    "Memory",
    "MemoryFilter",
    "MemoryType",
    "PathConfinementError",
    "PolicyViolation",
    "PreflightMatch",
    "PreflightResult",
    "ProjectionStats",
    "Proposal",
    "Provalume",
    "ProvalumeError",
    "Provenance",
    "RankingPolicy",
    "RecallQuery",
    "RecallResponse",
    "RecallResult",
    "RemoteError",
    "ResolutionStatus",
    "ReviewState",
    "RunResult",
    "ScanReport",
    "SchemaVersionError",
    "Scope",
    "ScopeError",
    "ScopeLevel",
    "ScoreBreakdown",
    "SignatureError",
    "Source",
    "StoreError",
    "Transition",
    "TrustError",
    "TrustState",
    "UnknownRecordVersion",
    "ValidationError",
    "VerificationState",
    "VerifyReport",
    "__version__",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for home in _HOMES if name in __all__ else ():
            if value := getattr(import_module(f"provalume.{home}"), name, None):
                globals()[name] = value
                return value
        raise AttributeError(f"module 'provalume' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
