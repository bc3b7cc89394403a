"""Reading the policy from the integration branch. The worktree never chooses what is trusted."""

from collections.abc import Mapping
from io import BytesIO

from provalume._project import Project
from provalume.config.settings import REVIEW_RULES, SETTINGS_NAME, read_toml
from provalume.errors import ValidationError
from provalume.git.objects import read_files
from provalume.git.process import Git, GitUnknown, required
from provalume.git.refs import Trunk
from provalume.journal.intake import forks_in
from provalume.model.policy import Policy, Signer
from provalume.store.tables import Store
from provalume.text.plain_text import clean, shorten

SIGNERS_NAME = "allowed_signers"


def files_at(git: Git, commit: str, *names: str) -> dict[str, bytes]:
    """Each file's content, which is empty if the commit has no such file. Raises `GitUnknown`."""
    files = required(read_files(git, commit, names))
    return {name: required(files.get(name, b"")) for name in names}


def adopt_policy(project: Project, git: Git, trunk: Trunk) -> list[str]:
    """Put the branch's policy in force. Returns what an operator should hear of it."""
    try:
        files = files_at(git, trunk.tip, SETTINGS_NAME, SIGNERS_NAME)
    except GitUnknown as unknown:
        return [unread_policy(unknown.reason)]
    with project.store.reading():
        policy, notes = policy_in(project, files, trunk.name)
        if policy == project.store.policy():
            return notes
    with project.journal.writing():
        before = project.store.policy()
        policy, notes = policy_in(project, files, trunk.name)
        project.journal.adopt(policy, {"commit_sha": trunk.tip, "scanned": True})
    if policy[:2] != before[:2]:
        rules = ", ".join(name for name in REVIEW_RULES if getattr(policy, name)) or "none"
        notes.append(f"Review rules now in force: {rules}.")
    if policy.signers != before.signers:
        names = sorted({it.name for it in policy.signers.values() if it.until is None})
        notes.append(f"Signers now trusted: {shorten(', '.join(names), 300) or 'none'}.")
    return notes


def policy_in(
    project: Project, files: Mapping[str, bytes], branch: str
) -> tuple[Policy, list[str]]:
    """The policy that a branch's files give, and their faults. Expects the caller's transaction."""
    notes = []
    try:
        policy = review_policy(files[SETTINGS_NAME], f"{SETTINGS_NAME} on {branch}")
    except ValidationError as error:
        notes.append(f"Reviews from git are off. {error}")
        policy = Policy()
    signers, faults = _signers(project, files[SIGNERS_NAME]) if files[SIGNERS_NAME] else ({}, [])
    notes += [f"{SIGNERS_NAME} on {branch}, {fault}." for fault in faults[:5]]
    return policy._replace(signers=signers, own_keys=project.store.policy().own_keys), notes


def unread_policy(reason: str) -> str:
    return f"The trusted keys and the review rules stay as they were, as {reason}."


def _signers(project: Project, raw: bytes) -> tuple[dict[str, Signer], list[str]]:
    from provalume.text.allowed_signers import entries

    faults = []
    signers: dict[str, Signer] = {}
    for entry in entries(clean(raw), project.journal.clock() // 1000):
        name = shorten(project.guard.withheld(project.label(entry.name)), 100)
        if entry.problem:
            faults.append(f"line {entry.number} is ignored: {entry.problem}")
        elif entry.until is None:
            signers.setdefault(entry.key_id, Signer(name))
        else:
            until = {it: _counted(project.store, it, *at) for it, at in entry.until.items()}
            signers[entry.key_id] = Signer(name, until)
    return signers, faults


def _counted(store: Store, writer: str, seq: int, head: str) -> int:
    """How far a revoked key's chain counts. Whoever has the key now could write it anew."""
    known = store.event(head)
    if known is None or known.writer != writer:
        return 0
    return min(seq, known.seq, forks_in(store).get(writer, seq + 1) - 1)


def review_policy(raw: bytes, name: str) -> Policy:
    """The review rules in a settings file. Only the integration branch's copy may be given here."""
    table = read_toml(BytesIO(raw), name).get("review", {})
    values = [table.get(it, False) if isinstance(table, dict) else None for it in REVIEW_RULES]
    if not all(isinstance(value, bool) for value in values):
        raise ValidationError(f"{name}: each setting under [review] must be true or false.")
    return Policy(bool(values[0]), bool(values[1]))
