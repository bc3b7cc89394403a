"""Replace credentials by a marker, and leave the rest of a command or an error as it was.

A secret is known by its shape (`_SHAPES`) or by the name it is given (`_assigned`). The audit
redacts stored text again and expects to find nothing, so a marker is never a finding, and
neither is a named value that ends in `…`: it may be what is left of a harmless one.

Every pattern starts with a literal hint, which lets the engine skip through a long log and lets
most calls compile nothing. What follows a hint is bounded or cannot be scanned twice.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

MARKER = "[REDACTED]"
_MAX_PASSES = 8
_Span = tuple[int, int, str]  # start, end, family


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def _starts(pattern: str, text: str) -> bool:
    return _compiled(pattern).match(text) is not None


# Values

_REFERENCE = (
    r"\\?\$(?:[{(]|env:|(?:[A-Z_][A-Z0-9_]*+|[a-z_][A-Za-z_]*+|\d)(?![\w$@!#]))"
    r"|%(?:\(\w+\))?[srv]$|%\w+%$|#?\{(?:\{|[\w.\[\]'\"()!:]*+(?:\}|$))|<[\w -]*+(?:>|$)"
    r"|(?:[\W_]*+|[xX]{3,}+|\[(?:REDACTED|FILTERED|MASKED|HIDDEN)\]?)$"
    r"|(?i:none|null|nil|undefined|true|false|yes|no|on|off|required|redacted)\.*+$"
)
_PATH = r"(?:~|\.\.?)/|[A-Za-z]:[\\/]|/(?:[a-z.][a-z0-9_.-]++|Users)(?:/|$)"
_CODE = (
    r"[A-Za-z_][A-Za-z_.:]*+(?:(?:64|256|_\w++)[A-Za-z_.]*+)?"
    r"(?:\((?:[^()]*+[()]|[A-Za-z_.,=]*+$)|\[(?:[^\]]*+\]|$))"
    r"|(?:self|this|cls|os|process|settings|config|args|options|request|var|secrets|env)\."
)
# A count, a shell's `${NAME:?}`, a place in a file, a Maven coordinate or an address.
_NOT_A_SETTING = r"\d{1,3}$|\?|[\w./-]+\.[a-z]{1,4}:|\d+:|(?:jar|pom):|https?://"
_PROSE = (
    r"(?i:an?|the|is|was|and|or|not|to|for|in|if|with|must|can|option|flag|argument|value|text"
    r"|str|string|secretstr|bytes|int|bool|boolean|number|any|object|dict|optional|missing|empty"
    r"|invalid|incorrect|wrong|unset|set|unknown|ok|error|denied|expired|failed|passed|skipped"
    r"|changed|updated|rejected|found|hidden|enabled|disabled|read|write|include|inherit)\.?$"
)

# A separator ends an unquoted value only where something else follows: `a&b` may be a password.
_BARE = r"""(?:[^\s"'`\\&;,|<>]|\\[^\s"'\\nrt]|\\ |[&;,](?![&;\s"'\\]|$|[\w .-]{1,30}=))"""
_QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_WORD = rf"(?P<secret>{_QUOTED}|(?!-){_BARE}++)"


def _before_closer(value: str) -> str:
    """End an unquoted value at the bracket that closes the call or list around it."""
    closer = _compiled(r"[)\]}]{1,8}+(?:[:.,(\[]|$)").search(value)
    return value[: closer.start()] if closer else value


def _is_literal(value: str) -> bool:
    """Tell a value that is spelled out from a variable, a placeholder or the stump of either."""
    return not value.endswith("…") and not _starts(_REFERENCE, value)


def _is_random(value: str) -> bool:
    """Tell generated text from words: it mixes letters with digits, or keeps changing case."""
    return _starts(r"(?=\D*+\d)[^A-Za-z]*+[A-Za-z]|.*?(?:[a-z]{1,2}[A-Z]{1,3}){3}", value[:200])


def _is_random_literal(value: str) -> bool:
    return _is_literal(value) and _is_random(value)


def _is_key_like(value: str) -> bool:
    """Tell a key from a hyphenated name that starts alike, such as `sk-learn-0-24-wheels`."""
    return _starts(r".*?[A-Za-z0-9]{16}", value[:200]) or (
        _is_random(value) and not value.islower()
    )


# Shapes


class _Shape(NamedTuple):
    """Text that starts with a hint. Its `secret` group is replaced, or else all of it."""

    family: str
    hints: str  # case-sensitive, separated by `|`
    rest: str
    confirms: Callable[[str], bool] = bool


_TOKEN = r"[\w-]{16,}+"
_ALNUM = r"[A-Za-z0-9]{16,}+"
# The search ends at the next mention of the program, where a new one starts.
_ARGUMENTS = (
    r"""[\w.-]{0,20}+(?=[ \t])(?:"[^"\n]{0,500}+"|'[^'\n]{0,500}+'|\\\n"""
    r"|(?!(?<![A-Za-z0-9])(?P=hint)[\w.-]{0,20}+[ \t])"
    r"""[^\n|;&"']){0,500}?(?<=[ \t\n])"""
)
_USER_PASSWORD = (
    r"""(?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])(?P<quote>["'])?[^\s:"']{0,200}+:(?!//)"""
    rf"""(?P<secret>(?(quote)[^"'\n]++|(?:{_QUOTED}|{_BARE}++)))"""
)
_HEADER = r"""\\?["']?\]?[ \t]{0,8}(?:[:=]|=>)[ \t]{0,8}\\?["']?"""
_SCHEME = r"(?i:bearer|basic|token|negotiate|ntlm|api-?key|key|bot|oauth|ssws|splunk) {1,8}"
_KEY_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_BODY = (
    rf"(?:(?:[^-]|-(?!----)){{0,20000}}+-----END {_KEY_LABEL}"
    r"""|(?:(?:[\s"',>#|]|\\+[rn])*+"""
    r"(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*+|[A-Za-z0-9+/=]{16,}+)"
    r"""|(?:\n|\\n)[A-Za-z0-9+/=]++(?=[\n\\"']|$))++)"""
)
_URL_PASSWORD = (
    r"""(?<!docker://)[^\s/:"'<>]{0,200}+:(?![/\\]|\d+[/?#,])"""
    r"""(?P<secret>[^\s"'<>/]{1,2000}|(?:(?!://)[^\s"'<>@]){1,200}+)@"""
)

