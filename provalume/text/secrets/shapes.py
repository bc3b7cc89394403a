"""Secrets known by their own shape, or by their place in a header or a particular command.

Every pattern starts with a literal hint, which lets the engine skip through a long log and lets
most calls compile nothing. What follows a hint is bounded or cannot be scanned twice.
"""

import re
from collections.abc import Callable, Iterator
from itertools import compress, repeat
from operator import contains

from provalume._named_tuple import NamedTuple
from provalume.text.secrets.values import (
    BARE,
    PROSE_WORD,
    QUOTED,
    WORD,
    Span,
    compiled,
    is_key_like,
    is_literal,
    is_random,
    is_random_literal,
)


class Shape(NamedTuple):
    """Text that starts with a hint. Its `secret` group is replaced, or else all of it."""

    family: str
    hints: str  # case-sensitive, separated by `|`
    rest: str
    confirms: Callable[[str], bool] = bool
    # Text that must be there too. It spares compiling the pattern of an everyday hint.
    needs: str = ""


class ShapesByHint(NamedTuple):
    """Shapes, once for each of their hints, and those hints in the same order."""

    hints: tuple[str, ...]
    shapes: tuple[tuple[str, Shape], ...]


def by_hint(*shapes: Shape) -> ShapesByHint:
    listed = tuple((hint, shape) for shape in shapes for hint in shape.hints.split("|"))
    return ShapesByHint(tuple(hint for hint, _ in listed), listed)


_TOKEN = r"[\w-]{16,}+"
_ALNUM = r"[A-Za-z0-9]{16,}+"
# The search ends at the next mention of the program, where a new one starts.
ARGUMENTS = (
    r"""[\w.-]{0,20}+(?=[ \t])(?:"[^"\n]{0,500}+"|'[^'\n]{0,500}+'|\\\n"""
    r"|(?!(?<![A-Za-z0-9])(?P=hint)[\w.-]{0,20}+[ \t])"
    r"""[^\n|;&"']){0,500}?(?<=[ \t\n])"""
)
_USER_PASSWORD = (
    r"""(?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])(?P<quote>["'])?[^\s:"']{0,200}+:(?!//)"""
    rf"""(?P<secret>(?(quote)[^"'\n]++|(?:{QUOTED}|{BARE}++)))"""
)
_HEADER = r"""\\?["']?\]?[ \t]{0,8}(?:[:=]|=>)[ \t]{0,8}\\?["']?"""
_PAIRED = r"""\\?["'],\s{0,40}+b?\\?["']"""
NO_PROSE = rf"(?!{PROSE_WORD}\.?(?:\s|$))"
_READS_A_SECRET = r"--password-stdin|--with-token|--passphrase-fd[ =]0|secret set |sudo -S|chpasswd"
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

