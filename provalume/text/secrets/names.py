"""Secrets known by the name they are given: in a setting, a flag, a pair or a sentence."""

import re
from collections.abc import Iterator
from functools import lru_cache

from provalume.text.memo import memo
from provalume.text.secrets.values import (
    APOSTROPHE,
    BARE,
    CODE,
    NOT_A_SETTING,
    PATH,
    PROSE,
    VARIABLE,
    Span,
    before_closer,
    compiled,
    is_literal,
    is_random,
    starts,
)

_LONGEST_NAME = 80
_WEIGHED = 200  # characters of an unquoted value that decide whether it is a secret

_NAME_HINTS = ("pass", "pwd", "secret", "token", "key", "credential", "auth")
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_SECRET_NAME = (
    r"(?:.*(?:password|passwd|pass_?phrase|secret|token)|(?:.*_)?(?:pwd|pass|credentials?|auth)"
    r"|(?:.*_)?(?:api|access|secret|private|signing|encryption|master|account|auth|license|app"
    r"|client|subscription|ssh|deploy)_?key|(?:.*_)?(?:authorization|cookie))"
    r"(?:_(?:value|base|b_64|base_64|data|prod|dev|test|old|new|confirmation|\d+))?$"
)
# Switches, lexers, language models and page cursors use the same words.
_HARMLESS_NAME = (
    r"(?:no|ask|has|is|use|with|show|skip|prompt|requires?|allow)_"
    r"|(?:.*_)?(?:next|prev|page|continuation|cancel|cancellation|max|per|first|last|start|end"
    r"|bos|eos|pad|unk|sep|cls|mask|stop|unexpected|expected)_?token$"
    r"|(?:.*_)?(?:first|second|last|single|one|multi|render|compiler|should|must|proxy)_pass$"
)
# Any other `SERVICE_KEY` is a credential only when its value looks generated.
_MAYBE_KEY = r"(?!.*(?:CACHE|PUBLIC|PRIMARY|FOREIGN|PARTITION|IDEMPOTENCY|OBJECT|GPG|HOST)_KEY)"
_EVERYDAY_NAME = r"(?:token|secret)$|(?:.*_)?(?:credentials?|auth)$|pass$|pwd$"
_NAME_END = r"(?:word|wd|[_-]?phrase|s)?+(?:_[a-z0-9]{1,12}+|\d{1,2}+|value|base)?+"
# The ways in which a value follows its name. The first three need more to be true: see `_sign`.
_SEPARATOR = (
    r"""(?P<sign>(?P<field>\\?["']?[,\r\n]\s{0,80}+\\?["']?value\\?["']?:[ \t]{0,8}+)"""
    r"""|(?P<below>["']?:[ \t]{0,8}+(?:[|>][-+]?)?\r?\n[ \t]{1,80}+)"""
    r"""|(?P<pair>["'], ?(?=b?["']))"""
    r"""|(?:\\?["'])?\]?[ \t]{0,40}+(?:=>|:=|:-|=(?![=~])|:(?!:))[ \t]{0,40}+"""
    r"""|"[ \n]?value="| is |[ \t]{1,8}+(?=[^\s=]))"""
)
_QUOTED_VALUE = (
    r"""(?:(?:str|string) = )?[bru]?(?P<quote>\\?["']|\"\"\")(?![\s"']|[,;:)\]}]++(?:\s|$))"""
    rf"""(?P<value>(?:(?=(?P=quote)){APOSTROPHE}|(?!(?P=quote))(?:\\.|.))++)"""
)
_BARE_VALUE = rf"(?![\[({{])(?P<value>{BARE}++)"
_FIELD = r"""(?is).*\b(?:name|key)\\?["']?: *\\?["']?$"""
_WHOLE_LINE = r"""(?:"[^"\n]*+"|'[^'\n]*+'|\S++(?<!:))[ \t\r]*+(?:\n|$)"""
_PAIR_END = r"""b?["'](?![A-Z0-9_]++["'])[^"'\n]{1,200}+["'][)\]]"""