_SHAPES = (
    _Shape("private-key", "-----BEGIN ", _KEY_LABEL + _KEY_BODY),
    _Shape("private-key", "AGE-SECRET-KEY-|LS0tLS1CRUdJTiBSU0EgUFJJVkFURS", r"[\w+/=]{16,}+"),
    _Shape("jwt", "eyJ", r"(?<!-eyJ)(?<!_eyJ)[\w-]{6,}+\.[\w-]{2,}+\.[\w-]*+(?:\.[\w-]{8,}+)*+"),
    _Shape("aws", "AKIA|ASIA", r"[A-Z0-9]{12,}+[A-Za-z0-9]*+"),
    _Shape("github", "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", r"\w{16,}+", _is_key_like),
    _Shape("gitlab", "glpat-|glrt-|gldt-|glptt-|glcbt-", _TOKEN + r"(?:\.\w{2}\.\w++)?"),
    _Shape("anthropic", "sk-ant-", _TOKEN),
    _Shape("openrouter", "sk-or-", _TOKEN),
    _Shape("openai", "sk-", r"(?!ant-|or-|ecdsa-|ssh-)" + _TOKEN, _is_key_like),
    _Shape("stripe", "sk_live_|sk_test_|rk_live_|rk_test_|whsec_", r"[A-Za-z0-9]{10,}+"),
    _Shape("slack", "xox|xapp", r"[a-z]?-[\w-]{10,}+"),
    _Shape("slack", "hooks.slack.com/", r"[a-z]++/(?P<secret>[\w/-]{16,}+)"),
    _Shape("discord", "/api/webhooks/", r"\d++/(?P<secret>[\w-]{30,}+)"),
    _Shape("telegram", "api.telegram.org/bot", r"(?P<secret>\d++:[\w-]{20,}+)"),
    _Shape("google", "AIza|GOCSPX-|ya29.", _TOKEN + r"(?:\.[\w-]{16,}+)*+"),
    _Shape("npm", "npm_", r"[A-Za-z0-9]{24,}+"),
    _Shape("pypi", "pypi-", r"(?:Ag[\w-]{14,}+|[\w-]{40,}+)", _is_key_like),
    _Shape("huggingface", "hf_", r"[A-Za-z0-9]{20,}+"),
    _Shape("sendgrid", "SG.", r"[\w-]{16,100}+\." + _TOKEN),
    _Shape("twilio", "SK", r"[0-9a-f]{30,}+[A-Za-z0-9]*+"),
    _Shape("vault", "hvs.|hvb.|hvr.", _TOKEN, _is_key_like),
    _Shape("docker", "dckr_pat_", _TOKEN),
    _Shape("digitalocean", "dop_v1_|doo_v1_", _ALNUM),
    _Shape("shopify", "shpat_|shpss_|shpca_", _ALNUM),
    _Shape("databricks", "dapi", r"[0-9a-f]{30,}+[A-Za-z0-9]*+"),
    _Shape("service-token", "gsk_|xai-|pplx-|lin_api_|sbp_|rubygems_|ntn_", r"[A-Za-z0-9]{30,}+"),
    _Shape("service-token", "tskey-|glsa_|sntrys_|ATATT|PMAK-", r"[\w=-]{24,}+", _is_key_like),
    _Shape("azure", "AccountKey=|SharedAccessKey=", r"(?P<secret>[\w+/=]{16,}+)"),
    _Shape("signed-url", "sig=|Signature=", r"(?P<secret>[\w%+/=-]{20,}+)", _is_random),
    _Shape("url-password", "://", _URL_PASSWORD, _is_literal),
    _Shape("url-token", "://", r"(?P<secret>[\w-]{20,}+)(?::[^\s/@]{0,20}+)?@", _is_random),
    _Shape(
        "authorization",
        "Authorization|authorization|AUTHORIZATION",
        rf"{_HEADER}(?:{_SCHEME}(?!(?i:token|auth\w*|scheme|header)(?![\w-]))"
        r"|(?=[\w+/=-]{16}|[A-Za-z]{1,15}+\d))"
        rf"(?P<secret>{_BARE}++)",
        _is_literal,
    ),
    _Shape("authorization", "Bearer |bearer ", r"(?P<secret>[\w.~+/=-]{12,}+)", _is_random),
    _Shape("authorization", "Basic ", r"(?P<secret>[A-Za-z0-9+/]{10,}+={1,2})", _is_random),
    _Shape(
        "cookie",
        "Cookie|cookie|COOKIE",
        _HEADER + r"""(?P<secret>[\w.-]{1,100}+=(?![$%{])[^\s"';\\]++(?:; ?[^\s"';\\]++)*+)""",
        _is_literal,
    ),
    _Shape("flag", "curl", _ARGUMENTS + _USER_PASSWORD, _is_literal),
    _Shape("flag", "mysql|mariadb", _ARGUMENTS + r"-p(?![\d:]{4,11}:\d)" + _WORD, _is_literal),
    _Shape("flag", "sshpass", r" {1,8}(?:-v )?-p {0,8}" + _WORD, _is_literal),
    _Shape(
        "flag",
        "docker login|podman login|registry login|az login|oc login|twine upload|mongosh",
        _ARGUMENTS + r"-p[ =]?" + _WORD,
        _is_literal,
    ),
    _Shape("flag", "redis-cli", _ARGUMENTS + r"-a " + _WORD, _is_literal),
    _Shape("sql-password", "IDENTIFIED BY |PASSWORD ", r"(?P<secret>'[^'\n]++')", _is_literal),
    _Shape("assignment", "<password>|<Password>", r"(?P<secret>[^<\n]++)</", _is_literal),
)
_BY_HINT = tuple((hint, shape) for shape in _SHAPES for hint in shape.hints.split("|"))


