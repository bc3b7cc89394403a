"""`provalume erase`."""

import sys
from collections import Counter
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from provalume.cli.govern.trust import operator_only
from provalume.cli.share.ledger import MOST_SHOWN, event_row
from provalume.cli.shared.exits import FAILED, OK, note, print_json
from provalume.cli.shared.options import OPERATOR, AsJson, Db, Label, Reason
from provalume.cli.shared.stores import open_store
from provalume.cli.shared.terminal import progress, show
from provalume.errors import PolicyViolation, StoreError, ValidationError
from provalume.model.events import Event
from provalume.model.sentences import counted
from provalume.text.plain_text import one_line, shorten

if TYPE_CHECKING:
    from provalume.sync.erasure import Found

_NEXT_SYNC = (
    "Next: `provalume sync` erases it from the ledger, and each teammate's next sync from their"
    " store. A hosted remote may keep the old objects until it collects garbage, and backups and"
    " clones that never sync keep theirs. If it was a secret, revoke it."
)


def erase(
    typed: Annotated[
        str | None, Argument(metavar="[ID]", help="A memory, with all its events, or one event.")
    ] = None,
    matching: Annotated[
        str | None,
        Option(metavar="TEXT", help="Every event that holds this. - reads it from stdin."),
    ] = None,
    reason: Reason = "",
    actor: Annotated[
        str | None, Option(metavar="NAME", help="Who is erasing. By default, git's user.name.")
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
    finish: Annotated[bool, Option("--finish", help="Only complete an earlier erasure.")] = False,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> int:
    """Remove a leaked secret or a personal detail for good, here and at the next sync everywhere.

    Example: provalume erase --matching "555-0100" --reason "a customer's number"
    """
    from provalume.sync import erasure

    if [typed is not None, matching is not None, finish].count(True) != 1:
        raise ValidationError("Give an id, or --matching TEXT, or --finish.")
    operator_only("erase")
    wanted = sys.stdin.readline() if matching == "-" else matching
    with open_store(db, project, missing="refuse") as found, ExitStack() as display:
        request = erasure.ErasureRequest(
            typed, wanted, actor or found.git_user() or OPERATOR, reason
        )

        def confirm(matched: erasure.Found) -> None:
            display.close()
            _confirm(matched)

        tick = display.enter_context(progress("Searching events"))
        done = erasure.erase(found, request, None if yes else confirm, tick)
    events = done.event_ids
    if not events and not finish:
        gone = "its text is gone already" if typed else "no event holds that text"
        raise StoreError(" ".join([f"There is nothing to erase: {gone}.", *done.notes]))
    if as_json:
        print_json(done)
    elif events:
        show(f"Erased {counted(len(events), 'event')}.")
        show(_NEXT_SYNC if done.needs_sync else "If it was a secret, revoke it too.")
    elif not done.notes:
        show("No erased text is left in the store's files.")
    for remark in done.notes:
        note(remark)
    return FAILED if done.notes else OK


def _listing(events: list[Event]) -> list[str]:
    rows = [event_row(it) for it in events[:MOST_SHOWN]]
    width = max((len(kind) for _, kind, _ in rows), default=0)
    listing = [f"{short}  {kind:<{width}}  {gist}" for short, kind, gist in rows]
    if len(events) > MOST_SHOWN:
        listing.append(f"and {len(events) - MOST_SHOWN:,} more")
    return listing


def _confirm(matched: "Found") -> None:
    events, listing = matched.events, _listing(matched.in_text)
    if matched.in_metadata:
        fields = Counter(shorten(one_line(field), 30) for _, field in matched.in_metadata)
        where = ", ".join(f"{name}: {count:,}" for name, count in fields.most_common(5))
        total = counted(len(matched.in_metadata), "event")
        listing.append(f"Only in the metadata of {total} ({where}), which would go whole:")
        listing += _listing([event for event, _ in matched.in_metadata])
    print(*listing, sep="\n", file=sys.stderr)
    if not sys.stdin.isatty():
        raise ValidationError(
            f"This would erase {counted(len(events), 'event')} for good: add --yes."
        )
    print(
        f"Erase {counted(len(events), 'event')} for good? [y/N] ",
        end="",
        file=sys.stderr,
        flush=True,
    )
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise PolicyViolation("Nothing was erased.", rule="not-confirmed")