@lru_cache(maxsize=1024)
def _snake_case(name: str) -> str:
    return "_".join(compiled(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(name)).lower()


@memo
def is_secret_name(name: str) -> bool:
    """Tell whether a string stored under this key is a credential, whatever it looks like."""
    letters = "".join(filter(str.isalpha, name[-_LONGEST_NAME:])).lower()
    if not any(hint in letters for hint in (*_NAME_HINTS, "cookie")):
        return False
    words = _snake_case(name[-_LONGEST_NAME:])
    return starts(_SECRET_NAME, words) and not starts(_HARMLESS_NAME, words)


def named_secrets(text: str) -> Iterator[Span]:
    # Unlike `str.lower`, this keeps every character at its position.
    lowered = text.lower() if text.isascii() else text.encode("ascii", "replace").lower().decode()
    for hint in [hint for hint in _NAME_HINTS if hint in lowered]:
        pattern, position = compiled(hint + _NAME_END + _SEPARATOR), 0
        while found := pattern.search(lowered, position):
            position = found.end()
            if not compiled(VARIABLE).match(text, position) and (span := _assignment(text, found)):
                position = span[1]
                yield span


def _assignment(text: str, separator: re.Match[str]) -> Span | None:
    name_end, value_start = separator.span("sign")
    before = text[max(name_end - _LONGEST_NAME, 0) : name_end]
    name = before[len(before.rstrip(_NAME_CHARACTERS)) :]
    is_secret = is_secret_name(name)
    if not is_secret and not (name.endswith("_KEY") and starts(_MAYBE_KEY, name)):
        return None
    quoted = compiled(_QUOTED_VALUE).match(text, value_start)
    found = quoted or compiled(_BARE_VALUE).match(text, value_start, value_start + _WEIGHED)
    if found is None or (sign := _sign(text, separator, name)) is None:
        return None
    start, value = found.start("value"), found["value"] if quoted else before_closer(found[0])
    if not is_literal(value) or starts(PATH, value):
        return None
    if not is_secret:
        verdict = len(value) >= 16 and starts(r"[\w+/=-]+$", value) and is_random(value)
    elif quoted:
        verdict = _is_quoted_secret(name, sign, value)
    else:
        after = text[start + len(value) : start + len(value) + 40]
        verdict = not starts(CODE, found[0]) and _is_bare_secret(name, sign, value, after)
    if not verdict:
        return None
    if not quoted and (whole := compiled(_BARE_VALUE).match(text, start)):
        value = before_closer(whole[0])
    return start, start + len(value), "flag" if name.startswith("-") else "assignment"


def _sign(text: str, separator: re.Match[str], name: str) -> str | None:
    """Give the sign that a separator amounts to, or None if no value of the name follows."""
    name_end, value_start = separator.span("sign")
    if not (separator["field"] or separator["below"] or separator["pair"]):
        return text[name_end:value_start]
    name_start = name_end - len(name)
    lead = text[max(name_start - _LONGEST_NAME, 0) : name_start]
    if separator["field"]:
        return ("=" if name.isupper() else ": ") if starts(_FIELD, lead) else None
    if separator["pair"]:
        # A header or a variable. Lower-case names in a tuple are more often a form's fields.
        is_pair = (name.isupper() or "-" in name[1:]) and starts(r"""(?s).*[(\[]b?["']$""", lead)
        return " " if is_pair and compiled(_PAIR_END).match(text, value_start) else None
    # A key starts its line, unlike the name in `if password:`, and its value is indented further.
    indent = lead.rpartition("\n")[2]
    is_key = starts(r"""[ \t-]*+["']?$""", indent)
    is_inside = len(separator["below"].rpartition("\n")[2]) > len(indent)
    is_alone = is_key and is_inside and compiled(_WHOLE_LINE).match(text, value_start)
    return ": " if is_alone else None


def _is_quoted_secret(name: str, sign: str, value: str) -> bool:
    is_spoken = sign.strip() in ("", "is") and not name.startswith("-")
    # A parser's `Unexpected token: 'else'` has neither a quoted name nor an equals sign.
    if is_spoken or (sign.strip() == ":" and name.lower() in ("token", "pass")):
        return _is_generated(name, value)
    return not name.lower().endswith(("auth", "credentials")) or is_random(value) or ":" in value


def _is_bare_secret(name: str, sign: str, value: str, after: str) -> bool:
    """Weigh an unquoted value: the less its sign looks like a setting, the more it must show."""
    if starts(NOT_A_SETTING, value):
        return False
    if name.startswith("--") and (sign == "=" or sign.isspace()):
        is_usage = value.isupper() and starts(r"[A-Z_]+$", value)
        return sign == "=" or not (value[0] == "-" or is_usage or starts(PROSE, value))
    if sign.strip() in ("", "is"):
        return name.lower() != "pass" and _is_generated(name, value)
    words = _snake_case(name)
    is_identifier = starts(r"[A-Za-z_][A-Za-z_.]*+$", value) and not is_random(value)
    if sign == "=" and not words.endswith("auth"):
        is_argument = value == name or starts(r"\)|,(?:\s|$)|,…", after)
        return name.isupper() or not (is_identifier and is_argument)
    if starts(_EVERYDAY_NAME, words):
        return words != "pass" and _is_generated(name, value)
    if not starts(r"[A-Za-z_][A-Za-z_.'-]*+[.:]?$", value) or is_random(value):
        return True
    # A plain word is a setting when it ends its line, unless it is a verdict, a type or a variable.
    is_variable = "=" in sign and (is_secret_name(value) or starts(r".*[_.]", value))
    is_last = starts(r"""[ \t]*+(?:\n|$)|[ \t]++#|["']""", after)
    return is_last and not is_variable and not starts(PROSE, value)


def _is_generated(name: str, value: str) -> bool:
    """Tell whether a value beside a name in running text is too odd to be one of its words."""
    shortest = 7 if starts(r"(?i).*(?:passw|secret|pwd)", name) else 12
    is_phrase_or_file = starts(r".*(?:[\s(]|\.[a-z]+$)", value)
    return len(value) >= shortest and is_random(value) and not is_phrase_or_file
