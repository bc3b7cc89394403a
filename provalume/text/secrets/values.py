"""What a value looks like: where it ends, and whether it is spelled out or only stands for one."""

import re
from functools import cache

Span = tuple[int, int, str]  # start, end, family


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def starts(pattern: str, text: str) -> bool:
    return compiled(pattern).match(text) is not None


VARIABLE = r"\\?\$(?:[{(]|env:|(?:[A-Z_][A-Z0-9_]*+|[a-z_][A-Za-z_]*+|\d)(?![\w$@!#]))"
_REFERENCE = VARIABLE + (
    r"|%(?:\(\w+\))?[srv]$|%\w+%$|#?\{(?:\{|[\w.\[\]'\"()!:]*+(?:\}|$))|<[\w -]*+(?:>|$)"
    r"|(?:[\W_]*+|[xX]{3,}+|\[(?:REDACTED|FILTERED|MASKED|HIDDEN)\]?)$"
    r"|(?i:none|null|nil|undefined|true|false|yes|no|on|off|required|redacted)\.*+$"
)
PATH = r"(?:~|\.\.?)/|[A-Za-z]:[\\/]|/(?:[a-z.][a-z0-9_.-]++|Users)(?:/|$)"
CODE = (
    r"[A-Za-z_][A-Za-z_.:]*+(?:(?:64|256|_\w++)[A-Za-z_.]*+)?"
    r"(?:\((?:[^()]*+[()]|[A-Za-z_.,=]*+$)|\[(?:[^\]]*+\]|$))"
    r"|(?:self|this|cls|os|process|settings|config|args|options|request|var|secrets|env)\."
)
# A count, a shell's `${NAME:?}`, a place in a file, a Maven coordinate or an address.
NOT_A_SETTING = r"\d{1,3}$|\?|[\w./-]+\.[a-z]{1,4}:|\d+:|(?:jar|pom):|https?://"
# An option, a format, a date, a file, a member, a type or an algorithm.
_TECHNICAL = (
    r"[-%<{(\[*&\\]|\d{4}-\d\d-|[\w./-]+\.[a-z_]{1,20}$|\w+\.\w+\(|[a-z]+(?:_[a-z]+)+\d?$"
    r"|(?i:u?int|float|utf|sha|md|aes|rsa|base|argon|pbkdf|varchar|password|ed)[-_(]?\d+[a-z)]{0,2}$"
)
PROSE_WORD = (
    r"(?i:an?|the|is|was|and|or|not|to|for|in|if|with|must|can|option|flag|argument|value|text"
    r"|str|string|secretstr|bytes|int|bool|boolean|number|any|object|dict|optional|missing|empty"
    r"|invalid|incorrect|wrong|unset|set|unknown|ok|error|denied|expired|failed|passed|skipped"
    r"|changed|updated|rejected|found|hidden|enabled|disabled|read|write|include|inherit)"
)
PROSE = PROSE_WORD + r"\.?$"

# A separator ends an unquoted value only where something else follows: `a&b` may be a password.
BARE = r"""(?:[^\s"'`\\&;,|<>]++|\\[^\s"'\\nrt]|\\ |[&;,](?![&;\s"'\\]|$|[\w .-]{1,30}=))"""
# How a shell spells an apostrophe between single quotes.
APOSTROPHE = r"""'(?:"'"|\\')'"""
QUOTED = rf""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\n]|{APOSTROPHE})*+'"""
WORD = rf"(?P<secret>{QUOTED}|(?!-){BARE}++)"


def before_closer(value: str) -> str:
    """End an unquoted value at the bracket that closes the call or list around it."""
    closer = compiled(r"[)\]}]{1,8}+(?:[:.,(\[]|$)").search(value)
    return value[: closer.start()] if closer else value


def is_literal(value: str) -> bool:
    """Tell a value that is spelled out from a variable, a placeholder or the stump of either."""
    return not value.endswith("…") and not starts(_REFERENCE, value)


def is_random(value: str) -> bool:
    """Tell generated text from words: it mixes letters with digits, or keeps changing case."""
    return starts(r"(?=\D*+\d)[^A-Za-z]*+[A-Za-z]|.*?(?:[a-z]{1,2}[A-Z]{1,3}){3}", value[:200])


def is_random_literal(value: str) -> bool:
    return is_literal(value) and is_random(value)


def is_key_like(value: str) -> bool:
    """Tell a key from a hyphenated name that starts alike, such as `sk-learn-0-24-wheels`."""
    return starts(r".*?[A-Za-z0-9]{16}", value[:200]) or (is_random(value) and not value.islower())


def is_generated(value: str) -> bool:
    """Tell a key of 16 characters or more from a name, a path, a date or a version."""
    if not starts(r"[\w+/=.~%-]{16,}+$", value) or not is_random(value) or starts(PATH, value):
        return False
    head = value[:200]
    if not head.islower() and starts(r"(?:[A-Z]?[a-z]{2,}+|\d++|[_./-])++$", head):
        return False
    changes = compiled(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])").findall(head)
    return len(changes) * 7 >= len(head)


def is_password_like(value: str) -> bool:
    """Tell what a person or a program would choose as a password from a word, a count or code."""
    if not starts(r"[!-~]{6,}+$", value) or not is_literal(value):
        return False
    if is_generated(value):
        return True
    if any(starts(it, value) for it in (PATH, CODE, NOT_A_SETTING, _TECHNICAL)):
        return False
    return value.isdigit() or is_random(value) or starts(r"[A-Za-z]++[!#@$%^*]++[A-Za-z]", value)
