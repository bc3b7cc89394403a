"""Secrets under a name that proves little: an abbreviation, a translation, a query parameter.

`pat` is also a pattern and `Passwort:` also starts an error, so here the value must look the part.
"""

import re
from collections.abc import Iterator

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

_NAME_HINTS = (
    *("pw", "psw", "psk", "pass", "cred", "mnemonic", "auth", "sec", "tok", "tkn", "pat", "key"),
    *("salt", "pepper", "_sk", "sess", "sid", "sig", "hmac", "code", "appid", "ticket", "jwt"),
)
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
    rf"""(?P<value>(?(quote)(?:(?!(?P=quote))[^\n]){{1,500}}+(?=(?P=quote))|{BARE}++))"""
)
_DIRECTIVES = ("requirepass", "masterauth", "rootpw", "bindpw")

_ASCII_WORDS = (
    *("passwort", "kennwort", "mot de passe", "mot_de_passe", "motdepasse", "contrasena", "senha"),
    *("palavra-passe", "wachtwoord", "haslo", "heslo", "sifre", "parola", "losenord", "passord"),
    *("adgangskode", "salasana", "lozinka", "kata sandi", "kata_sandi", "kata laluan", "mat khau"),
    *("matkhau", "nenosiri", "clave"),
)
_OTHER_WORDS = (
    *("contraseña", "hasło", "şifre", "lösenord", "jelszó", "parolă", "mật khẩu", "пароль"),
    *(
        "паролем",
        "парола",
        "лозинка",
        "κωδικός",
        "κωδικός πρόσβασης",
        "סיסמה",
        "סיסמא",
        "كلمة المرور",
        "كلمة السر",
    ),
    *("رمز عبور", "گذرواژه", "پاس ورڈ", "पासवर्ड", "পাসওয়ার্ড", "கடவுச்சொல்", "รหัสผ่าน", "密码"),
    *(
        "密碼",
        "口令",
        "密钥",
        "密鑰",
        "金鑰",
        "令牌",
        "パスワード",
        "暗証番号",
        "비밀번호",
        "패스워드",
    ),
    "암호",
)
# These also mean a key of a table, a word, a code or a cipher.
_AMBIGUOUS_WORDS = ("clave", "parola", "κωδικός", "密钥", "密鑰", "金鑰", "令牌", "암호")
_COLON = "[:=\uff1a\uff1d]"
_COPULA = r"(?:ist|lautet|est|es|é|è|is|är|er|to|je|là|adalah|это|[-\u2014])"
# A word may be inflected, and one or two more may say whose password it is.
_AFTER_WORD = (
    r"""(?:(?P<key>["']?[ ]?=[ ]?|["']:[ ]?)"""
    rf"""|[^\s!-@]{{0,6}}?(?:[ _][^\s!-@]{{1,20}}?){{0,2}}["']?"""
    rf"""[ \xa0]?{_COLON}[ \t\u3000]{{0,8}}+"""
    rf"""| {_COPULA} |[是为為は는은]? ?)["'「“]?(?P<value>[!#-%(-+\--:=?-\[\]-_a-{{}}~]++)"""
)
_SENTENCE_HINTS = ("password", "token", "secret", " key")
_AFTER_NOUN = (
    r"(?P<filler>(?: (?:is|was|has been|provided|given|supplied|used|generated|created|set|reset"
    r"""|to|now|\d\d?|for [^\s:]{1,60}+)){0,5}+)(?P<colon>:)? ["'`]?(?P<value>[^\s"'`,;]++)"""
)
_KIND_OF_KEY = r"(?s).*\b(?:api|access|secret|license|licence|unseal|recovery|master|auth|admin)$"


