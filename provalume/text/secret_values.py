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