def _shaped(text: str) -> Iterator[_Span]:
    for hint, shape in [entry for entry in _BY_HINT if entry[0] in text]:
        literal = re.escape(hint)
        pattern = f"(?P<hint>{literal})"
        if hint[0].isalnum():
            # A hint starts a word, though an escape such as `\n` or `%3D` may precede it.
            pattern += rf"(?:(?<![A-Za-z0-9]{literal})|(?<=\\[nrt]{literal})|(?<=%..{literal}))"
        for match in _compiled(pattern + shape.rest).finditer(text):
            start, end = match.span("secret" if "secret" in match.re.groupindex else 0)
            if text[start] in "\"'" and text[end - 1] == text[start]:
                start, end = start + 1, end - 1
            elif shape.confirms is _is_literal:
                end = start + len(text[start:end].rstrip(")}"))
            if shape.confirms(text[start:end]):
                yield start, end, shape.family


def _key_endings(text: str) -> Iterator[_Span]:
    """Find the last lines of a private key whose start was cut off, by reading backwards."""
    if "-----END " not in text:
        return
    lines = _compiled(r"\n(?:[A-Za-z0-9+/=]{1,39}+\n)?(?:\n?[A-Za-z0-9+/=]{40,}+)++")
    for label in _compiled("-----END " + _KEY_LABEL).finditer(text):
        if body := lines.match(text[max(label.start() - 8000, 0) : label.start()][::-1]):
            yield label.start() - body.end(), label.end(), "private-key"


