"""Options that several commands share."""

from typing import Annotated

from typer import Argument, Option

from provalume.model.enums import MemoryType

Db = Annotated[
    str | None, Option("--db", metavar="FILE", help="Use this store, not the project's own.")
]
Label = Annotated[str | None, Option("--project", metavar="NAME", help="The project's label.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
MemoryId = Annotated[
    str, Argument(metavar="ID", help="A memory's id or one of its events'; the start is enough.")
]
Reason = Annotated[str, Option("--reason", help="Why. Kept with the record.")]
Subject = Annotated[str, Option("--subject", help="The one question that the fact answers.")]
Actor = Annotated[str, Option("--actor", metavar="NAME", help="Who is acting.")]
Limit = Annotated[int, Option("--limit", "-n", min=1, help="The most to show.")]
Types = Annotated[
    list[MemoryType] | None, Option("--type", "-t", help="Only this kind. May be repeated.")
]
Scopes = Annotated[
    list[str] | None,
    Option("--scope", metavar="GLOB", help="Only this scope, as in 'acme/**'. May be repeated."),
]
WithTags = Annotated[
    list[str] | None, Option("--tag", metavar="TAG", help="Only with this tag. May be repeated.")
]
RunId = Annotated[
    str | None,
    Option("--run-id", metavar="ID", help="The agent's run. Defaults to its client's session."),
]

OPERATOR = "cli-operator"
Ledger = Annotated[
    str | None,
    Option("--ledger", metavar="NAME", help="Use refs/provalume/NAME: one for each project."),
]
