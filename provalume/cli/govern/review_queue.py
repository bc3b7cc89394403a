"""`provalume review` with no id: the operator reads each draft in turn."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator

from provalume._project import Project
from provalume.cli.shared.exits import note, print_json
from provalume.cli.shared.terminal import ask, is_interactive, show
from provalume.client import Provalume
from provalume.errors import TrustError, UnknownId
from provalume.model import labels
from provalume.model.sentences import counted, listed
from provalume.overview import status
from provalume.proposals import queue
from provalume.proposals.queue import Proposal
from provalume.text.plain_text import shorten

_LONGEST_NEIGHBOUR = 600
_MOST_AWAITING = 3
_CHOICES = {"a": "approve", "r": "reject", "s": "skip", "q": "quit"}

# Takes a memory's id, whether it is approved, and the reason.
Judge = Callable[[str, bool, str], None]


def work_through(project: Project, judge: Judge, *, as_json: bool) -> None:
    pv = Provalume(project)
    if as_json:
        print_json(pv.drafts())
        return
    waiting = queue.waiting_ids(project)
    show(labels.DIGEST_BANNER if waiting else "No drafts are waiting.")
    done: Counter[str] = Counter()
    for number, identity in enumerate(waiting, 1):
        # Each is read afresh: its author, or an earlier answer, may have changed how it stands.
        draft = queue.still_waiting(project, identity)
        if draft is None:
            continue
        show(f"\nDraft {number:,} of {len(waiting):,}", "bold")
        show("\n\n".join(_card(pv, draft)))
        if is_interactive():
            if (outcome := _decide(draft, judge)) is None:
                break
            done[outcome] += 1
    if waiting and is_interactive():
        left = len(queue.waiting_ids(project))
        show(f"\n{done['approve']:,} approved, {done['reject']:,} rejected, {left:,} waiting.")
    elif waiting:
        sys.stdout.flush()
        note(
            f"{counted(len(waiting), 'draft')} waiting. Run this in a terminal to step through"
            " them, or give an id with --approve or --reject."
        )
    show_awaiting(project, pv.status()["awaiting_review"])


def show_awaiting(project: Project, count: int) -> None:
    if count:
        ids = [it.memory_id[:12] for it in status.awaiting_review(project, _MOST_AWAITING)]
        named = listed(ids, _MOST_AWAITING, count - len(ids))
        show(
            f"Landed, and waiting only for a review: {named}. Use `provalume review ID --approve`."
        )


def _card(pv: Provalume, draft: Proposal) -> Iterator[str]:
    """All of the text is shown, since all of it is what an approval covers."""
    if provenance := pv.explain(draft.memory_id):
        yield provenance.describe()
    related = {
        "It would replace": [draft.replaces],
        "The attempt before it": [draft.revises],
        "It contradicts": draft.contradicts,
        "It resembles": draft.resembles,
    }
    for heading, ids in related.items():
        for memory in filter(None, map(pv.memories.get, filter(None, ids))):
            head = f"[{labels.trust_label(memory)}] {memory.memory_type} {memory.memory_id[:12]}"
            lines = [f"{heading}:", head, *labels.quoted(shorten(memory.text, _LONGEST_NEIGHBOUR))]
            if memory.withdrawal_reason:
                lines += ["The reason given:", *labels.quoted(memory.withdrawal_reason)]
            yield "\n".join(lines)
    if draft.check:
        yield "Approving does not run or accept its check: `provalume verify` asks about that."


def _decide(draft: Proposal, judge: Judge) -> str | None:
    """What was done with it. None to stop."""
    while True:
        typed = ask("\n(a)pprove, (r)eject, (s)kip or (q)uit? ")
        choice = "quit" if typed is None else _CHOICES.get(typed.lower() or "s", typed.lower())
        if choice in _CHOICES.values():
            break
    reason = ask("Why? Its author will read this: ") if choice == "reject" else ""
    if choice == "quit" or reason is None:
        return None
    try:
        if choice != "skip":
            judge(draft.memory_id, choice == "approve", reason)
    except (TrustError, UnknownId) as refusal:
        note(str(refusal))
        return "skip"
    return choice
