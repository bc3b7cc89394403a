"""Every error that Provalume raises on purpose. A message names the cause and the next step."""


class ProvalumeError(Exception):
    """The root of Provalume's errors."""


class ValidationError(ProvalumeError):
    """An argument, an id or a setting cannot be used. Nothing was written."""


class UnknownId(ValidationError):
    """No memory or event has the id that was given."""


class BudgetExceeded(ProvalumeError):
    """A digest's budget is too small even for its banner."""


class StoreError(ProvalumeError):
    """The store cannot be opened, read or written."""


class SchemaVersionError(StoreError):
    """The store or an event has a format that this release does not know."""


class IntegrityError(StoreError):
    """Stored data is damaged."""


class PolicyViolation(ProvalumeError):
    """A named rule refused the request."""

    def __init__(self, message: str, *, rule: str = "", memory_id: str = "") -> None:
        super().__init__(message)
        self.rule = rule
        self.memory_id = memory_id


class TrustError(PolicyViolation):
    """The evidence or the actor does not allow this change of trust."""


class ScopeError(PolicyViolation):
    """The request reaches outside this project."""


class InterchangeError(ProvalumeError):
    """Records from outside this store cannot be read."""


class UnknownRecordVersion(InterchangeError):
    """A record has a version that this release does not know."""


class SignatureError(InterchangeError):
    """A signature does not verify."""


class RemoteError(ProvalumeError):
    """A git remote cannot be reached, or turned a request down."""


class PathConfinementError(ValidationError):
    """A path leads outside the project."""


class EmbedderUnavailable(ValidationError):
    """Vector search was asked for, and is not available."""


def describe(error: Exception) -> str:
    """Any error as one of ours reads: the cause, then the next step."""
    if isinstance(error, ProvalumeError):
        return str(error)
    return f"Unexpected {type(error).__name__} ({error}): run `provalume doctor`."
