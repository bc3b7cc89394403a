"""A client's settings as data and as text at once. Each edit is read back before it counts."""

import codecs
import copy
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from provalume.agents.setup import json_text
from provalume.agents.setup.json_text import Key
from provalume.errors import ValidationError
from provalume.model.values import Json


class SettingsDocument:
    """A settings file that can be edited without disturbing the rest of its text.

    `raw` is None for a file that does not exist yet. `comments` allows them in JSON.
    """

    def __init__(self, path: Path, raw: bytes | None, *, comments: bool = False) -> None:
        self.path = path
        self._toml = path.suffix == ".toml"
        self._comments = comments
        self._original = raw
        self._edited = False
        self._mark = codecs.BOM_UTF8 if (raw or b"").startswith(codecs.BOM_UTF8) else b""
        try:
            self._text = (raw or b"").decode("utf-8-sig")
            if not self._toml and not self._text.strip():
                self._text = "{}\n"
            self.data: Json = self._parse(self._text)
        except UnicodeDecodeError:
            raise ValidationError(f"{path} is not UTF-8 text: save it as that.") from None
        except (ValueError, RecursionError) as error:
            form = "TOML" if self._toml else "JSON"
            raise ValidationError(f"{path} is not valid {form} ({error}): correct it.") from None
        if not isinstance(self.data, dict):
            raise ValidationError(f"{path} does not hold a JSON object: correct it.")

    @property
    def raw(self) -> bytes | None:
        return self._mark + self._text.encode() if self._edited else self._original

    @property
    def is_blank(self) -> bool:
        """Whether it holds nothing, not even a comment."""
        return "".join(self._text.split()) in ("", "{}")

    def table(self, name: str) -> Json:
        value = self.data.get(name, {})
        if not isinstance(value, dict):
            raise self.misshapen(name, "a table" if self._toml else "an object")
        return value

    def misshapen(self, name: str, shape: str) -> ValidationError:
        return ValidationError(f"In {self.path}, {name} is not {shape}: correct it.")

    def put(self, path: Sequence[Key], value: object) -> None:
        """Set a value, making what is missing above it. An index past the end appends."""
        expected = copy.deepcopy(self.data)
        holder: Any = expected
        for depth, key in enumerate(path[:-1]):
            if isinstance(key, str) and key not in holder:
                for inner in reversed(path[depth + 1 :]):
                    value = {inner: value} if isinstance(inner, str) else [value]
                path = path[: depth + 1]
                break
            holder = holder[key]
        if isinstance(holder, list) and path[-1] == len(holder):
            holder.append(value)
        else:
            holder[path[-1]] = value
        edit = _edit_toml if self._toml else json_text.put
        self._adopt(expected, lambda: edit(self._text, path, value))

    def delete(self, path: Sequence[Key]) -> None:
        """Take a value out, along with whatever held nothing else."""
        expected = copy.deepcopy(self.data)
        holders: list[Any] = [expected]
        for key in path[:-1]:
            holders.append(holders[-1][key])
        while len(path) > 1 and len(holders[-1]) == 1:
            path, _ = path[:-1], holders.pop()
        del holders[-1][path[-1]]
        if self._toml:
            self._adopt(expected, lambda: _edit_toml(self._text, path, None))
        else:
            self._adopt(expected, lambda: json_text.delete(self._text, path))

    def _parse(self, text: str) -> Any:
        return tomllib.loads(text) if self._toml else json_text.parse(text, comments=self._comments)

    def _adopt(self, expected: Json, edit: Callable[[], str]) -> None:
        if expected == self.data:
            return
        try:
            text = edit()
            text.encode()
            faithful = self._parse(text) == expected
        except (ValueError, LookupError):
            faithful = False
        if not faithful:
            raise ValidationError(
                f"{self.path} cannot be edited without changing what else it says:"
                " add the entry by hand, as `provalume setup other` prints it."
            )
        self._text, self.data, self._edited = text, expected, True


def _edit_toml(text: str, path: Sequence[Key], value: object) -> str:
    """Set a value or, given None, delete it."""
    windows = "\r\n" in text and text.count("\r\n") == text.count("\n")
    plain = text.replace("\r\n", "\n") if windows else text
    edited = _with_table_appended(plain, path, value) or _edited_in_place(plain, path, value)
    return edited.replace("\n", "\r\n") if windows else edited


def _with_table_appended(text: str, path: Sequence[Key], value: object) -> str | None:
    """At the end, a new table cannot capture keys or comments that follow it."""
    import tomlkit

    if not isinstance(value, dict):
        return None
    table: Json = value
    for key in reversed(path):
        table = {str(key): table}
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    longer = text + gap + tomlkit.dumps(table)
    try:
        tomllib.loads(longer)
    except ValueError:  # Its parent is an inline table.
        return None
    return longer


def _edited_in_place(text: str, path: Sequence[Key], value: object) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    holder: Any = document
    for key in path[:-1]:
        holder = holder[key]
    if value is not None:
        holder[path[-1]] = value
        return tomlkit.dumps(document)
    del holder[path[-1]]
    rest = tomlkit.dumps(document).rstrip("\n")
    return _with_comments_of(text, rest and f"{rest}\n")


def _with_comments_of(before: str, after: str) -> str:
    """To tomlkit, a comment above the next table is part of the table that was deleted."""
    import difflib

    old, new = before.split("\n"), after.split("\n")
    lines = []
    for kind, start, end, first, last in difflib.SequenceMatcher(
        None, old, new, False
    ).get_opcodes():
        if kind != "equal":
            lines += [line for line in old[start:end] if line.lstrip().startswith("#")]
        lines += new[first:last]
    return "\n".join(lines)
