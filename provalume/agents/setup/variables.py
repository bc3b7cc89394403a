"""Getting the model reviewer's variables to an MCP server whose client passes on only a few.

A client's settings get a variable's name, and never its value.
"""

from provalume.agents.setup.documents import SettingsDocument
from provalume.agents.setup.targets import Target
from provalume.errors import ValidationError
from provalume.proposals.model_review.reviewer import configured_reviewer


def unforwarded(document: SettingsDocument, target: Target, server: str) -> list[str]:
    """The variables that the reviewer needs, and that this entry does not name yet."""
    if not target.variables_key:
        return []
    try:
        reviewer = configured_reviewer()
    except ValidationError:
        return []  # `doctor` names the fault, and a reviewer with one asks nothing.
    if reviewer is None:
        return []
    named = _named(document, target, server)
    # Codex also takes a table with a name, in place of the name.
    names = [it.get("name") if isinstance(it, dict) else it for it in named]
    return [it for it in reviewer.variables() if it not in names]


def forward(document: SettingsDocument, target: Target, server: str) -> None:
    """Name those variables in our server's entry, beside any that the user put there."""
    names = unforwarded(document, target, server)
    path = target.servers_key, server, target.variables_key
    if target.variables_key == "env":
        for name in names:
            document.put((*path, name), f"${{{name}:-}}")
    elif names:
        document.put(path, [*_named(document, target, server), *names])


def _named(document: SettingsDocument, target: Target, server: str) -> list[object]:
    shape = dict if target.variables_key == "env" else list
    named = document.table(target.servers_key)[server].get(target.variables_key, shape())
    if not isinstance(named, shape):
        where = f"{target.servers_key}.{server}.{target.variables_key}"
        raise document.misshapen(where, "an object" if shape is dict else "a list")
    return list(named)
