"""`provalume brief`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from provalume._project import Project
from provalume.cli.shared.exits import note, print_json
from provalume.cli.shared.options import AsJson, Db, Label
from provalume.cli.shared.stores import open_store
from provalume.cli.shared.terminal import show
from provalume.client import Provalume
from provalume.config.settings import LEAST_BUDGET
from provalume.errors import ValidationError

_ROOM_FOR_ALL = 1_000_000
_NOTHING = "Nothing is known yet: one run that gets the tests to pass is enough."

Task = Annotated[
    list[str] | None,
    Argument(metavar="[TASK]", help="Also tell what bears on this task.", show_default=False),
]
Budget = Annotated[
    int | None,
    Option(min=LEAST_BUDGET, metavar="CHARS", help="The most to print. A setting; 2,400 if unset."),
]


def brief(
    task: Task = None,
    budget: Budget = None,
    whole: Annotated[bool, Option("--all", help="Leave nothing out for space.")] = False,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """Print what an agent is told as it starts here: set-up, commands, traps and facts.

    Example: provalume brief "Round the cart's total"
    """
    if whole and budget:
        raise ValidationError("--all has no budget: give one of --all and --budget.")
    with open_store(db, project, missing="empty") as found:
        room = _ROOM_FOR_ALL if whole else budget
        briefing = Provalume(found).brief(" ".join(task or ()), cwd=Path.cwd(), budget=room)
    if as_json:
        print_json(briefing)
    elif briefing.text:
        show(briefing.text)
    else:
        note(_NOTHING)


def show_preview(project: Project) -> None:
    if text := Provalume(project).brief(cwd=Path.cwd()).text:
        show("\nThe next agent will be told:", "bold")
        show(text)
    else:
        show(f"{_NOTHING} `provalume brief` shows what the next agent will be told.")
