"""The user's own config: the only place that may name code to run or somewhere to send data.

Each feature reads its own table, when it needs it, through `table`.
"""

import os
import stat
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from provalume.config.settings import read_toml
from provalume.errors import ValidationError
from provalume.text.plain_text import clean

if TYPE_CHECKING:
    import pydantic

_Model = TypeVar("_Model", bound="pydantic.BaseModel")
_LONGEST_SECRET = 4_096


def path() -> Path:
    # A relative folder would be looked for in whatever repository this was started in.
    names = ("XDG_CONFIG_HOME", "APPDATA") if sys.platform == "win32" else ("XDG_CONFIG_HOME",)
    folders = (Path(os.environ.get(name, "")) for name in names)
    folder = next((it for it in folders if it.is_absolute()), None)
    return (folder or Path("~/.config").expanduser()) / "provalume" / "config.toml"


def tables() -> dict[str, Any]:
    """The whole file, or nothing if there is none."""
    try:
        file = path()
    except RuntimeError:
        return {}  # This user has no home.
    try:
        if not file.is_file():
            return {}
        with file.open("rb") as opened:
            return read_toml(opened, str(file))
    except OSError as error:
        raise ValidationError(f"Cannot read {file} ({error.strerror}): check its owner.") from None


def table(name: str) -> dict[str, Any] | None:
    """One table, or None if the user has not written it."""
    found = tables().get(name)
    if found is not None and not isinstance(found, dict):
        raise ValidationError(f"{name} in {path()} is not a table: write it as [{name}].")
    return found


def validate_table(name: str, given: dict[str, Any], model: type[_Model]) -> _Model:
    """A table as a model. The error repeats no value, since one may be a secret."""
    import pydantic

    try:
        return model.model_validate(given)
    except pydantic.ValidationError as error:
        first = error.errors(include_input=False)[0]
        where = ".".join(map(str, (name, *first["loc"])))
        problem = first["msg"].removeprefix("Value error, ")
        raise ValidationError(
            f"{where} in {path()} is not valid ({problem}): correct it."
        ) from None


def file_named(typed: str) -> Path:
    """A file that the config names. A relative name starts at the config's folder."""
    return path().parent / os.path.expanduser(typed)  # noqa: PTH111


def read_private(file: Path) -> str:
    """A secret, from a regular file that is its owner's alone."""
    try:
        # Opened before it is examined, so that it cannot be swapped in between. A pipe would wait.
        descriptor = os.open(file, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0))
        try:
            about = os.fstat(descriptor)
            if not stat.S_ISREG(about.st_mode):
                raise ValidationError(f"{file} is not a regular file: name one that is.")
            if sys.platform != "win32" and (about.st_mode & 0o077 or about.st_uid != os.geteuid()):
                raise ValidationError(f"{file} is not yours alone: own it, and `chmod 600` it.")
            return clean(os.read(descriptor, _LONGEST_SECRET))
        finally:
            os.close(descriptor)
    except OSError as error:
        raise ValidationError(f"Cannot read {file} ({error.strerror}): check its name.") from None
