"""One request to the reviewer's endpoint. This is imported only when there is one to make."""

import http.client
import json
import threading
import urllib.error
import urllib.request
from concurrent.futures import Future

from provalume._version import __version__
from provalume.errors import ProvalumeError
from provalume.model.values import Json
from provalume.proposals.model_review.reviewer import Reviewer
from provalume.text.file_input import read_at_most

LARGEST_REPLY = 1 << 20


class NoAnswer(ProvalumeError):
    """The endpoint could not be reached, or gave no usable reply.

    The message is ours. An endpoint's own error could repeat the key, and is never kept.
    """


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    # Following one would send the text, and the key, to a place that the user did not name.
    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def post(reviewer: Reviewer, key: str, body: Json) -> bytes:
    reply: Future[bytes] = Future()

    def exchange() -> None:
        try:
            reply.set_result(_post(reviewer, key, body))
        except Exception as error:
            reply.set_exception(error)

    # A socket's own time-out starts again with every byte, and does not cover looking up a name.
    threading.Thread(target=exchange, daemon=True).start()
    try:
        return reply.result(reviewer.timeout)
    except urllib.error.HTTPError as error:
        error.close()
        raise NoAnswer(_refusal(error.code)) from None
    except (OSError, http.client.HTTPException, ValueError) as error:
        cause = error.reason if isinstance(error, urllib.error.URLError) else error
        if isinstance(cause, TimeoutError):
            raise NoAnswer(f"No answer came within {reviewer.timeout:g} seconds.") from None
        why = getattr(cause, "strerror", None) or type(cause).__name__
        raise NoAnswer(f"The exchange failed ({why}).") from None


def _post(reviewer: Reviewer, key: str, body: Json) -> bytes:
    headers = {"Content-Type": "application/json", "User-Agent": f"provalume/{__version__}"}
    headers |= {"Authorization": f"Bearer {key}"} if key else {}
    # What is said to stay on this machine must not go out through a proxy.
    proxies = urllib.request.ProxyHandler({} if reviewer.is_loopback else None)
    opener = urllib.request.build_opener(proxies, _NoRedirects)
    request = urllib.request.Request(reviewer.url, json.dumps(body).encode(), headers)
    with opener.open(request, timeout=reviewer.timeout) as response:
        return read_at_most(response, LARGEST_REPLY, NoAnswer("The reply was over 1 MiB."))


def _refusal(status: int) -> str:
    if 300 <= status < 400:
        return f"The endpoint redirected (HTTP {status}), which is never followed."
    known = {401: "refused the key", 403: "refused the key", 429: "is limiting requests"}
    return f"The endpoint {known.get(status, 'failed')} (HTTP {status})."
