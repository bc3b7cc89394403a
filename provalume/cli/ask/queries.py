"""`provalume preflight`, `recall`, `explain`, `memories`, `scopes` and `events`."""

from collections.abc import Iterable
from typing import Annotated

from typer import Argument, Option

from provalume.cli import fast_path
from provalume.cli.ask import answers
from provalume.cli.shared.exits import print_json
from provalume.cli.shared.options import (
    AsJson,
    Db,
    Label,
    Limit,
    MemoryId,
    RunId,
    Scopes,
    Types,
    WithTags,
)
from provalume.cli.shared.stores import open_store
from provalume.cli.shared.terminal import show, show_table
from provalume.client import Provalume
from provalume.errors import UnknownId
from provalume.model import labels
from provalume.model.enums import Source, TrustState
from provalume.model.events import Event
from provalume.model.gists import gist_of
from provalume.model.values import milliseconds
from provalume.recall import lists
from provalume.recall.specs import MemoryFilter, override_spec
from provalume.text.plain_text import one_line, shorten

Branch = Annotated[
    str | None, Option(metavar="NAME", help="Judge what applies from this branch, not from here.")
]
_LONGEST_CELL = 200


def preflight(
    command: Annotated[str, Option("--command", "-c", help="The command about to be run.")] = "",
    error_file: Annotated[
        str | None, Option(metavar="FILE", help="Output of a failure to recognise; - is stdin.")
    ] = None,
    subsystem: Annotated[str, Option(help="The part of the project being worked on.")] = "",
    files: Annotated[
        list[str] | None,
        Option("--file", metavar="PATH", help="A file about to change. May be repeated."),
    ] = None,
    branch: Branch = None,
    run_id: RunId = None,
    block: Annotated[
        bool, Option("--block", help="Exit 1 if the error is certain, repeated and unresolved.")
    ] = False,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> int:
    """Say what is known about a command before it is run.

    Example: provalume preflight --command "pytest -n auto"
    """
    return fast_path.preflight(
        command=command,
        error_file=error_file,
        subsystem=subsystem,
        files=files or (),
        branch=branch,
        run_id=run_id,
        block=block,
        db=db,
        project=project,
        as_json=as_json,
    )


def recall(
    query: Annotated[
        str, Argument(metavar="[QUERY]", help="Plain words.", show_default=False)
    ] = "",
    types: Types = None,
    scopes: Scopes = None,
    tags: WithTags = None,
    follow_links: Annotated[
        bool, Option("--follow-links", help="Also what the results link to.")
    ] = False,
    trust: Annotated[
        TrustState, Option(metavar="RUNG", help="The lowest rung to show.")
    ] = TrustState.OBSERVED,
    limit: Limit = 10,
    branch: Branch = None,
    at: Annotated[str | None, Option(metavar="REV", help="What held at this commit.")] = None,
    as_of: Annotated[
        str | None, Option(metavar="TIME", help="What was known then. ISO 8601; UTC by default.")
    ] = None,
    withdrawn: Annotated[
        bool, Option("--include-withdrawn", help="Also the invalidated, superseded and rejected.")
    ] = False,
    vectors: Annotated[
        bool | None,
        Option(
            "--vectors/--no-vectors", help="Search by meaning too. Your config sets the default."
        ),
    ] = None,
    explained: Annotated[bool, Option("--explain", help="Show each score's parts.")] = False,
    digest: Annotated[
        int | None, Option(metavar="CHARS", help="Print a digest of at most this size.")
    ] = None,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """Search the memories.

    Example: provalume recall "why do the tests hang" --explain
    """
    if as_of is not None:
        milliseconds(as_of, "--as-of")  # The SDK's error would name its own argument.
    answers.recall(
        query,
        memory_types=types or (),
        min_trust=trust,
        limit=limit,
        branch=branch,
        commit_sha=at,
        as_of=as_of,
        include_terminal=withdrawn,
        scopes=scopes or (),
        tags=tags or (),
        follow_links=follow_links,
        use_vectors=vectors,
        explained=explained,
        digest=digest,
        db=db,
        project=project,
        as_json=as_json,
    )


def explain(
    memory_id: MemoryId,
    transitions: Annotated[bool, Option("--transitions", hidden=True)] = False,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """Show a memory's evidence, and the rule behind each step.

    Example: provalume explain 3f2a9c
    """
    with open_store(db, project, missing="empty") as found:
        provenance = Provalume(found).explain(memory_id)
    if provenance is None:
        raise UnknownId(f"No memory has the id {memory_id!r}: see `provalume memories`.")
    if as_json:
        print_json(provenance)
    else:
        show(f"{labels.DIGEST_BANNER}\n\n{provenance.describe()}")


def memories(
    trust: Annotated[
        TrustState | None, Option(metavar="STATE", help="Only those in exactly this state.")
    ] = None,
    types: Types = None,
    scopes: Scopes = None,
    tags: WithTags = None,
    limit: Limit = 25,
    explained: Annotated[bool, Option("--explain", help="Show each one's evidence.")] = False,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """List memories, newest first, withdrawn ones included.

    Episodes with no outcome are listed only with --type episodic.

    Example: provalume memories --trust quarantined
    """
    with open_store(db, project, missing="empty") as found:
        pv = Provalume(found)
        filters = {"trust_states": trust, "memory_types": types, "scopes": scopes, "tags": tags}
        spec = override_spec(
            MemoryFilter, MemoryFilter(include_terminal=True, limit=limit), filters
        )
        listed = lists.memories(found, spec, bare_episodes=bool(types))
        stories = [pv.explain(it.memory_id) for it in listed] if explained and not as_json else []
        standing = lists.flagged_labels(found, listed)
    if as_json:
        labelled = zip(listed, standing, strict=True)
        print_json([it.as_dict() | {"trust_label": label} for it, label in labelled])
    elif stories:
        show("\n\n".join([labels.DIGEST_BANNER, *(it.describe() for it in stories if it)]))
    else:
        rows = [
            (it.memory_id[:12], it.memory_type, label, it.text)
            for it, label in zip(listed, standing, strict=True)
        ]
        _show_listing(("Id", "Kind", "Trust", "Text"), rows, "No memories.")


def scopes(
    glob: Annotated[str, Argument(metavar="[GLOB]", help="Only the scopes that match.")] = "**",
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """List the scopes in use, with their current memories and drafts counted.

    Example: provalume scopes 'acme/**'
    """
    with open_store(db, project, missing="empty") as found:
        counts = Provalume(found).scopes(glob, min_trust=TrustState.QUARANTINED)
    if as_json:
        print_json([{"scope": scope, "memories": count} for scope, count in counts.items()])
    elif counts:
        show_table([(scope, f"{n:,}") for scope, n in counts.items()], ("Scope", "Memories"))
    else:
        show("No scopes.")


def events(
    source: Annotated[Source | None, Option(help="Only those that came in this way.")] = None,
    kind: Annotated[
        str | None, Option("--type", metavar="TYPE", help="Such as verification.failed.")
    ] = None,
    limit: Limit = 20,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """List the journal, newest first.

    Example: provalume events --type verification.failed
    """
    with open_store(db, project, missing="empty") as found:
        listed = Provalume(found).events(
            sources=source, event_types=kind, limit=limit, ascending=False
        )
    if as_json:
        print_json(listed)
    else:
        rows = [_event_row(event) for event in listed]
        _show_listing(("Id", "When (UTC)", "Type", "Source", "About"), rows, "No events.")


def _event_row(event: Event) -> tuple[str, ...]:
    gist = gist_of(event) or " ".join(target[:12] for target in event.targets[:3])
    gist = "(erased or private)" if event.body is None else gist
    when = event.recorded_at[:19].replace("T", " ")
    return event.event_id[:12], when, event.event_type, event.source, gist


def _show_listing(header: tuple[str, ...], rows: Iterable[tuple[str, ...]], empty: str) -> None:
    cut = [(*row[:-1], shorten(one_line(row[-1]), _LONGEST_CELL)) for row in rows]
    if cut:
        show(labels.DIGEST_BANNER + "\n")
        show_table(cut, header)
    else:
        show(empty)
