"""`--help` in the usual notation. Left to itself, Typer prints Python's types."""

import re
from typing import Any

from typer.core import TyperArgument, TyperCommand


class PlainUsageCommand(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [it for it in self.get_params(ctx) if isinstance(it, TyperArgument)]
        return ["[OPTIONS]", *map(_argument, arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            is_argument = isinstance(parameter, TyperArgument)
            if record := parameter.get_help_record(ctx):
                name = _argument(parameter) if is_argument else re.sub("<(.+)>", _value, record[0])
                sections["Arguments" if is_argument else "Options"].append((name, record[1]))
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)


def _argument(parameter: Any) -> str:
    name = str(parameter.metavar or parameter.name.upper())
    bracketed = name if parameter.required or name.startswith("[") else f"[{name}]"
    return bracketed + ("..." if parameter.nargs != 1 and "..." not in name else "")


def _value(printed: re.Match[str]) -> str:
    kind = printed[1]
    if choices := re.search(r"[\w-]+(?:\|[\w-]+)+", kind):
        return f"[{choices[0]}]"
    return (
        "N" if kind.startswith(("int", "float")) else "PATH" if "path" in kind.lower() else "TEXT"
    )
