"""`provalume run`, `record`, `fact`, `decide`, `propose` and `submit`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from provalume import validation
from provalume._project import Project
from provalume.cli import fast_path
from provalume.cli.govern.trust import show_standing
from provalume.cli.shared.exits import note, print_json
from provalume.cli.shared.operator import agent_shell_after_asking
from provalume.cli.shared.options import AsJson, Db, Label, MemoryId, Reason, RunId, Subject
from provalume.cli.shared.stores import open_store
from provalume.cli.shared.terminal import show
from provalume.client import Provalume
from provalume.config.settings import agent_shell
from provalume.errors import ValidationError
from provalume.extensions.notes import notes_of
from provalume.model.enums import MemoryType, Source
from provalume.model.events import Event
from provalume.model.payloads.facts import LineagePayload
from provalume.model.runs import is_screened
from provalume.model.sentences import counted, sentence
from provalume.model.values import Json
from provalume.proposals.queue import describe_proposal

Agent = Annotated[
    str | None,
    Option(metavar="NAME", help="The agent. Defaults to the client whose shell this is."),
]
Cite = Annotated[
    list[str] | None,
    Option(metavar="PATH[:LINES]", help="What it is about, as in a.py:10-20. May be repeated."),
]
CheckOption = Annotated[
    str, Option(metavar="COMMAND", help="A shell line, run from the root, that demonstrates it.")
]
InScope = Annotated[
    str, Option("--scope", metavar="PATH", help="Where to file it, as in acme/shop/api.")
]
Tags = Annotated[list[str] | None, Option("--tag", metavar="TAG", help="May be repeated.")]
Links = Annotated[
    list[str] | None,
    Option("--link", metavar="[TYPE:]ID", help="As in depends_on:3f2a9c. May be repeated."),
]
Extra = Annotated[str, Option(metavar="JSON", help="Metadata, as a JSON object.")]

_DRAFT_WAITS = "this private draft waits in `provalume review`. `provalume submit {}` shares it."


def run(
    command: Annotated[list[str], Argument(metavar="-- COMMAND...", show_default=False)],
    purpose: Annotated[str, Option(help="What the command is for.")] = "",
    run_id: RunId = None,
    task_id: Annotated[str | None, Option(metavar="ID", help="The task it belongs to.")] = None,
    agent: Agent = None,
    db: Db = None,
    project: Label = None,
    as_json: Annotated[bool, Option("--json", help="End with a line of JSON on stderr.")] = False,
) -> int:
    """Run a command, record how it ended, and exit as it did.

    Example: provalume run -- pytest -q
    """
    return fast_path.run(
        command,
        purpose=purpose,
        run_id=run_id,
        task_id=task_id,
        agent=agent,
        db=db,
        project=project,
        as_json=as_json,
    )


def record(
    junit: Annotated[
        list[Path], Option(metavar="FILE", help="A JUnit XML report of this tree. May be repeated.")
    ],
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """Record test reports, test by test. In an agent's shell they stay quarantined.

    Example: provalume record --junit report.xml
    """
    shell = agent_shell_after_asking()
    told = {"source": Source.AGENT, "agent_profile": shell} if shell else {}
    with open_store(db, project, missing="create") as found:
        reports = [Provalume(found).record_junit(path, **told).as_dict() for path in junit]
    counts = {name: sum(report[name] for report in reports) for name in reports[0]}
    if shell:
        note(f"This is an agent's shell ({shell}), so these are proposals: use `provalume run`.")
    if as_json:
        print_json(counts)
    else:
        show(
            "{passed:,} passed, {failed:,} failed, {skipped:,} skipped; {recorded:,} new.".format(
                **counts
            )
        )
    if errors := counts["unlisted_errors"]:
        note(
            f"Not recorded: {counted(errors, 'error')} with no test listed, as when a package"
            " does not build. See the runner's output."
        )


def fact(
    text: Annotated[str, Argument(metavar="TEXT")],
    subject: Subject = "",
    changed: Annotated[
        bool, Option("--changed", help="Supersede the earlier facts on this subject.")
    ] = False,
    reason: Reason = "",
    cite: Cite = None,
    check: CheckOption = "",
    scope: InScope = "",
    tags: Tags = None,
    links: Links = None,
    extra: Extra = "",
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """Vouch for a fact. In an agent's shell it becomes a proposal.

    Example: provalume fact "Sessions last 60 minutes." --subject "session length"
    """
    validation.required(text, "The fact")
    support = _support(cite, check) | _filing(scope, tags, links, extra)
    with open_store(db, project, missing="create") as found:
        pv = Provalume(found)
        if agent_shell_after_asking():
            event = _proposed_instead(
                pv, text, MemoryType.SEMANTIC, {"subject": subject}, **support
            )
        else:
            event = pv.record_fact(
                statement=text,
                subject=subject,
                changed=changed,
                reason=reason,
                source=Source.HUMAN,
                **support,
            )
            if changed and not LineagePayload.of(event).replaces:
                note("Nothing was superseded: --changed needs the --subject of an earlier fact.")
        show_standing(found, event.event_id, event, as_json=as_json)
        if check and not as_json and not agent_shell():
            show("Next: `provalume verify` runs its check, which has not run yet.", "dim")


def decide(
    selected: Annotated[str, Argument(metavar="CHOICE", help="What was decided.")],
    rejected: Annotated[
        list[str] | None, Option("--rejected", help="An alternative turned down. May be repeated.")
    ] = None,
    rationale: Annotated[str, Option(help="Why.")] = "",
    question: Annotated[str, Option(help="The question that this settles.")] = "",
    consequences: Annotated[str, Option(help="What follows from it.")] = "",
    authority: Annotated[str, Option(help="Who decided.")] = "",
    cite: Cite = None,
    scope: InScope = "",
    tags: Tags = None,
    links: Links = None,
    extra: Extra = "",
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """Record a decision. In an agent's shell it becomes a proposal.

    Example: provalume decide "integer cents" --rejected floats --rationale "Floats drift."
    """
    decision: Json = {
        "selected": validation.required(selected, "The choice"),
        "rejected": rejected or [],
        "rationale": rationale,
        "question": question,
        "consequences": consequences,
        "authority": authority,
    }
    filing = _filing(scope, tags, links, extra) | {"cite": _support(cite, "")["cite"]}
    with open_store(db, project, missing="create") as found:
        pv = Provalume(found)
        if agent_shell_after_asking():
            said = sentence(MemoryType.DECISION, decision)
            event = _proposed_instead(
                pv, said, MemoryType.DECISION, {"subject": question}, **filing
            )
        else:
            event = pv.record_decision(**decision, **filing)
        show_standing(found, event.event_id, event, as_json=as_json)


def propose(
    text: Annotated[str, Argument(metavar="TEXT")],
    memory_type: Annotated[
        MemoryType | None, Option("--type", "-t", help="The kind of memory. Usually a fact.")
    ] = None,
    replaces: Annotated[
        str, Option(metavar="ID", help="The memory to correct. It stands until this is approved.")
    ] = "",
    revises: Annotated[str, Option(metavar="ID", help="Your earlier attempt at this.")] = "",
    at_once: Annotated[bool, Option("--submit", help="Submit it at once.")] = False,
    subject: Subject = "",
    agent: Agent = None,
    cite: Cite = None,
    check: CheckOption = "",
    scope: InScope = "",
    tags: Tags = None,
    links: Links = None,
    extra: Extra = "",
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """Record an unproved claim. It stays quarantined until someone else approves it.

    Example: provalume propose "Coupons cannot be stacked." --agent builder
    """
    validation.required(text, "The proposal")
    with open_store(db, project, missing="create") as found:
        event = Provalume(found).propose(
            text=text,
            memory_type=memory_type,
            content={"subject": subject} if subject else None,
            agent=agent or agent_shell() or "",
            **_support(cite, check),
            **_filing(scope, tags, links, extra),
            replaces=replaces,
            revises=revises,
        )
        if at_once:
            _submit(found, event.event_id, None, as_json=as_json)
            return
        show_standing(found, event.event_id, event, as_json=as_json)
        if not as_json and not is_screened(event):
            show(f"Next: {_DRAFT_WAITS.format(event.event_id[:12])}", "dim")


def submit(
    memory_id: MemoryId,
    agent: Agent = None,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """Share a draft with the team, and ask your model reviewer if you have set one up.

    Example: provalume submit 3f2a9c
    """
    with open_store(db, project, missing="refuse") as found:
        _submit(found, memory_id, agent or agent_shell(), as_json=as_json)


def _submit(project: Project, typed: str, author: str | None, *, as_json: bool) -> None:
    pv = Provalume(project)
    draft = pv.submit(typed, agent=author)
    memory = pv.memories.get(draft.memory_id)
    notes = notes_of(memory.content) if memory else []
    if as_json:
        print_json({"ok": True} | draft.as_dict() | ({"notes": notes} if notes else {}))
    else:
        show("\n".join([describe_proposal(draft), *(f"Note: {it}." for it in notes)]))


def _support(cite: list[str] | None, check: str) -> Json:
    # A path that is typed in a shell starts where the shell is.
    return {"cite": [Path(typed).absolute() for typed in cite or ()], "check": check}


def _filing(scope: str, tags: list[str] | None, links: list[str] | None, extra: str) -> Json:
    try:
        metadata = json.loads(extra or "{}")
    except (ValueError, RecursionError):
        metadata = None
    if not isinstance(metadata, dict):
        raise ValidationError("""--extra is not a JSON object: write it as '{"batch_id": 7}'.""")
    return {"scope": scope, "tags": tags or (), "links": links or (), "extra": metadata}


def _proposed_instead(
    pv: Provalume, text: str, memory_type: MemoryType, content: Json, **support: Any
) -> Event:
    shell = agent_shell() or ""
    note(f"This is an agent's shell ({shell}), so this is a proposal: an operator must approve it.")
    return pv.propose(text=text, memory_type=memory_type, content=content, agent=shell, **support)
