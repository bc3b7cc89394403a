"""Where an event happened: the caller's envelope fields, completed from the checkout."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from provalume import validation
from provalume._dataclass import replace
from provalume._project import Project
from provalume.config.settings import agent_shell
from provalume.git import refs
from provalume.git.process import Git, Unanswered, if_known
from provalume.git.trees import is_object_id, snapshot
from provalume.journal.admission import PendingEvent
from provalume.model.contexts import Context
from provalume.model.enums import Source, term
from provalume.model.events import Event
from provalume.model.index_keys import erased_id_key, external_id_key
from provalume.model.records import stored_fields
from provalume.model.values import CONTEXT_FIELDS, Json, iso_time, milliseconds

_FIELDS = (*CONTEXT_FIELDS, "recorded_at", "event_id", "source")


def envelope(
    project: Project, kind: str, source: Source, fields: Mapping[str, Any]
) -> PendingEvent:
    """A pending event that holds only the caller's fields. It asks git nothing."""
    validation.known_names(fields, _FIELDS)
    given = {name: value for name, value in fields.items() if value not in (None, "")}
    source = term(Source, given.pop("source", source), "source")
    recorded_at = given.pop("recorded_at", None)
    if "occurred_at" in given:
        given["occurred_at"] = iso_time(milliseconds(given["occurred_at"], "occurred_at"))
    if isinstance(given.get("worktree"), os.PathLike):
        given["worktree"] = os.fspath(given["worktree"])
    context: Json = {name: validation.text(value, name) for name, value in given.items()}
    if "event_id" in context:
        context["external_id"] = context.pop("event_id")
    if project.repository_id:
        context.setdefault("repository_id", project.repository_id)
    if source not in (Source.ADAPTER, Source.IMPORT) and (shell := agent_shell()):
        context |= stored_fields(Context, agent_shell=shell)
    wall_ms = None if recorded_at is None else milliseconds(recorded_at, "recorded_at")
    return PendingEvent(kind, source, context=context, wall_ms=wall_ms)


def add_git_context(
    project: Project, pending: PendingEvent, *, tree: bool, ignore: Path | None = None
) -> PendingEvent:
    """Add the branch and the commit where they were left out. With `tree`, the changes too."""
    context = dict(pending.context)
    # What is imported happened on some other tree than today's.
    is_placed = pending.source is Source.IMPORT or {"branch", "commit_sha"} <= context.keys()
    if is_placed or (git := project.git()) is None:
        return pending
    here = project.branch()
    if "commit_sha" in context:
        context.setdefault("branch", here)
        context = _committed(project, git, context["commit_sha"]) | context
    elif context.setdefault("branch", here) != here:
        # The worktree says nothing about another branch.
        tip = if_known(refs.resolve(git, f"refs/heads/{context['branch']}"))
        context = _committed(project, git, tip) | context
    elif tree:
        context = _tree(project, git, ignore, captured=pending.source is Source.ADAPTER) | context
    else:
        context["commit_sha"] = if_known(refs.resolve(git, "HEAD"))
    return replace(pending, context={name: it for name, it in context.items() if it is not None})


def _tree(project: Project, git: Git, ignore: Path | None, *, captured: bool) -> Json:
    tree = snapshot(git, ignore=(project.location.database, ignore))
    if tree is None:
        return {}
    # A path that would be altered on its way in can no longer be found in a commit.
    altered = not all(map(project.guard.leaves_alone, tree.changes))
    listed = [
        it for it in tree.changes.items() if not (captured and project.settings.excludes(it[0]))
    ]
    return (
        _committed(project, git, tree.commit)
        | Context(
            changes=[list(pair) for pair in listed],
            more_changes=tree.partial or altered or len(listed) < len(tree.changes),
        ).stored()
    )


def _committed(project: Project, git: Git, commit: str | None) -> Json:
    return {"commit_sha": commit, "base_commit": commit and _merge_base(project, git, commit)}


def _merge_base(project: Project, git: Git, commit: str) -> str | None:
    if commit not in project.merge_bases and is_object_id(commit):
        trunk = if_known(project.trunk(git))
        base = refs.merge_base(git, commit, trunk.tip) if trunk else None
        # A scan works out a base that was not recorded.
        if trunk and not isinstance(base, Unanswered):
            project.merge_bases[commit] = base
    return project.merge_bases.get(commit)


def already_recorded(project: Project, pending: PendingEvent) -> Event | None:
    """The event that was recorded under the caller's `event_id`, if any, so a retry is harmless."""
    if caller_id := Context.of(pending).external_id:
        named = external_id_key(project.label(caller_id))
        listings = (named, erased_id_key(named.hex()))
        return next((it for listing in listings for it in project.store.linked(listing)), None)
    return None


def record(project: Project, pending: PendingEvent) -> Event:
    with project.journal.writing():
        return already_recorded(project, pending) or project.journal.append(pending)
