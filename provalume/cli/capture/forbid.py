"""`provalume forbid`."""

from collections import Counter
from typing import Annotated

from typer import Argument, Option

from provalume.cli.govern.trust import show_standing
from provalume.cli.shared.exits import note, print_json
from provalume.cli.shared.options import AsJson, Db, Label
from provalume.cli.shared.stores import open_store
from provalume.cli.shared.terminal import show
from provalume.client import Provalume
from provalume.config.settings import agent_shell
from provalume.model import labels
from provalume.model.payloads.command_rules import Prohibition, RulePayload
from provalume.model.sentences import counted, times
from provalume.text.plain_text import one_line, shorten

_MOST_SHOWN = 5


def forbid(
    command: Annotated[
        str, Argument(metavar="COMMAND", help="One command, quoted. Paths start at the root.")
    ],
    instead: Annotated[str, Option(metavar="COMMAND", help="What to run in its place.")] = "",
    why: Annotated[str, Option(metavar="TEXT", help="The reason that agents are given.")] = "",
    warn: Annotated[bool, Option("--warn", help="Only tell agents; deny nothing.")] = False,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """Have the hooks deny a command. In an agent's shell it becomes a proposal.

    Example: provalume forbid "git push --force" --instead "git push --force-with-lease"
    """
    from provalume.capture.command_rules import is_binding, recorded_matches

    with open_store(db, project, missing="create") as found:
        pv = Provalume(found)
        event = pv.forbid(command, instead=instead, why=why, warn=warn)
        if shell := agent_shell():
            note(f"This is an agent's shell ({shell}), so an operator must approve this rule.")
        binds = is_binding(found, event.event_id)
        matches = recorded_matches(found, RulePayload.of(event).forbids or Prohibition(command))
        if as_json:
            memory = pv.memories.get(event.event_id)
            ids = {"memory_id": event.event_id, "event_id": event.event_id}
            listed = [{"command": it, "count": count} for it, count in matches.most_common()]
            standing = {"trust_state": memory and memory.trust_state, "binds": binds}
            print_json({"ok": True} | ids | standing | {"would_have_matched": listed})
            return
        show_standing(found, event.event_id, event, as_json=False)
    show("\n".join(_history(matches)))
    short = event.event_id[:12]
    if binds:
        show(f"It holds on every branch. `provalume invalidate {short}` lifts it.", "dim")
    else:
        show(f"It binds once the operator runs `provalume review {short} --approve`.")


def _history(matches: Counter[str]) -> list[str]:
    if not matches:
        return ["It would have matched no command on record."]
    lines = [f"It would have matched {counted(len(matches), 'command')} on record:"]
    for command, count in matches.most_common(_MOST_SHOWN):
        lines += labels.quoted(f"{shorten(one_line(command), 160)}  ({times(count)})")
    return lines
