"""The request to the reviewer's endpoint. This is imported only when there is one to make."""

import http.client
import json
import math
import re
import threading
import time
import urllib.error
import urllib.request
from concurrent.futures import Future
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import NamedTuple

from provalume._version import __version__
from provalume.model.sentences import counted
from provalume.model.values import Json
from provalume.proposals.model_review.refusals import NoAnswer, refusal_cause
from provalume.proposals.model_review.reviewer import Reviewer
from provalume.text.file_input import read_at_most

LARGEST_REPLY = 1 << 20
_LONGEST_ERROR = 8_192


class _Reply(NamedTuple):
    status: int
    body: bytes
    # Seconds, if the endpoint said when to come back.
    retry_after: float | None = None


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    # Following one would send the text, and the key, to a place that the user did not name.
    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def post(reviewer: Reviewer, key: str, body: Json) -> bytes:
    """The body of a successful reply. `Retry-After` is honoured once, within the time-out."""
    deadline = time.monotonic() + reviewer.timeout
    reply = _exchange(reviewer, key, body, deadline)
    if reply.retry_after is not None and time.monotonic() + reply.retry_after < deadline:
        time.sleep(reply.retry_after)
        reply = _exchange(reviewer, key, body, deadline)
    if reply.status >= 300:
        raise NoAnswer(_refusal(reply))
    return reply.body


def _exchange(reviewer: Reviewer, key: str, body: Json, deadline: float) -> _Reply:
    reply: Future[_Reply] = Future()

    def exchange() -> None:
        try:
            reply.set_result(_post(reviewer, key, body))
        except Exception as error:
            reply.set_exception(error)

    # A socket's own time-out starts again with every byte, and does not cover looking up a name.
    threading.Thread(target=exchange, daemon=True).start()
    try:
        return reply.result(deadline - time.monotonic())
    except (OSError, http.client.HTTPException, ValueError) as error:
        cause = error.reason if isinstance(error, urllib.error.URLError) else error
        if isinstance(cause, TimeoutError):
            raise NoAnswer(f"No answer came within {reviewer.timeout:g} seconds.") from None
        why = getattr(cause, "strerror", None) or type(cause).__name__
        raise NoAnswer(f"The exchange failed ({why}).") from None


def _post(reviewer: Reviewer, key: str, body: Json) -> _Reply:
    headers = {"Content-Type": "application/json", "User-Agent": f"provalume/{__version__}"}
    headers |= {"Authorization": f"Bearer {key}"} if key else {}
    # What is said to stay on this machine must not go out through a proxy.
    proxies = urllib.request.ProxyHandler({} if reviewer.is_loopback else None)
    opener = urllib.request.build_opener(proxies, _NoRedirects)
    request = urllib.request.Request(reviewer.url, json.dumps(body).encode(), headers)
    try:
        with opener.open(request, timeout=reviewer.timeout) as response:
            too_long = NoAnswer("The reply was over 1 MiB.")
            return _Reply(response.status, read_at_most(response, LARGEST_REPLY, too_long))
    except urllib.error.HTTPError as error:
        with error:
            wait = _seconds(error.headers.get("Retry-After", "")) if error.code >= 400 else None
            return _Reply(error.code, error.read(_LONGEST_ERROR), wait)


def _seconds(retry_after: str) -> float | None:
    """The header holds a number of seconds or a date."""
    if re.fullmatch(r"[0-9]{1,9}(?:\.[0-9]+)?", retry_after.strip()):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(retry_after):
            return max(mktime_tz(date) - time.time(), 0)
    return None


def _refusal(reply: _Reply) -> str:
    if reply.status < 400:
        return f"The endpoint redirected (HTTP {reply.status}), which is never followed."
    cause = refusal_cause(reply.status, reply.body.decode(errors="replace"))
    wait = math.ceil(reply.retry_after or 0)
    later = f" It asks for a wait of {counted(wait, 'second')}." if wait else ""
    return f"The endpoint {cause} (HTTP {reply.status}).{later}"
