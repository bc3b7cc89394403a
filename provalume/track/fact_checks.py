"""Facts with checks: commands that demonstrate them, run only once they have been accepted."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from provalume._project import Project
from provalume.capture.context import add_git_context, envelope
from provalume.capture.output import Output
from provalume.errors import ValidationError
from provalume.git.process import if_known, kill_group
from provalume.git.programs import environment, program
from provalume.journal.admission import PendingEvent
from provalume.journal.memory_cases import cases_of
from provalume.journal.memory_lookup import require_memory, signer_of
from provalume.model import labels
from provalume.model.contents.statements import StatementContent
from provalume.model.contexts import Context
from provalume.model.enums import AUTHORITIES, Applicability, EventType, Source
from provalume.model.events import Event
from provalume.model.index_keys import CHECKS_KEY, accepted_key
from provalume.model.memories import Memory
from provalume.model.payloads.checks import AcceptancePayload, CheckPayload
from provalume.model.payloads.facts import SupportPayload
from provalume.model.records import stored_fields
from provalume.model.runs import is_screened
from provalume.model.values import Value
from provalume.text.secrets.redaction import MARKER
from provalume.track.refutation import excuse
from provalume.track.viewpoint import Viewpoint

# `sh` is bash on macOS and dash on Debian, so one line could mean two things.
SHELL = "bash"
CHECK_SECONDS = 120.0
LONGEST_CHECK = 1_000
_KEPT_OUTPUT = 1 << 20

Outcome = Literal["passed", "failed", "invalidated", "timed_out", "not_accepted", "skipped"]
_OUTCOMES: dict[str, Outcome] = {
    EventType.CHECK_PASSED: "passed",
    EventType.CHECK_FAILED: "failed",
    EventType.CHECK_REFUTED: "invalidated",
    EventType.CHECK_TIMED_OUT: "timed_out",
}


@dataclass(frozen=True)
class CheckResult(Value):
    memory_id: str
    statement: str
    command: str
    outcome: Outcome
    detail: str = ""


@dataclass(frozen=True)
class VerifyReport(Value):
    results: tuple[CheckResult, ...]

    _derived = ("ok",)

    @property
    def ok(self) -> bool:
        """No check that was run failed or ran out of time."""
        return all(it.outcome in ("passed", "not_accepted", "skipped") for it in self.results)


def validate_check(project: Project, command: str) -> str:
    """Return a check's command, or raise unless it is one short line that holds no secret."""
    command = command.strip()
    plain = command.isprintable() and len(command) <= LONGEST_CHECK and MARKER not in command
    if not plain or project.guard.safe(command) != command:
        raise ValidationError(
            f"A check is one line of at most {LONGEST_CHECK:,} characters, with no secret in it:"
            " put the rest in a script."
        )
    return command


def accept_own(project: Project, claim: Event) -> None:
    """Accept a new claim's check at once if the operator or the host program wrote it."""
    command = SupportPayload.of(claim).check_command
    is_agents = claim.agent_profile or claim.event_type.startswith("agent.")
    if command and claim.source in AUTHORITIES and not is_agents and not is_screened(claim):
        _accept(project, claim.event_id, command, claim.source)


def accept(project: Project, typed: str, command: str) -> Event:
    """Accept a check. `command` is the text that the operator read."""
    with project.journal.writing():
        memory = require_memory(project.store, typed)
        if not command or command != check_of(memory):
            raise no_such_check(command)
        return _accept(project, memory.memory_id, validate_check(project, command), Source.HUMAN)


def no_such_check(command: str) -> ValidationError:
    return ValidationError(
        f"{command[:80]!r} is not the exact text of a check: see `provalume verify`."
    )


def _accept(project: Project, claim: str, command: str, source: Source) -> Event:
    pending = envelope(project, EventType.CHECK_ACCEPTED, source, {})
    said = AcceptancePayload(command).stored()
    return project.journal.append(replace(pending, payload=said, targets=(claim,)))


def check_of(memory: Memory) -> str:
    return StatementContent.of(memory).check_command if memory.is_current else ""


def origin_of(project: Project, fact: Memory) -> str:
    """Whose fact it is, for the operator who is asked to accept its check."""
    return labels.origin(fact, signer_of(project.store, fact))


