"""OpenSSH's `allowed_signers` format, and the comment lines in which we keep revocations."""

import base64
import binascii
import hashlib
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import NamedTuple

NAMESPACE = "provalume"
REVOKED = "# provalume-revoked"

_KEY = re.compile(r"(?:^|\s)((?:ssh|ecdsa|sk)-[\w@.-]{1,60})[ \t]+([A-Za-z0-9+/]{20,}={0,2})(?!\S)")
_NAME = re.compile(r'"([^"]*)"|(\S+)')
_OPTION = re.compile(r'([\w-]+)(?:="([^"]*)"|=([^,\s]*))?')
_TIME = re.compile(r"(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?)?(Z|UTC)?", re.ASCII | re.IGNORECASE)
_POSITION = re.compile(r"\b([0-9a-f]{16}):(\d{1,15}):([0-9a-f]{64})\b")


class SignerEntry(NamedTuple):
    """One line. It has either a `problem`, or a name and a key."""

    number: int
    name: str = ""
    key_id: str = ""
    # For each of a revoked key's chains: where it stops counting, and the id of its true head.
    until: dict[str, tuple[int, str]] | None = None
    problem: str = ""


def key_id(blob: bytes) -> str:
    """The first half of what `ssh-keygen -l` shows, in hexadecimal."""
    return hashlib.sha256(blob).hexdigest()[:32]


def public_key(text: str) -> tuple[str, str] | None:
    """The first public key in a text, as its type and data, with its id."""
    found = _KEY.search(text)
    try:
        blob = base64.b64decode(found[2], validate=True) if found else b""
    except binascii.Error:
        return None
    if not found or not blob[4:].startswith(found[1].encode()):
        return None
    return f"{found[1]} {found[2]}", key_id(blob)


def entries(text: str, now: int) -> Iterator[SignerEntry]:
    """The lines that concern us. Validity is held against `now`, in seconds since 1970."""
    for number, raw in enumerate(text.split("\n"), start=1):
        revoked = raw.strip().startswith(REVOKED)
        line = raw.strip().removeprefix(REVOKED).strip()
        if not line or line.startswith("#"):
            continue
        named = _NAME.match(line)
        rest = line[named.end() :] if named else ""
        key, at = public_key(rest), _KEY.search(rest)
        if not named or not key or not at:
            yield SignerEntry(number, problem="it is not a name followed by a public key")
            continue
        options = {it[1].lower(): it[2] or it[3] for it in _OPTION.finditer(rest[: at.start()])}
        name = (named[1] or named[2] or "").partition(",")[0]
        if revoked:
            positions = _POSITION.findall(rest[at.end() :])
            yield SignerEntry(
                number, name, key[1], {writer: (int(seq), head) for writer, seq, head in positions}
            )
        elif _is_for_us(options.get("namespaces", "*") or ""):
            problem = _unusable(rest[: at.start()], now)
            yield (
                SignerEntry(number, problem=problem)
                if problem
                else SignerEntry(number, name, key[1])
            )


def _is_for_us(namespaces: str) -> bool:
    matching = [it for it in namespaces.split(",") if fnmatchcase(NAMESPACE, it.lstrip("!"))]
    return bool(matching) and not any(it.startswith("!") for it in matching)


def _unusable(written: str, now: int) -> str:
    """Why a line's options keep its key from counting. Empty if they do not."""
    found = [(it[1].lower(), it[2] or it[3] or "") for it in _OPTION.finditer(written)]
    options = dict(found)
    if unknown := sorted(options.keys() - {"namespaces", "valid-after", "valid-before"}):
        return f"its option {unknown[0][:30]} is not supported"
    if len(options) < len(found):
        return "it gives an option twice"
    for name in sorted(options.keys() - {"namespaces"}):
        if (limit := _seconds(options[name])) is None:
            return f"its {name} is not a time of the form YYYYMMDD[HHMM[SS]][Z]"
        if now < limit if name == "valid-after" else now > limit:
            return "it is not valid today"
    return ""


def _seconds(written: str) -> float | None:
    """A time as OpenSSH reads it: local, unless it ends in Z. None if it is malformed."""
    if not (found := _TIME.fullmatch(written)):
        return None
    year, month, day, hour, minute, second = (int(it or 0) for it in found.groups()[:6])
    try:
        zone = UTC if found[7] else None
        return datetime(year, month, day, hour, minute, second, tzinfo=zone).timestamp()
    except (ValueError, OverflowError, OSError):
        return None