def aliased(text: str) -> Iterator[Span]:
    # This is the only letter whose lower case is longer, which would shift every position.
    lowered = text.replace("İ", "i").lower()
    for _, end in _places(lowered, _NAME_HINTS):
        # Most hints are part of an everyday word, which is cheaper to see than to match.
        if not lowered.startswith(("h", "ch", "ed", "ion ", "tion", "ond"), end):
            yield from _assigned(text, end)
    for word, end in _places(lowered, _ASCII_WORDS + (() if text.isascii() else _OTHER_WORDS)):
        yield from _translated(text, word, end)
    for noun, end in _places(lowered, _SENTENCE_HINTS):
        yield from _announced(text, noun, end)


def _places(lowered: str, hints: tuple[str, ...]) -> Iterator[tuple[str, int]]:
    """Give each occurrence of a hint, and where it ends."""
    for hint in [it for it in hints if it in lowered]:
        end = 0
        while (start := lowered.find(hint, end)) >= 0:
            end = start + len(hint)
            yield hint, end


def _bounded(pattern: str, text: str, start: int) -> re.Match[str] | None:
    """Match within a window, so that hints in one huge word do not each read to its end."""
    return compiled(pattern).match(text, start, start + 600)


def _assigned(text: str, hint_end: int) -> Iterator[Span]:
    if not (separator := compiled(_ASSIGNMENT).match(text, hint_end)):
        return
    name_end, sign = separator.end("rest"), separator["sign"]
    before = text[max(name_end - _LONGEST_NAME, 0) : name_end]
    if sign == " " and "--" not in before and not before.endswith(_DIRECTIVES):
        return
    lead = before.rstrip("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.")
    name = before[len(lead) :]
    if sign == " " and not (name.startswith("--") or name.endswith(_DIRECTIVES)):
        return
    is_element = sign.endswith(">") and not sign.endswith("=>")
    if is_element and not starts(r"(?s).*<(?:\w+:)?$", lead):
        return
    if not (found := _bounded(_VALUE, text, separator.end())):
        return
    value = found["value"] if found["quote"] else before_closer(found["value"])
    is_parameter = sign == "=" and lead.endswith(("?", "&", "&amp;"))
    if _is_secret(name, sign, value, is_parameter=is_parameter):
        start = found.start("value")
        yield start, start + len(value), "signed-url" if is_parameter else "assignment"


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


def _translated(text: str, word: str, end: int) -> Iterator[Span]:
    if not (found := _bounded(_AFTER_WORD, text, end)):
        return
    start, value = found.start("value"), before_closer(found["value"]).rstrip(".")
    if start == end and (word.isascii() or not value[:1].isalnum()):
        return
    if word in _AMBIGUOUS_WORDS:
        is_secret = is_generated(value) or (is_password_like(value) and starts(r".*[!#@*]", value))
    else:
        is_secret = is_password_like(value) or (_is_set_to_a_word(text, found) and value != word)
    if is_secret:
        yield start, start + len(value), "assignment"


def _is_set_to_a_word(text: str, found: re.Match[str]) -> bool:
    """A plain word is a setting only as in `senha=word`, or quoted under its key."""
    value, after = found["value"], text[found.end() : found.end() + 1]
    is_set = after in ("'", '"') or (found["key"] == "=" and after in ("", " ", "\n", ";", "&"))
    is_word = starts(r"(?!password)[a-z]{6,}+$", value) and not starts(PROSE, value)
    return bool(found["key"]) and is_set and is_word and is_literal(value)


def _announced(text: str, noun: str, end: int) -> Iterator[Span]:
    """Find the secret in a sentence such as `Incorrect API key provided: ...`."""
    if not text.startswith((" ", ": "), end) or not (found := _bounded(_AFTER_NOUN, text, end)):
        return
    value = before_closer(found["value"]).rstrip(".")
    if noun == " key":
        lead = text[max(end - 20, 0) : end - len(noun)].lower()
        is_secret = is_generated(value) and starts(_KIND_OF_KEY, lead)
    elif noun == "password" and found["colon"] and found["filler"]:
        is_secret = is_password_like(value) and not value.isdigit()
    else:
        is_secret = bool(found["filler"]) and is_generated(value)
    if is_secret:
        yield found.start("value"), found.start("value") + len(value), "assignment"