def facts_with_checks(project: Project, named: Iterable[str]) -> list[tuple[Memory, bool]]:
    """The named facts, or all that have a check, each with whether it has been accepted here."""
    store = project.store
    with store.reading():
        chosen = [require_memory(store, typed) for typed in named]
        if unchecked := [it.memory_id[:12] for it in chosen if not check_of(it)]:
            raise ValidationError(
                f"{unchecked[0]} is withdrawn or has no check: see `provalume verify`."
            )
        every = (store.memory(event.event_id) for event in store.linked(CHECKS_KEY))
        facts = chosen or [it for it in every if it and check_of(it)]
        return [(it, store.linked_since(accepted_key(it.memory_id, check_of(it)))) for it in facts]


def verify(project: Project, named: Iterable[str], seconds: float) -> VerifyReport:
    facts, viewpoint = facts_with_checks(project, named), Viewpoint(project)
    viewpoint.prepare(memory for memory, _ in facts)
    results = []
    for memory, accepted in facts:
        result = CheckResult(memory.memory_id, memory.text, check_of(memory), "not_accepted")
        if accepted and viewpoint.of_memory(memory) is Applicability.CROSS_SCOPE:
            result = replace(result, outcome="skipped", detail="it is about another branch")
        elif accepted:
            event = _run(project, memory, seconds)
            detail = CheckPayload.of(event).reason
            result = replace(result, outcome=_OUTCOMES[event.event_type], detail=detail)
        results.append(result)
    return VerifyReport(tuple(results))


def _run(project: Project, memory: Memory, seconds: float) -> Event:
    command = check_of(memory)
    pending = add_git_context(
        project, envelope(project, EventType.CHECK_PASSED, Source.KERNEL, {}), tree=True
    )
    decisive = _is_decisive(project, memory, pending)
    status, printed = execute(command, project.location.root, seconds)
    kind, said = EventType.CHECK_PASSED, CheckPayload(command, status)
    if status is None:
        kind = EventType.CHECK_TIMED_OUT
        said = replace(said, reason=f"no answer within {seconds:g} seconds")
    elif status:
        causes = Output(project.guard, printed).causes
        git, tip = project.git(), Context.of(pending).commit_sha
        excused = excuse(git, memory, tip, status, causes) if git and decisive else ""
        if decisive and not excused and not _has_passed_here(project, memory):
            excused = "it has never passed here, so the check itself may be wrong"
        kind = EventType.CHECK_REFUTED if decisive and not excused else EventType.CHECK_FAILED
        reason = f"its check exited with {status}" + (excused and f", but {excused}")
        said = replace(said, excerpt=causes[0] if causes else "", reason=reason)
    with project.journal.writing():
        claim = project.store.event(memory.memory_id)
        return project.journal.append(
            replace(
                pending,
                kind=kind,
                payload=said.stored(),
                context=pending.context | stored_fields(Context, ran=True),
                targets=(memory.memory_id,),
                private=bool(claim and claim.private),
            )
        )


def _is_decisive(project: Project, memory: Memory, pending: PendingEvent) -> bool:
    """Whether this is a clean tree of the integration branch, and the fact is about that branch."""
    trunk = if_known(project.trunk(project.git()))
    tree = Context.of(pending)
    clean = tree.changes == [] and not tree.more_changes
    if not (trunk and clean and tree.commit_sha == trunk.tip):
        return False
    on_trunk = memory.commit_sha and memory.commit_sha == memory.base_commit
    return memory.is_landed or bool(on_trunk and not Context.of(memory).dirty)


def _has_passed_here(project: Project, memory: Memory) -> bool:
    """Whether a fact's check has passed in this store. A teammate's tools may differ from ours."""
    with project.store.reading():
        cases = cases_of(project.store, memory)
    return any(it.is_own for case in cases for it in case.counted(EventType.CHECK_PASSED))


def _shell() -> str:
    with suppress(FileNotFoundError):
        if found := shutil.which(program(SHELL), path=environment(os.environ)["PATH"]):
            return found
    raise ValidationError(f"Checks run in {SHELL}, which is not on PATH: install it.")


def execute(command: str, root: Path, seconds: float) -> tuple[int | None, bytes]:
    """Run a line in `SHELL`. The status is None if time ran out."""
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            [_shell(), "-c", "--", command],
            cwd=root,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            status: int | None = process.wait(seconds)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            kill_group(process)
            process.wait()
        cut = output.seek(max(0, output.seek(0, 2) - _KEPT_OUTPUT))
        return status, output.read().partition(b"\n")[2] if cut else output.read()