_SHAPES = by_hint(
    Shape("private-key", "-----BEGIN ", _KEY_LABEL + _KEY_BODY),
    Shape("private-key", "AGE-SECRET-KEY-|LS0tLS1CRUdJTiBSU0EgUFJJVkFURS", r"[\w+/=]{16,}+"),
    Shape("jwt", "eyJ", r"(?<!-eyJ)(?<!_eyJ)[\w-]{6,}+\.[\w-]{2,}+\.[\w-]*+(?:\.[\w-]{8,}+)*+"),
    Shape("aws", "AKIA|ASIA", r"[A-Z0-9]{12,}+[A-Za-z0-9]*+"),
    Shape("github", "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", r"\w{16,}+", is_key_like),
    Shape("gitlab", "glpat-|glrt-|gldt-|glptt-|glcbt-", _TOKEN + r"(?:\.\w{2}\.\w++)?"),
    Shape("anthropic", "sk-ant-", _TOKEN),
    Shape("openrouter", "sk-or-", _TOKEN),
    Shape("openai", "sk-", r"(?!ant-|or-|ecdsa-|ssh-)" + _TOKEN, is_key_like),
    Shape("stripe", "sk_live_|sk_test_|rk_live_|rk_test_|whsec_", r"[A-Za-z0-9]{10,}+"),
    Shape("slack", "xox|xapp", r"[a-z]?-[\w-]{10,}+"),
    Shape("slack", "hooks.slack.com/", r"[a-z]++/(?P<secret>[\w/-]{16,}+)"),
    Shape("discord", "/api/webhooks/", r"\d++/(?P<secret>[\w-]{30,}+)"),
    Shape("telegram", "api.telegram.org/bot", r"(?P<secret>\d++:[\w-]{20,}+)"),
    Shape("google", "AIza|GOCSPX-|ya29.", _TOKEN + r"(?:\.[\w-]{16,}+)*+"),
    Shape("npm", "npm_", r"[A-Za-z0-9]{24,}+"),
    Shape("pypi", "pypi-", r"(?:Ag[\w-]{14,}+|[\w-]{40,}+)", is_key_like),
    Shape("huggingface", "hf_", r"[A-Za-z0-9]{20,}+"),
    Shape("sendgrid", "SG.", r"[\w-]{16,100}+\." + _TOKEN),
    Shape("twilio", "SK", r"[0-9a-f]{30,}+[A-Za-z0-9]*+"),
    Shape("vault", "hvs.|hvb.|hvr.", _TOKEN, is_key_like),
    Shape("docker", "dckr_pat_", _TOKEN),
    Shape("digitalocean", "dop_v1_|doo_v1_", _ALNUM),
    Shape("shopify", "shpat_|shpss_|shpca_", _ALNUM),
    Shape("databricks", "dapi", r"[0-9a-f]{30,}+[A-Za-z0-9]*+"),
    Shape("service-token", "gsk_|xai-|pplx-|lin_api_|sbp_|rubygems_|ntn_", r"[A-Za-z0-9]{30,}+"),
    Shape("service-token", "tskey-|glsa_|sntrys_|ATATT|PMAK-", r"[\w=-]{24,}+", is_key_like),
    Shape("azure", "AccountKey=|SharedAccessKey=", r"(?P<secret>[\w+/=]{16,}+)"),
    Shape("signed-url", "sig=|Signature=", r"(?P<secret>[\w%+/=-]{20,}+)", is_random),
    Shape("url-password", "://", _URL_PASSWORD, is_literal),
    Shape("url-token", "://", r"(?P<secret>[\w-]{20,}+)(?::[^\s/@]{0,20}+)?@", is_random),
    Shape(
        "authorization",
        "Authorization|authorization|AUTHORIZATION",
        rf"{_HEADER}(?:{_SCHEME}(?!(?i:token|auth\w*|scheme|header)(?![\w-]))"
        r"|(?=[\w+/=-]{16}|[A-Za-z]{1,15}+\d))"
        rf"(?P<secret>{BARE}++)",
        is_literal,
    ),
    # In a list of header names the next item is no value, so a pair must name its scheme.
    Shape(
        "authorization",
        "Authorization|authorization|AUTHORIZATION",
        rf"{_PAIRED}{_SCHEME}(?P<secret>{BARE}++)",
        is_literal,
    ),
    Shape("authorization", "Bearer |bearer ", r"(?P<secret>[\w.~+/=-]{12,}+)", is_random),
    Shape("authorization", "Basic ", r"(?P<secret>[A-Za-z0-9+/]{10,}+={1,2})", is_random),
    Shape(
        "cookie",
        "Cookie|cookie|COOKIE",
        f"(?:{_HEADER}|{_PAIRED})"
        r"""(?P<secret>[\w.-]{1,100}+=(?![$%{])[^\s"';\\]++(?:; ?[^\s"';\\]++)*+)""",
        is_literal,
    ),
    Shape("flag", "curl", ARGUMENTS + _USER_PASSWORD, is_literal),
    Shape("flag", "mysql|mariadb", ARGUMENTS + r"-p(?![\d:]{4,11}:\d)" + WORD, is_literal),
    Shape("flag", "sshpass", r" {1,8}(?:-v )?-p {0,8}" + WORD, is_literal),
    Shape(
        "flag",
        "docker login|podman login|registry login|az login|oc login|twine upload|mongosh",
        ARGUMENTS + r"-p[ =]?" + WORD,
        is_literal,
    ),
    Shape("flag", "redis-cli", ARGUMENTS + r"-a " + WORD, is_literal),
    Shape("flag", "sqlcmd|bcp|unzip", ARGUMENTS + r"-P ?" + NO_PROSE + WORD, is_literal),
    Shape("flag", "ldap", ARGUMENTS + r"-w " + NO_PROSE + WORD, is_literal),
    Shape(
        "flag",
        "-storepass|-keypass|-srcstorepass|-srckeypass|-deststorepass|-destkeypass",
        r" {1,8}" + NO_PROSE + WORD,
        is_literal,
    ),
    Shape("flag", "-pass", r"(?:in|out|word)? pass:" + WORD, is_literal),
    Shape("flag", "gh secret set", ARGUMENTS + r"(?:--body[ =]|-b ?)" + WORD, is_literal),
    Shape(
        "flag",
        "vault login|vault operator unseal",
        r"(?: -[^\s]{1,200}+){0,8}+ (?![\w.-]{1,40}+(?:=|://))" + WORD,
        is_random_literal,
    ),
    Shape(
        "stdin",
        "echo |printf ",
        r"""(?:-n |["']?%s(?:\\n)?["']? )?"""
        rf"{WORD} {{0,8}}\|[^\n|;&]{{0,200}}?(?:{_READS_A_SECRET})",
        is_literal,
    ),
    Shape("stdin", "--password-stdin|--with-token", r"[^\n|;&<]{0,200}+<<< ?" + WORD, is_literal),
    Shape("sql-password", "IDENTIFIED BY |PASSWORD ", r"(?P<secret>'[^'\n]++')", is_literal),
    Shape("assignment", "<password>|<Password>", r"(?P<secret>[^<\n]++)</", is_literal),
)


