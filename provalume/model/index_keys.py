"""The hashed keys under which events and memories are listed: one name for each list.

`indexes`, `result_lists`, `lookups` and `mentions` decide what goes on each. A key is part of the
projections, so changing one means raising `FOLD_VERSION`.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Literal

from blake3 import blake3

KEY_BYTES = 12
_LONGEST_KEPT = 500

# What claims are listed by: four fields of their context, and their topic.
ClaimField = Literal["attempt_id", "task_id", "branch", "commit_sha", "topic"]
# One of the lists that each run has, such as `edits_key`.
RunList = Callable[[str], bytes]


def _digest(text: str) -> bytes:
    return blake3(text.encode(errors="replace")).digest(KEY_BYTES)


# A write asks for some thirty keys, and most were asked for by the one before.
_kept_digest = lru_cache(4_096)(_digest)


def key(*parts: str) -> bytes:
    """Hash some names. To read a list, use its function below."""
    text = "\0".join(parts)
    return _kept_digest(text) if len(text) <= _LONGEST_KEPT else _digest(text)


# The journal and the ledger.

WRITERS_KEY = key("writers")  # the first event of each chain
TOMBSTONES_KEY = key("tombstones")


def joined_key(writer: str) -> bytes:
    """The events that bind a writer's chain to a signing key."""
    return key("joined", writer)


def waiting_key(target_id: str) -> bytes:
    """The verdicts on an event that has not arrived yet."""
    return key("waiting", target_id)


def external_id_key(caller_id: str) -> bytes:
    """This store's event with an id that its caller gave."""
    return key("external_id", caller_id)


def erased_id_key(digest: str) -> bytes:
    """The tombstone of the event whose `external_id_key` was `digest`, in hex."""
    return key("erased-id", digest)


# Claims, and the verdicts on them.

CHECKS_KEY = key("checks")  # the claims that have a check command
RULES_KEY = key("rules")  # the claims that would forbid a command, whether or not they bind


def claims_key(field: ClaimField, value: str) -> bytes:
    """The claims of one attempt, task, branch, commit or topic."""
    return key(field, value)


def topic_key(topic: str) -> bytes:
    """The claims on a topic, and the current memories on it."""
    return key("topic", topic)


def drafts_key(agent_profile: str) -> bytes:
    """What one agent has claimed in this store."""
    return key("drafts", agent_profile)


def submitted_key(draft_id: str) -> bytes:
    """The shared copies of a draft."""
    return key("submitted", draft_id)


def withdrawn_key(claim_id: str) -> bytes:
    """The verdicts that withdraw a claim."""
    return key("withdrawn", claim_id)


def accepted_key(claim_id: str, command: str) -> bytes:
    """This store's consent to run one check command for a claim."""
    return key("accepted", claim_id, command)


def feedback_key(memory_id: str) -> bytes:
    """The reports that a memory helped or harmed."""
    return key("feedback", memory_id)


def attempts_key(task_id: str) -> bytes:
    """The completed attempts of a task. One with no task is listed under its own id."""
    return key("attempts", task_id)


def corrects_key(memory_id: str) -> bytes:
    """The memories that are offered in place of another."""
    return key("corrects", memory_id)


def alternative_key(word: str) -> bytes:
    """The decisions that rejected an alternative whose first keyword this is."""
    return key("alternative", word)


def cited_key(path: str) -> bytes:
    """The statements that cite a file."""
    return key("cites", path)


def named_key(name: str) -> bytes:
    """The statements that name a file or a folder.

    `name` is a path or its last parts, as a text spells it. A folder's ends with a slash.
    """
    return key("names", name)


# Changes that are followed through git.

WATCHES_KEY = key("watches")


def branch_watches_key(branch: str) -> bytes:
    """The changes that were noted on a branch."""
    return key("watches", branch)


def watched_path_key(path: str) -> bytes:
    """The noted changes that touch a path."""
    return key("watched-path", path)


def watched_commit_key(commit_sha: str) -> bytes:
    """The noted changes that name no path, by their commit."""
    return key("watched-commit", commit_sha)


def judgements_key(event_id: str) -> bytes:
    """The reviews, landings, withdrawals and other judgements that name an event."""
    return key("judgements", event_id)


def counted_key(kind: str) -> bytes:
    """The events of a kind that `status` counts, each noted with the characters that it told."""
    return key("counted", kind)


def purposes_key(aggregate: bytes) -> bytes:
    """The passes of a procedure that say what it is for."""
    return key("purposes", aggregate.hex())


def fate_key(identity: str) -> bytes:
    """The landings, reverts and doubts of a claim or of a noted change."""
    return key("fate", identity)


# What was done in a run. The run "" holds what this store did outside any.


def activity_key(run: str) -> bytes:
    """Every command and edit of a run."""
    return key("activity", run)


def edits_key(run: str) -> bytes:
    """The edits of a run."""
    return key("edits", run)


def steps_key(run: str) -> bytes:
    """The commands of a run that did not fail, and may have changed its environment."""
    return key("steps", run)


def installs_key(run: str) -> bytes:
    """The installs of a run that did not fail."""
    return key("installs", run)


def uses_key(comparison: str, form: str, run: str = "") -> bytes:
    """The witnessed uses of a command, in one run or in all. See `uses.forms_of`."""
    return key("uses", comparison, form, run) if run else key("uses", comparison, form)


def first_uses_key(comparison: str, form: str) -> bytes:
    """The uses of a command that were not repeats. A failure's note is a `FailureNote`."""
    return key("first-uses", comparison, form)


def told_key(audience: str) -> bytes:
    """What one agent has been told in one run."""
    return key("told", audience)


def false_alarms_key(gotcha_id: str) -> bytes:
    """The reports that a warning of a gotcha was wrong."""
    return key("false-alarm", gotcha_id)


# Gotchas. `work` is a `runs.work_key`, and `error` the signature of a cause.


def gotchas_of_work_key(work: str) -> bytes:
    """The gotchas of one command."""
    return key("work", work)


def gotchas_of_error_key(error: str, work: str | None = None) -> bytes:
    """The gotchas with one error, from one command or from any."""
    return key("error", error) if work is None else key("error", error, work)


def gotchas_of_file_key(path: str) -> bytes:
    """The gotchas that name a file, or were met while it was being changed."""
    return key("file", path)


def gotchas_of_area_key(word: str) -> bytes:
    """The gotchas in a part of the project. See `lookups.areas_of`."""
    return key("area", word)


def open_work_key(work: str, *, tests: bool = False) -> bytes:
    """The open failures of a line with several parts. With `tests`, only a report's tests."""
    return key("open-test" if tests else "open", work)


def open_target_key(family: str, target: str, *, tests: bool = False) -> bytes:
    """The open failures of one tool within a target. With `tests`, only a report's tests."""
    return key("open-test" if tests else "open", family, target)
