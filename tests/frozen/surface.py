"""Lists what programs may rely on, a line each. Run as a module, it writes surface.txt."""

import contextlib
import dataclasses
import enum
import importlib
import inspect
import io
import json
import os
import re
import tempfile
from pathlib import Path

from typer.main import get_command

from provalume.agents.mcp.toolsets import TOOLSETS
from provalume.cli.app import build_app, dispatch
from tests.support import REDIS, Repo, fail, succeed

PINNED = Path(__file__).with_name("surface.txt")
MODULES = (
    "provalume",
    *(
        f"provalume.{it}"
        for it in ("extensions.values", "integrations.generic", "integrations.orkestra")
    ),
)
# What stands under these is the user's data, or depends on the kind of record.
OPEN = {"payload", "content", "extra", "detail", "memories_by_trust", "memories_by_type", "checks"}
OPEN |= {"explanations"}
# Reachable, but there for the library's own use.
INTERNAL = re.compile(
    r"provalume\.(Event\.(capped|is_own|signed_with|stated_source)|Memory\.(doubt|corrects)"
    r"|extensions\.values\.(?!Record|Context))"
)
JUNIT = '<testsuite><testcase classname="tests.test_a" name="test_b"/></testsuite>'


def _parameters(owner, function):
    positions = 0
    for it in inspect.signature(function).parameters.values():
        if it.name not in ("self", "cls"):
            place = (
                ""
                if it.kind is not it.POSITIONAL_OR_KEYWORD
                else f" at {(positions := positions + 1)}"
            )
            needed = " required" if it.default is it.empty and "VAR" not in it.kind.name else ""
            yield f"{owner}({it.name}){place}{needed}"


def _members(name, value):
    if issubclass(value, enum.Enum):
        yield from (f"{name}.{it.name} = {it.value}" for it in value)
    elif issubclass(value, Exception):
        yield f"{name} is a {value.__base__.__name__}"
    else:
        fields = (
            [it.name for it in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
        )
        public = {*fields, *dir(value)} - {*getattr(value, "_hidden", ()), *dir(tuple)}
        for member in (it for it in public if not it.startswith("_")):
            yield f"{name}.{member}"
            if inspect.isroutine(found := getattr(value, member, None)) and hasattr(
                found, "__code__"
            ):
                yield from _parameters(f"{name}.{member}", found)


def _defined_in(module):
    own = (
        it
        for it, value in vars(module).items()
        if getattr(value, "__module__", "") == module.__name__
    )
    return [it for it in own if not it.startswith("_")]


def python_names():
    for module in map(importlib.import_module, MODULES):
        for name in getattr(module, "__all__", None) or _defined_in(module):
            value, name = getattr(module, name), f"{module.__name__}.{name}"
            yield name
            if inspect.isclass(value):
                yield from _members(name, value)
            elif inspect.isfunction(value):
                yield from _parameters(name, value)


def commands():
    for name, command in get_command(build_app()).commands.items():
        flags = [flag for it in command.params for flag in (*it.opts, *it.secondary_opts)]
        yield from (f"cli {name} {flag}".rstrip() for flag in ("", *flags) if flag[:1] in "-")


def tools():
    for flavour, toolset in TOOLSETS.items():
        server = "mcp" if flavour == "default" else f"mcp --tools={flavour}"
        for name, tool in toolset.tools.items():
            arguments = ("", *tool.arguments.model_fields)
            yield from (f"{server} {name} {it}".rstrip() for it in arguments)


def _keys(value, path=""):
    if isinstance(value, list):
        yield from (key for item in value for key in _keys(item, f"{path}[]"))
    for name, item in value.items() if isinstance(value, dict) else ():
        yield f"{path}.{name}"
        yield from () if name in OPEN and isinstance(item, dict) else _keys(item, f"{path}.{name}")


def _calls(folder, repo):
    with repo.open() as pv:
        failure = fail(pv, excerpt=REDIS, agent_profile="builder").event_id
        passed = succeed(pv, agent_profile="builder").event_id
        old, stale, wrong = (pv.record_fact(statement=f"Port {it}").event_id for it in "abc")
        pv.record_integration(commit_sha=repo.head)
        draft = pv.propose(text="Port d", scope="shop").event_id
    (folder / "junit.xml").write_text(JUNIT)
    out = str(folder / "out")
    return [
        *(
            ["init"],
            ["doctor"],
            ["setup", "cursor", "--print"],
            ["record", "--junit", str(folder / "junit.xml")],
        ),
        *(
            ["fact", "Ships", "--check", "true"],
            ["fact", "Ships"],
            ["decide", "Postgres"],
            ["propose", "Maybe"],
        ),
        *(
            ["submit", draft],
            ["review"],
            ["review", passed, "--approve"],
            ["promote", draft, "--to", "observed"],
        ),
        *(
            ["invalidate", stale],
            ["supersede", old, "--with", "Port e"],
            ["reject", wrong],
            ["duplicates"],
        ),
        *(
            ["scan"],
            ["verify"],
            ["preflight", "-c", "pytest"],
            ["recall"],
            ["recall", "--digest", "2000"],
        ),
        *(
            ["explain", passed],
            ["memories"],
            ["scopes"],
            ["events"],
            ["status"],
            ["report", "--out", f"{out}.html"],
        ),
        *(["enrol"], ["sync"], ["pin"], ["export", "--out", out], ["import", out], ["replay", out]),
        *(
            ["erase", failure, "--yes"],
            ["audit"],
            ["rebuild"],
            ["recover"],
            ["eval", "--scenario", "self-review"],
        ),
    ]


def json_keys():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        repo = Repo.create(folder / "shop", {"cart.py": ""})
        repo.git("remote", "add", "origin", Repo.create(folder / "remote").path)
        with contextlib.chdir(repo.path):
            for arguments in _calls(folder, repo):
                with contextlib.redirect_stdout(io.StringIO()) as printed:
                    dispatch([*arguments, "--json"])
                keys = set(_keys(json.loads(printed.getvalue())))
                yield from [f"json {arguments[0]} {key}" for key in keys]


def surface():
    names = (it for it in python_names() if not INTERNAL.match(it))
    return sorted({*names, *commands(), *tools(), *json_keys()})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        Path(home, ".gitconfig").write_text(
            "[user]\nname = operator\nemail = operator@example.com\n"
        )
        kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        os.environ.clear()
        os.environ.update(kept, HOME=home, USERPROFILE=home)
        PINNED.write_text("\n".join(surface()) + "\n")
