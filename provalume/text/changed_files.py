"""Which of the files that changed between a failure and its pass are likeliest to hold the fix."""

import posixpath
from collections.abc import Iterable, Sequence

from provalume.text.output.causes.environment import is_environmental
from provalume.text.patterns import lazy, verbose

UNLIKELY, NEARBY, MENTIONED, NAMESAKE, NAMED = -1, 1, 2, 3, 4

_LONGEST_READ = 8_000
_PATH = lazy(r"[\w@+./-]+")
_WORD = lazy(r"[\w-]+")
_PROSE = verbose(r"""(?i)
    \.(?:md|mdx|rst|adoc)$ | (?:^|/)docs?/.*\.txt$ | (?:^|/)\.(?:github|vscode|idea|claude)/
    | (?:^|/)(?:readme|changelog|changes|license|authors|notes?|todo)(?:\.txt)?$
    | (?:^|/)(?:\.gitignore|allowed_signers|provalume\.(?:lock|toml))$
""")
_SCRATCH = lazy(
    r"^/|^tmp/|^(?:repro(?:duce|duction)?|debug|scratch|tmp)(?:[_\d-][^/]*)?(?:\.\w+)?$"
    r"|^repro(?:duce|duction)?(?:[_-][^/]*)?/"
)
_MANIFEST = verbose(r"""(?:^|/)(?:
    package(?:-lock)?\.json | [\w-]+[.-]lock(?:\.yaml|b)? | pyproject\.toml | setup\.(?:py|cfg)
    | requirements[\w/-]*\.txt | go\.(?:mod|sum|work) | Cargo\.toml | Gemfile | composer\.json
    | pom\.xml | build\.gradle(?:\.kts)? | [\w.]+\.csproj | CMakeLists\.txt | Makefile | tox\.ini
    | pytest\.ini | conftest\.py | tsconfig[\w.]*\.json | \.?mise\.toml | \.env[\w.]* | Dockerfile
    | (?:docker-)?compose\.ya?ml
)$""")
_TEST_AFFIX = lazy(r"^tests?_|(?:_test|_spec|Tests?)$")
_PLAIN_STEMS = frozenset({"__init__", "index", "main", "mod", "lib", "test", "tests", "error"})


def ties(paths: Iterable[str], causes: Sequence[str], output: str) -> dict[str, int]:
    """Each path with its tie to a failure, the closest first.

    0 is no visible tie. Prose that the error does not name, and scratch scripts, are `UNLIKELY`.
    """
    stated = "\n".join(causes)[:_LONGEST_READ]
    named, mentioned = _paths_in(stated), _paths_in(output[:_LONGEST_READ])
    folders = {posixpath.dirname(it) for it in named} - {""}
    stems = set(map(_stem, named | mentioned)) - _PLAIN_STEMS
    words = set(_WORD.findall(stated.lower())) - _PLAIN_STEMS
    environmental = any(map(is_environmental, causes[:1]))

    def tie(path: str) -> int:
        if _SCRATCH.search(path):
            return UNLIKELY
        if _is_among(path, named):
            return NAMED
        if _PROSE.search(path):
            return UNLIKELY
        # The test that met a missing service is not mended in the code that it tests.
        if _MANIFEST.search(path) if environmental else _stem(path) in stems:
            return NAMESAKE
        if _is_among(path, mentioned) or _stem(path) in words:
            return MENTIONED
        return NEARBY if not environmental and _is_among(posixpath.dirname(path), folders) else 0

    return dict(sorted(((path, tie(path)) for path in paths), key=_likeliest))


def _likeliest(entry: tuple[str, int]) -> tuple[int, bool, int, bool]:
    """An error names the test that failed, and the fix is more often in the code under it."""
    path, tie = entry
    is_test = bool(_TEST_AFFIX.search(_name(path))) or ".test." in path or ".spec." in path
    return -min(tie, NAMESAKE), is_test, -tie, path.startswith(".")


def _paths_in(said: str) -> set[str]:
    words = (it.rstrip(".").removeprefix("./") for it in _PATH.findall(said.replace("\\", "/")))
    # An installed package's frames name files that the project may have too.
    return {it for it in words if "." in it and "-packages/" not in it and "_modules/" not in it}


def _is_among(path: str, named: set[str]) -> bool:
    """A tool prints paths from the root, from its own directory, or from the top of the disk."""
    return bool(path) and any(
        f"/{it}".endswith(f"/{path}") or path.endswith(f"/{it}") for it in named
    )


def _name(path: str) -> str:
    return posixpath.basename(path).lstrip(".").partition(".")[0]


def _stem(path: str) -> str:
    """`cart` for `cart.py`, `test_cart.py`, `cart.test.ts` and `CartTest.java`."""
    return _TEST_AFFIX.sub("", _name(path)).lower()