# Names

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
_SEPARATOR = (
    r"""(?P<sign>(?:\\?["'])?\]?[ \t]{0,40}+(?:=>|:=|:-|=(?![=~])|:(?!:))[ \t]{0,40}+"""
    r"""|"[ \n]?value="| is |[ \t]{1,8}+(?=[^\s=]))"""
)
_VALUE = (
    r"""(?:(?:str|string) = )?[bru]?(?P<quote>\\?["']|\"\"\")(?![\s"']|[,;:)\]}]++(?:\s|$))"""
    r"""(?P<quoted>(?:(?!(?P=quote))(?:\\.|.))++)"""
    rf"""|(?![\[({{])(?P<bare>{_BARE}{{1,200}}+)"""
)


@lru_cache(maxsize=1024)
def _snake_case(name: str) -> str:
    return "_".join(_compiled(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(name)).lower()


def is_secret_name(name: str) -> bool:
    """Tell whether a string stored under this key is a credential, whatever it looks like."""
    words = _snake_case(name[-80:])
    return _starts(_SECRET_NAME, words) and not _starts(_HARMLESS_NAME, words)


def _assigned(text: str) -> Iterator[_Span]:
    # Unlike `str.lower`, this keeps every character at its position.
    lowered = text.lower() if text.isascii() else text.encode("ascii", "replace").lower().decode()
    for hint in [hint for hint in _NAME_HINTS if hint in lowered]:
        pattern, position = _compiled(hint + _NAME_END + _SEPARATOR), 0
        while found := pattern.search(lowered, position):
            span = _assignment(text, found.start("sign"), found.end())
            position = span[1] if span else found.end()
            if span:
                yield span


def _assignment(text: str, name_end: int, value_start: int) -> _Span | None:
    before = text[max(name_end - 80, 0) : name_end]
    name = before[len(before.rstrip(_NAME_CHARACTERS)) :]
    is_secret = is_secret_name(name)
    if not is_secret and not (name.endswith("_KEY") and _starts(_MAYBE_KEY, name)):
        return None
    found = _compiled(_VALUE).match(text, value_start)
    if found is None:
        return None
    sign, start = text[name_end:value_start], found.start("quoted" if found["quote"] else "bare")
    value = found["quoted"] or _before_closer(found["bare"])
    if not _is_literal(value) or _starts(_PATH, value):
        return None
    if not is_secret:
        verdict = len(value) >= 16 and _starts(r"[\w+/=-]+$", value) and _is_random(value)
    elif found["quote"]:
        verdict = _is_quoted_secret(name, sign, value)
    else:
        after = text[start + len(value) : start + len(value) + 40]
        verdict = not _starts(_CODE, found["bare"]) and _is_bare_secret(name, sign, value, after)
    if not verdict:
        return None
    if not found["quote"] and (whole := _compiled(_BARE + "++").match(text, start)):
        value = _before_closer(whole[0])
    return start, start + len(value), "flag" if name.startswith("-") else "assignment"


def _is_quoted_secret(name: str, sign: str, value: str) -> bool:
    is_spoken = sign.strip() in ("", "is") and not name.startswith("-")
    # A parser's `Unexpected token: 'else'` has neither a quoted name nor an equals sign.
    if is_spoken or (sign.strip() == ":" and name.lower() in ("token", "pass")):
        return _is_generated(name, value)
    return not name.lower().endswith(("auth", "credentials")) or _is_random(value) or ":" in value


def _is_bare_secret(name: str, sign: str, value: str, after: str) -> bool:
    """Weigh an unquoted value: the less its sign looks like a setting, the more it must show."""
    if _starts(_NOT_A_SETTING, value):
        return False
    if name.startswith("--") and (sign == "=" or sign.isspace()):
        is_usage = value.isupper() and _starts(r"[A-Z_]+$", value)
        return sign == "=" or not (value[0] == "-" or is_usage or _starts(_PROSE, value))
    if sign.strip() in ("", "is"):
        return name.lower() != "pass" and _is_generated(name, value)
    words = _snake_case(name)
    is_identifier = _starts(r"[A-Za-z_][A-Za-z_.]*+$", value) and not _is_random(value)
    if sign == "=" and not words.endswith("auth"):
        is_argument = value == name or _starts(r"\)|,(?:\s|$)|,…", after)
        return name.isupper() or not (is_identifier and is_argument)
    if _starts(_EVERYDAY_NAME, words):
        return words != "pass" and _is_generated(name, value)
    if not _starts(r"[A-Za-z_][A-Za-z_.'-]*+[.:]?$", value) or _is_random(value):
        return True
    # A plain word is a setting when it ends its line, unless it is a verdict, a type or a variable.
    is_variable = "=" in sign and (is_secret_name(value) or _starts(r".*[_.]", value))
    is_last = _starts(r"""[ \t]*+(?:\n|$)|[ \t]++#|["']""", after)
    return is_last and not is_variable and not _starts(_PROSE, value)


def _is_generated(name: str, value: str) -> bool:
    """Tell whether a value beside a name in running text is too odd to be one of its words."""
    shortest = 7 if _starts(r"(?i).*(?:passw|secret|pwd)", name) else 12
    is_phrase_or_file = _starts(r".*(?:[\s(]|\.[a-z]+$)", value)
    return len(value) >= shortest and _is_random(value) and not is_phrase_or_file


# Replacing


def redact(text: str, extra: Sequence[re.Pattern[str]] = ()) -> tuple[str, tuple[str, ...]]:
    """Return `text` with a marker in place of each secret, and the family of each replacement.

    Names and quotes stay, so a shell line still parses. Matches of the `extra` patterns are
    replaced whole, under the family `project`. Clean the text first: an escape can split a token.
    """
    families: list[str] = []
    # A marker changes what its neighbours look like, so the result is searched in its turn.
    for _ in range(_MAX_PASSES):
        spans = [*_shaped(text), *_key_endings(text), *_assigned(text)]
        for pattern in extra:
            spans += ((*match.span(), "project") for match in pattern.finditer(text) if match[0])
        spans = _merged(text, spans) if spans else spans
        if not spans:
            return text, tuple(families)
        families += (family for _, _, family in spans)
        edges = [0, *(edge for start, end, _ in spans for edge in (start, end)), len(text)]
        text = MARKER.join(text[edges[i] : edges[i + 1]] for i in range(0, len(edges), 2))
    # Text that yields a new secret on every pass is given up, to keep the work linear.
    return MARKER, tuple(families)


def _merged(text: str, spans: list[_Span]) -> list[_Span]:
    """Order the spans, drop those inside a marker and join those that overlap."""
    merged: list[_Span] = []
    # The sort is stable, so a token keeps its provider's name when it is also assigned.
    for start, end, family in sorted(spans, key=lambda span: span[0]):
        first, last = _marker_at(text, start), _marker_at(text, end - 1)
        if first and first == last:
            continue
        start, end = first[0] if first else start, last[1] if last else end
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]), merged[-1][2])
        else:
            merged.append((start, end, family))
    return merged


def _marker_at(text: str, position: int) -> tuple[int, int] | None:
    """Find the marker, whole or cut short, that covers `position`."""
    start = text.rfind("[", max(position - len(MARKER) + 1, 0), position + 1)
    if start < 0:
        return None
    found, cut, _ = text[start : start + len(MARKER)].partition("…")
    end = start + len(found + cut)
    is_marker = MARKER.startswith(found) if cut else found == MARKER
    return (start, end) if is_marker and position < end else None
