"""Getting a digest in front of an agent: in its prompt, or in the file that its client reads."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from provalume._project import StrPath
from provalume.errors import BudgetExceeded, ProvalumeError
from provalume.recall.digest import Digest

SENTINEL = "<!-- provalume:generated do-not-commit -->"
# Each client's file of instructions, and how many characters to put in it.
VENDOR_FILES = {
    "codex": ("AGENTS.md", 32_768),
    "claude": ("CLAUDE.md", 32_768),
    "gemini": ("GEMINI.md", 32_768),
    "generic": ("AGENTS.md", 32_768),
}
DEFAULT_VENDORS = ("codex", "claude", "gemini")
_TITLE = "Prior context from Provalume"


class GeneratedFilesRemain(ProvalumeError, RuntimeError):
    """A worktree still holds a file that must not be committed."""


@dataclass
class MaterializeResult:
    written: list[Path] = field(default_factory=list)
    # Files that were there already, or could not be written.
    skipped: list[Path] = field(default_factory=list)

    @property
    def any_written(self) -> bool:
        return bool(self.written)


def splice_digest(instructions: str, digest: Digest | None, *, heading: str = "") -> str:
    """The instructions, then the digest. With nothing to tell, they come back unchanged."""
    if digest is None or not digest.items:
        return instructions
    return f"{instructions}\n\n{heading or f'## {_TITLE}'}\n\n{digest.text}\n"


def render_for_file(digest: Digest, *, limit: int) -> str:
    """A marked file of at most `limit` characters. Items go whole, so none loses its cautions."""
    head = f"{SENTINEL}\n\n# {_TITLE}\n\n"
    ends = [len(digest.banner)]
    for item in digest.items:
        ends.append(ends[-1] + item.chars)
    fitting = [end for end in (*ends, len(digest.text)) if len(head) + end < limit]
    if not fitting:
        raise BudgetExceeded(f"{limit} characters cannot hold a digest's banner: raise the limit.")
    return f"{head}{digest.text[: fitting[-1]]}\n"


def materialize(
    digest: Digest, worktree: StrPath, *, vendors: Sequence[str] = DEFAULT_VENDORS
) -> MaterializeResult:
    """Write the digest where each client looks for instructions. No file is ever replaced."""
    result = MaterializeResult()
    wanted = dict(VENDOR_FILES[it] for it in vendors if it in VENDOR_FILES and digest.items)
    for name, limit in wanted.items():
        path = Path(worktree, name).absolute()
        try:
            # Creating exclusively also refuses a link, which could lead out of the worktree.
            with path.open("x", encoding="utf-8", newline="\n") as file:
                file.write(render_for_file(digest, limit=limit))
        except OSError:
            result.skipped.append(path)
        else:
            result.written.append(path)
    return result


def cleanup(written: Sequence[Path]) -> list[Path]:
    """Delete those of these files that are still marked as ours, and return them."""
    removed = []
    for path in filter(_is_generated, map(Path, written)):
        with suppress(OSError):
            path.unlink()
            removed.append(path)
    return removed


@contextmanager
def materialized(
    digest: Digest, worktree: StrPath, *, vendors: Sequence[str] = DEFAULT_VENDORS
) -> Iterator[MaterializeResult]:
    """The files exist only inside the block. Leave it before anything is verified or committed."""
    result = materialize(digest, worktree, vendors=vendors)
    try:
        yield result
    finally:
        cleanup(result.written)


def generated_paths(worktree: StrPath) -> list[Path]:
    names = sorted({name for name, _ in VENDOR_FILES.values()})
    return list(filter(_is_generated, (Path(worktree, name).absolute() for name in names)))


def assert_clean(worktree: StrPath) -> None:
    if left := generated_paths(worktree):
        raise GeneratedFilesRemain(
            f"{', '.join(map(str, left))} must not be committed: call cleanup first."
        )


def _is_generated(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                return file.read(len(SENTINEL)) == SENTINEL.encode()
    return False
