"""Real round trips through the configured command lines.

They run in a temporary repository, since the failure that they report never happened.
"""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from provalume._project import ProjectLocation
from provalume.agents.setup.health import hook_faults
from provalume.agents.setup.rehearsal import Rehearsal, environment
from provalume.agents.setup.settings_files import SettingsFile
from provalume.agents.setup.targets import Target
from provalume.audit.doctor import Diagnosis
from provalume.client import Provalume
from provalume.errors import ValidationError
from provalume.git.process import Git
from provalume.text.plain_text import clean, one_line, shorten

_COMMAND = "pytest -q"
_ERROR = "ModuleNotFoundError: No module named 'rehearsal'"
# A client that gives no exit status is known to have failed only by the summary.
_FAILED = f"{_ERROR}\n1 failed in 0.01s"
_MENDED = "requirements.txt"
_REMEDY = "run `provalume doctor`, or install Provalume again and repeat the setup."


def round_trips(
    location: ProjectLocation, target: Target, found: Sequence[SettingsFile], server: Sequence[str]
) -> Iterator[Diagnosis]:
    if fault := next(hook_faults(location, target, found), None):
        yield Diagnosis("hooks", fault[0], fault[1] or _REMEDY)
    elif target.hooks_file:
        check = _hooks(target, found)
        # A hook gives up at its deadline, which a first start with cold caches can miss.
        yield check if check.ok else _hooks(target, found)
    if server:
        yield _server(server)


def _hooks(target: Target, found: Sequence[SettingsFile]) -> Diagnosis:
    with _repository() as root:
        client = Rehearsal(target.name, [it for file in found for it in file.hooks()], root)
        try:
            client.start("first")
            client.command("first", _COMMAND, 1, _FAILED)
            (root / _MENDED).write_text("rehearsal\n")
            client.command("first", _COMMAND, 0, "1 passed in 0.01s")
            heard = client.command("second", _COMMAND, 1, _FAILED)
        except OSError as error:
            return Diagnosis("hooks", f"could not be started ({error})", _REMEDY)
        with Provalume.open(root=root) as pv:
            recorded = pv.memory_records(memory_types=["gotcha"])
    if _MENDED in heard:
        return Diagnosis("hooks", "a failure and its fix in one conversation reached the next")
    lost = "the fix did not come back" if recorded else "the failure was not recorded"
    return Diagnosis("hooks", _because(lost, client.complaints), _REMEDY)


def _server(words: Sequence[str]) -> Diagnosis:
    from provalume.agents.mcp.probe import call_once

    with _repository() as root:
        with Provalume.open(root=root) as pv:
            planted = pv.record_verification(command=_COMMAND, passed=False, excerpt=_ERROR)
            store = pv.status()["database"]
        # Of two equal options the last counts, so these outweigh any that name the real project.
        redirected = [*words, "--root", str(root), "--db", store]
        reply = call_once(redirected, root, environment(), "recall", {"query": "rehearsal"})
    if planted.event_id[:12] in reply.text:
        return Diagnosis(
            "mcp", f"the server offered {', '.join(reply.tools)}, and recalled a memory"
        )
    lost = "the server did not recall a memory" if reply.tools else "the server did not answer"
    return Diagnosis("mcp", _because(lost, reply.complaints), _REMEDY)


def _because(lost: str, complaints: Sequence[str]) -> str:
    return f"{lost} ({shorten(one_line(clean(complaints[-1])), 300)})" if complaints else lost


@contextmanager
def _repository() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="provalume-", ignore_cleanup_errors=True) as folder:
        root = Path(folder).resolve() / "project"
        root.mkdir()
        (root / _MENDED).write_text("")
        # The user's own hooks, templates and signing have no business here.
        git = Git(root, 30, {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"})
        author = ("-c", "user.name=Provalume", "-c", "user.email=provalume@localhost")
        steps = (("init", "--template="), ("add", "--force", _MENDED), (*author, "commit", "-m."))
        if any(git.call(*step).status != 0 for step in steps):
            raise ValidationError("Git could not make a repository to verify in: check `git init`.")
        Provalume.open(root=root).close()
        yield root
