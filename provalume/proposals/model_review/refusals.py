"""Why the reviewer's endpoint gave no verdict, in our own words.

An endpoint's error could repeat the key or the draft, so it is read for its cause and never kept.
"""

import re

from provalume.errors import ProvalumeError

MODERATED = "flagged the draft in moderation"
_NO_CREDIT = "says that the account or the key is out of credit"

# Providers disagree on the status of each of these, so the error's words come first.
_BY_WORDS = (
    (r"insufficient_quota|insufficient credits|credit balance", _NO_CREDIT),
    (r"flagged_input|moderation|content_filter|content_policy|prompt injection", MODERATED),
    (
        r"model_not_found|not a valid model|invalid.model|no endpoints found"
        r"|model\b.{0,200}?(?:not found|does not exist)",
        "does not have the model: check its name, or pull it",
    ),
    (r"context.(?:length|size|window)", "found the request too long for the model"),
    (r"loading model", "is still loading the model"),
    (
        r"unsupported.(?:value|parameter)|unrecognized request argument",
        "does not accept a field of the request: check extra_body",
    ),
)
_BY_STATUS = {
    401: "refused the key",
    402: _NO_CREDIT,
    403: "refused the key",
    404: "has nothing at that address: check that url is whole",
    429: "is limiting requests",
}


class NoAnswer(ProvalumeError):
    """The endpoint gave no verdict. The message is fit to journal."""


def refusal_cause(status: int | None, error: str) -> str:
    """What the endpoint did, as the rest of a sentence that starts with "The endpoint"."""
    if status in (401, 402):
        return _BY_STATUS[status]
    said = error.lower()
    named = (cause for words, cause in _BY_WORDS if re.search(words, said))
    return next(named, _BY_STATUS.get(status or 0, "failed"))
