"""Secrets under a name that proves little: an abbreviation or a query parameter.

`pat` is also a pattern and `key` also picks a row, so here the value must look the part.
"""

import re
from collections.abc import Iterator

from provalume.text.secrets.hints import WINDOW, after_hints
from provalume.text.secrets.names import is_secret_name
from provalume.text.secrets.values import (
    BARE,
    PROSE,
    Span,
    before_closer,
    compiled,
    is_generated,
    is_literal,
    is_password_like,
    starts,
)

_LONGEST_NAME = 80
_SHORTEST_WORD = 6
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

_NAME_HINTS = (
    *("pw", "psw", "psk", "pass", "cred", "mnemonic", "auth", "sec", "tok", "tkn", "pat", "key"),
    *("salt", "pepper", "_sk", "sess", "sid", "sig", "hmac", "code", "appid", "ticket", "jwt"),
)
# Most hints are part of a word such as `path` or `passed`, which is cheaper to see than to match.
_EVERYDAY_ENDINGS = ("h", "ch", "ed", "ED", "ion ", "tion", "ond", "tern", "ing")
# Each is matched against a name's words, in lower case and joined by `_`.
_PASSWORD_NAME = (
    r"(?:.*_)?(?:(?:db|root|admin|user|bind)?(?:pw|pwd)|pswd?|passw|passwrd|psk|passcode|creds?"
    r"|(?:db|root|admin|user|ssh|require|store|key|smtp|ftp|mysql|pg)pass|masterauth|mnemonic)$"
)
_KEY_NAME = (
    r"(?:.*_)?(?:pat|tok|tkn|sec|salt|pepper|hmac|jwt|(?:php|asp)?sessid|j?sessionid)$"
    r"|.+_(?:sk|key)$|x_session_id$|connect_sid$"
)
_OPEN_KEY_NAME = (
    r"(?:.*_)?(?:cache|public|pub|publishable|site|primary|foreign|partition|sort|range|hash|row"
    r"|idempotency|idempotence|dedupe?|unique|object|s_3|file|gpg|pgp|host|socket|query|lock|index"
    r"|lookup|routing|issue|project|item|node|task|job|build|store|storage|content|fingerprint)_key$"
)
_PARAMETER = (
    r"(?:.*_)?(?:sig|sign|signature)$|(?:key|code|auth|appid|app_id|ticket|sid|session|authcode)$"
)
# What may follow the name of a secret and leave it one, as in `DB_PASSWORD_STAGING`.
_QUALIFIER = (
    r"_(?:v_\d+|\d+|prod|production|staging|stage|dev|test|qa|uat|live|local|ci|ro|rw|admin|root"
    r"|primary|secondary|current|previous|plain|hex|raw)$"
)
_ASSIGNMENT = (
    r"""(?P<rest>[\w-]{0,30}+)(?P<sign>(?:\\?["'])?\]?[ \t]{0,20}+(?:=>|:=|=(?![=~])|:(?!:))"""
    r"""[ \t]{0,20}+|(?: [\w:]{1,30}+="[^"<>\n]{0,200}+"){0,4}+>| (?=[^\s=]))"""
)
_VALUE = (
    r"""(?:[bru]?(?P<quote>\\?["'`]))?"""
    rf"""(?P<value>(?(quote)(?:(?!(?P=quote))[^\n])++|{BARE}++))"""
)
_DIRECTIVES = ("requirepass", "masterauth", "rootpw", "bindpw")
# After these, as after a flag, a space is all that parts a name from its value.
_SETTERS = ("ENV ", "setenv ", "setx ", "set -x ", "set -gx ", "set -Ux ")


def aliased_secrets(text: str) -> Iterator[Span]:
    return after_hints(text, _NAME_HINTS, _assigned)


def _assigned(text: str, _hint: str, hint_end: int) -> Span | None:
    if text.startswith(_EVERYDAY_ENDINGS, hint_end):
        return None
    if not (separator := compiled(_ASSIGNMENT).match(text, hint_end, hint_end + WINDOW)):
        return None
    name_end, sign = separator.end("rest"), separator["sign"]
    before = text[max(name_end - _LONGEST_NAME, 0) : name_end]
    lead = before.rstrip(_NAME_CHARACTERS)
    name = before[len(lead) :]
    if sign == " " and not (
        name.startswith("-") or name.endswith(_DIRECTIVES) or lead.endswith(_SETTERS)
    ):
        return None
    if sign.endswith(">") and not sign.endswith("=>") and not starts(r"(?s).*<(?:\w+:)?$", lead):
        return None
    is_parameter = sign == "=" and lead.endswith(("?", "&", "&amp;"))
    if not (found := compiled(_VALUE).match(text, separator.end(), hint_end + WINDOW)):
        return None
    start, value = found.start("value"), _value_of(found)
    if not _is_secret(name, sign, value, is_parameter=is_parameter):
        return None
    return start, start + len(value), "signed-url" if is_parameter else "assignment"


def _value_of(found: re.Match[str]) -> str:
    if found["quote"]:
        return found["value"]
    # In an address, a key ends where the query starts.
    key = found["value"].partition("?")[0]
    return key if is_generated(key) else before_closer(found["value"])


def _is_secret(name: str, sign: str, value: str, *, is_parameter: bool) -> bool:
    if len(value) < _SHORTEST_WORD or not is_literal(value):
        return False
    whole = "_".join(compiled(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(name)).lower()
    words = compiled(_QUALIFIER).sub("", whole)
    is_known = (words != whole or sign.endswith(">")) and is_secret_name(words)
    if starts(_PASSWORD_NAME, words) or (is_known and not words.endswith(("token", "auth"))):
        is_variable = name.isupper() and sign == "=" and not words.endswith(("cred", "creds"))
        is_phrase = is_variable and starts(r"[a-z]++(?: [a-z]++)*+$", value)
        return is_password_like(value) or (is_phrase and not starts(PROSE, value))
    is_key = starts(_KEY_NAME, words) and not starts(_OPEN_KEY_NAME, words)
    is_named = is_known or is_key or (is_parameter and starts(_PARAMETER, words))
    return is_named and is_generated(value)
