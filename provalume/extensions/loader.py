"""Finding an extension's code: among our own, or else among the installed entry points."""

import sys
from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from provalume.errors import ValidationError

GROUP = "provalume.extensions"
FUNCTIONS = ("on_proposal", "on_recall")
# No installed package can take these names.
BUILT_IN = ("batches", "compression", "playbook")


class Code(NamedTuple):
    origin: str
    functions: dict[str, Callable[..., Any]]


def load(name: str, root: Path) -> Code:
    """Import an extension by name. Raises whatever importing it raises."""
    if name in BUILT_IN:
        return _code("built in", import_module(f"provalume.extensions.{name}"))
    return _installed(name, tuple(sys.path), frozenset({root.resolve(), Path.cwd().resolve()}))


@lru_cache(maxsize=64)
def _installed(name: str, path: tuple[str, ...], untrusted: frozenset[Path]) -> Code:
    from importlib.metadata import EntryPoint, distributions

    # `python -m` puts the current directory on the path, and a repository may hold a dist-info.
    folders = [it for it in path if Path(it).resolve() not in untrusted]
    found: dict[str, tuple[str, EntryPoint]] = {}
    for package in distributions(path=folders):
        for entry in package.entry_points.select(group=GROUP, name=name):
            found.setdefault(package.name, (f"{package.name} {package.version}", entry))
    if not found:
        raise ValidationError("no installed package provides it")
    if len(found) > 1:
        raise ValidationError(f"{' and '.join(sorted(found))} both provide it")
    ((origin, entry),) = found.values()
    _refuse_if_shadowed(entry.module.partition(".")[0], untrusted)
    return _code(origin, entry.load())


def _refuse_if_shadowed(module: str, untrusted: frozenset[Path]) -> None:
    from importlib.util import find_spec

    spec = find_spec(module)
    for place in (spec.submodule_search_locations or [spec.origin or ""]) if spec else ():
        if place and Path(place).parent.resolve() in untrusted:
            raise ValidationError(f"{place} would be loaded, and is not an installed package")


def _code(origin: str, holder: object) -> Code:
    functions = {it: getattr(holder, it) for it in FUNCTIONS if hasattr(holder, it)}
    if not functions or not all(map(callable, functions.values())):
        raise ValidationError(f"it has no function {' or '.join(FUNCTIONS)}")
    return Code(origin, functions)
