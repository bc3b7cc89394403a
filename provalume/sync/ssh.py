"""Signing and verifying with `ssh-keygen -Y`. It is never allowed to ask for a passphrase."""

import base64
import binascii
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from provalume.errors import SignatureError, ValidationError
from provalume.git.programs import environment, program
from provalume.text.allowed_signers import NAMESPACE, key_id, public_key

# A hardware key waits for a touch.
_SECONDS = 60
_MAGIC = b"SSHSIG\0\0\0\1"


def sign(source: str, message: bytes) -> str | None:
    """A signature by the key in a file, or in `source` itself. None if the key cannot be used."""
    with _as_file(source) as path:
        status, output = _run("-Y", "sign", "-n", NAMESPACE, "-f", path, feed=message)
    return "".join(output.decode().splitlines()[1:-1]) if status == 0 else None


def is_misspelt(source: str) -> bool:
    """Whether a key's file was saved in a way that `ssh-keygen` cannot read."""
    try:
        with Path(source).open("rb") as file:
            raw = file.read(20_000)
    except (OSError, ValueError):
        return False
    sound = raw.startswith(b"-----BEGIN") and raw.endswith(b"\n") and b"\r" not in raw
    return not sound and b"PRIVATE KEY" in raw.replace(b"\0", b"")


def verify(signature: str, message: bytes) -> str:
    """The id of the key that signed a message. Whether it is trusted is another question."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "signature")
        armoured = f"-----BEGIN SSH SIGNATURE-----\n{signature}\n-----END SSH SIGNATURE-----\n"
        path.write_bytes(armoured.encode())
        signer = signer_of(signature)
        checking = "-Y", "check-novalidate", "-n", NAMESPACE, "-s", str(path)
        if not signer or _run(*checking, feed=message)[0] != 0:
            raise SignatureError("its signature does not verify")
    return signer[1]


def signer_of(signature: str) -> tuple[str, str] | None:
    """The public key that a signature carries, with its id."""
    try:
        raw = base64.b64decode(signature, validate=True)
    except (binascii.Error, ValueError):
        return None
    return _named(_field(raw[len(_MAGIC) :]) if raw.startswith(_MAGIC) else b"")


def _named(blob: bytes) -> tuple[str, str] | None:
    kind = _field(blob).decode(errors="replace")
    return (f"{kind} {base64.b64encode(blob).decode()}", key_id(blob)) if kind else None


def public_half(source: str) -> tuple[str, str] | None:
    """The public key of a key or a key file, with its id. It needs no passphrase."""
    if found := public_key(source):
        return found
    with _as_file(source) as path:
        for candidate in (path, f"{path}.pub"):
            try:
                with Path(candidate).open(errors="replace") as file:
                    if found := public_key(file.read(20_000)):
                        return found
            except (OSError, ValueError):
                continue
        # `-y` needs the secret half. `-e` reads an encrypted key's public half, stored in clear.
        derived = public_key(_run("-y", "-P", "", "-f", path)[1].decode(errors="replace"))
        return derived or _exported(_run("-e", "-P", "", "-f", path)[1])


def _exported(printed: bytes) -> tuple[str, str] | None:
    """The key in what `ssh-keygen -e` printed: base64, between lines that hold a space."""
    data = b"".join(line for line in printed.splitlines() if b" " not in line)
    return _named(base64.b64decode(data))


def generate(path: Path) -> None:
    if _run("-q", "-t", "ed25519", "-N", "", "-C", NAMESPACE, "-f", str(path))[0] != 0:
        raise ValidationError(f"Cannot write a key to {path}: check its folder.")


def is_literal(source: str) -> bool:
    return "PRIVATE KEY-----" in source or public_key(source) is not None


@contextmanager
def _as_file(source: str) -> Iterator[str]:
    if not is_literal(source):
        yield source
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "key")
        path.touch(0o600)
        path.write_bytes(source.strip().replace("\r\n", "\n").encode() + b"\n")
        yield str(path)


def _field(raw: bytes) -> bytes:
    return raw[4 : 4 + int.from_bytes(raw[:4])]


def _run(*arguments: str, feed: bytes = b"") -> tuple[int, bytes]:
    try:
        done = subprocess.run(
            [program("ssh-keygen"), *arguments],
            input=feed,
            capture_output=True,
            timeout=_SECONDS,
            env={**environment(os.environ), "SSH_ASKPASS_REQUIRE": "never"},
            start_new_session=True,
            check=False,
        )
    except (subprocess.TimeoutExpired, ValueError):
        return 1, b""
    except OSError:
        raise ValidationError(
            "Signatures need `ssh-keygen`, which cannot be run: install OpenSSH 8.2 or later."
        ) from None
    return done.returncode, done.stdout
