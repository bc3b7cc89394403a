"""Secrets in running text: after another language's word for password, or in a message.

`Passwort:` also starts an error, so the value must look the part.
"""

import re
from collections.abc import Iterator

from provalume.text.secrets.hints import WINDOW, after_hints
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

_ASCII_WORDS = (
    *("passwort", "kennwort", "mot de passe", "mot_de_passe", "motdepasse", "contrasena", "senha"),
    *("palavra-passe", "wachtwoord", "haslo", "heslo", "sifre", "parola", "losenord", "passord"),
    *("adgangskode", "salasana", "lozinka", "kata sandi", "kata_sandi", "kata laluan", "mat khau"),
    *("matkhau", "nenosiri", "clave", "mdp"),
)
_OTHER_WORDS = (
    *("contraseña", "hasło", "şifre", "lösenord", "jelszó", "parolă", "mật khẩu"),
    *("пароль", "паролем", "парола", "лозинка", "κωδικός", "κωδικός πρόσβασης"),
    *("סיסמה", "סיסמא", "كلمة المرور", "كلمة السر", "رمز عبور", "گذرواژه", "پاس ورڈ"),
    *("पासवर्ड", "পাসওয়ার্ড", "கடவுச்சொல்", "รหัสผ่าน"),
    *("密码", "密碼", "口令", "密钥", "密鑰", "金鑰", "令牌", "パスワード", "暗証番号"),
    *("비밀번호", "패스워드", "암호"),
)
# These also mean a key of a table, a word, a code, a cipher or a module.
_AMBIGUOUS_WORDS = ("clave", "mdp", "parola", "κωδικός", "密钥", "密鑰", "金鑰", "令牌", "암호")
PASSWORD_WORDS = tuple(it for it in _ASCII_WORDS + _OTHER_WORDS if it not in _AMBIGUOUS_WORDS)
_COLON = "[:=\uff1a\uff1d]"
_COPULA = r"(?:ist|lautet|est|es|é|è|is|är|er|to|je|là|adalah|это|[-\u2014])"
# A word may be inflected, and one or two more may say whose password it is.
_AFTER_WORD = (
    r"""(?:(?P<key>["']?[ ]?=[ ]?|["']:[ ]?)"""
    rf"""|[^\s!-@]{{0,6}}?(?:[ _][^\s!-@]{{1,20}}?){{0,2}}["']?"""
    rf"""[ \xa0]?{_COLON}[ \t\u3000]{{0,8}}+"""
    rf"""| {_COPULA} |[是为為は는은]? ?)["'「“]?(?=[!-~])(?P<value>{BARE}++)"""
)
_SENTENCE_HINTS = ("password", "token", "secret", " key")
_AFTER_NOUN = (
    r"(?P<filler>(?: (?:is|was|has been|provided|given|supplied|used|generated|created|set|reset"
    r"""|to|now|\d\d?|for [^\s:]{1,60}+)){0,5}+)(?P<colon>:)? ["'`]?(?P<value>[^\s"'`,;]++)"""
)
_KIND_OF_KEY = r"(?s).*\b(?:api|access|secret|license|licence|unseal|recovery|master|auth|admin)$"


def secrets_in_phrases(text: str) -> Iterator[Span]:
    yield from after_hints(
        text, _ASCII_WORDS + (() if text.isascii() else _OTHER_WORDS), _translated
    )
    yield from after_hints(text, _SENTENCE_HINTS, _announced)


def _translated(text: str, word: str, end: int) -> Span | None:
    if not (found := compiled(_AFTER_WORD).match(text, end, end + WINDOW)):
        return None
    # Chinese and Japanese put no space between a value and the words after it.
    typed = compiled(r"[^ -~]").split(found["value"], maxsplit=1)[0]
    start, value = found.start("value"), before_closer(typed).rstrip(".")
    if start == end and (word.isascii() or not value[:1].isalnum()):
        return None
    if word in _AMBIGUOUS_WORDS:
        is_secret = is_generated(value) or (is_password_like(value) and starts(r".*[!#@*]", value))
    else:
        is_secret = is_password_like(value) or (_is_set_to_a_word(text, found) and value != word)
    return (start, start + len(value), "assignment") if is_secret else None


def _is_set_to_a_word(text: str, found: re.Match[str]) -> bool:
    """A plain word is a setting only as in `senha=word`, or quoted under its key."""
    value, after = found["value"], text[found.end() : found.end() + 1]
    is_set = after in ("'", '"') or (found["key"] == "=" and after in ("", " ", "\n", ";", "&"))
    is_word = starts(r"(?!password)[a-z]{6,}+$", value) and not starts(PROSE, value)
    return bool(found["key"]) and is_set and is_word and is_literal(value)


def _announced(text: str, noun: str, end: int) -> Span | None:
    """Find the secret in a sentence such as `Incorrect API key provided: ...`."""
    if not text.startswith((" ", ": "), end):
        return None
    if not (found := compiled(_AFTER_NOUN).match(text, end, end + WINDOW)):
        return None
    start, value = found.start("value"), before_closer(found["value"]).rstrip(".")
    if noun == " key":
        lead = text[max(end - 20, 0) : end - len(noun)].lower()
        is_secret = is_generated(value) and starts(_KIND_OF_KEY, lead)
    elif noun == "password" and found["colon"] and found["filler"]:
        is_secret = is_password_like(value) and not value.isdigit()
    else:
        is_secret = bool(found["filler"]) and is_generated(value)
    return (start, start + len(value), "assignment") if is_secret else None