def shaped_secrets(text: str, shapes: ShapesByHint = _SHAPES) -> Iterator[Span]:
    # Every text is searched for every hint, so that loop is left to C.
    for hint, shape in compress(shapes.shapes, map(contains, repeat(text), shapes.hints)):
        if shape.needs not in text:
            continue
        literal = re.escape(hint)
        pattern = f"(?P<hint>{literal})"
        if hint[0].isalnum():
            # A hint starts a word, though an escape such as `\n` or `%3D` may precede it.
            pattern += rf"(?:(?<![A-Za-z0-9]{literal})|(?<=\\[nrt]{literal})|(?<=%..{literal}))"
        for match in compiled(pattern + shape.rest).finditer(text):
            start, end = match.span("secret" if "secret" in match.re.groupindex else 0)
            if text[start] in "\"'" and text[end - 1] == text[start]:
                start, end = start + 1, end - 1
            elif shape.confirms is is_literal:
                end = start + len(text[start:end].rstrip(")}"))
            if shape.confirms(text[start:end]):
                yield start, end, shape.family


def key_endings(text: str) -> Iterator[Span]:
    """Find the last lines of a private key whose start was cut off, by reading backwards."""
    if "-----END " not in text:
        return
    lines = compiled(r"\n(?:[A-Za-z0-9+/=]{1,39}+\n)?(?:\n?[A-Za-z0-9+/=]{40,}+)++")
    for label in compiled("-----END " + _KEY_LABEL).finditer(text):
        if body := lines.match(text[max(label.start() - 8000, 0) : label.start()][::-1]):
            yield label.start() - body.end(), label.end(), "private-key"
