"""`provalume brief`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from provalume._project import Project
from provalume.cli.ask import answers
from provalume.cli.shared.options import AsJson, Db, Label
from provalume.cli.shared.terminal import show
from provalume.client import Provalume
from provalume.config.settings import LEAST_BUDGET
from provalume.errors import ValidationError

_ROOM_FOR_ALL = 1_000_000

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
    room = _ROOM_FOR_ALL if whole else budget
    answers.brief(*task or (), budget=room, db=db, project=project, as_json=as_json)


def show_preview(project: Project) -> None:
    if text := Provalume(project).brief(cwd=Path.cwd()).text:
        show("\nThe next agent will be told:", "bold")
        show(text)
    else:
        show(f"{answers.NOTHING_YET} `provalume brief` shows what the next agent will be told.")
