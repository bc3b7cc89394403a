"""Our entries in a client's settings: finding them, putting them in and taking them out."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from provalume.agents.hooks.events import Wiring
from provalume.agents.setup import launch
from provalume.agents.setup.documents import SettingsDocument
from provalume.agents.setup.targets import Target, hook_events
from provalume.model.values import Json

# Codex allows this hook no longer, and warns of one that asks for more.
_LIMITS = {("codex", "SessionEnd"): {"timeout": 3}}


class FoundHook(NamedTuple):
    """One of our hooks, and where it stands."""

    event: str
    group: int
    # None in a flat list, where a hook is its own group.
    position: int | None
    matcher: object
    # Whether its group holds no other hook.
    alone: bool
    hook: launch.Hook


def our_hooks(document: SettingsDocument) -> Iterator[FoundHook]:
    for event, groups in document.table("hooks").items():
        # Gemini CLI also keeps switches here, and a group that we cannot read is not ours.
        for number, group in enumerate(groups if isinstance(groups, list) else ()):
            handlers = _field(group, "hooks")
            if handlers is None and (hook := launch.read_handler(group)):
                yield FoundHook(event, number, None, group.get("matcher"), True, hook)
            for position, handler in enumerate(handlers if isinstance(handlers, list) else ()):
                if hook := launch.read_handler(handler):
                    matcher, alone = group.get("matcher"), len(handlers) == 1
                    yield FoundHook(event, number, position, matcher, alone, hook)


def _field(value: object, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None


def hook_handler(target: Target, *, hold: bool, wiring: Wiring = "local") -> Json:
    """The entry that starts our hook, in the form that the client takes on this system."""
    windows = launch.on_windows() and wiring == "local"
    # Claude Code's shell on Windows may be Bash or PowerShell, and no line suits both.
    if target.hooks_layout == "plugin" or (windows and target.name == "claude-code"):
        started = server_entry(launch.hook_words(target.name, hold=hold, wiring=wiring))
        return {"type": "command", **started, "timeout": target.timeout}
    line = launch.hook_line(target.name, hold=hold, wiring=wiring)
    if target.name == "copilot":
        shell = "powershell" if windows else "bash"
        return {"type": "command", shell: line, "timeoutSec": target.timeout}
    return {"type": "command", "command": line, "timeout": target.timeout}


def put_hooks(document: SettingsDocument, target: Target, handler: Json) -> None:
    events = hook_events(target)
    if target.hooks_layout == "flat" and "version" not in document.data:
        document.put(("version",), 1)
    # Codex ties an approval to a hook's position, so one of ours is changed where it stands.
    kept: dict[str, FoundHook] = {}
    for found in our_hooks(document):
        if found.event in events and (found.alone or found.matcher == events[found.event]):
            kept.setdefault(found.event, found)
    surplus = [it for it in our_hooks(document) if it not in kept.values()]
    for event, matcher in events.items():
        groups = document.table("hooks").get(event, [])
        if not isinstance(groups, list):
            raise document.misshapen(f"hooks.{event}", "a list")
        group: Json = {} if matcher is None else {"matcher": matcher}
        entry = handler | _LIMITS.get((target.name, event), {})
        group |= {"hooks": [entry]} if target.hooks_layout == "grouped" else entry
        old = kept.get(event)
        if old and not old.alone and old.position is not None:
            document.put(("hooks", event, old.group, "hooks", old.position), entry)
        else:
            document.put(("hooks", event, old.group if old else len(groups)), group)
    _drop(document, surplus)


def remove_hooks(document: SettingsDocument) -> None:
    _drop(document, ours := list(our_hooks(document)))
    if ours and document.data.keys() == {"version"}:
        document.delete(("version",))


def _drop(document: SettingsDocument, hooks: Sequence[FoundHook]) -> None:
    # From the end, so that the positions of the rest still hold.
    for found in reversed(hooks):
        group = ("hooks", found.event, found.group)
        entry = document.data["hooks"][found.event][found.group]
        if found.position is None or len(entry["hooks"]) == 1:
            document.delete(group)
        else:
            document.delete((*group, "hooks", found.position))


def our_server(document: SettingsDocument, target: Target, name: str) -> list[str]:
    return launch.server_words(document.table(target.servers_key).get(name))


def is_taken(document: SettingsDocument, target: Target, name: str) -> bool:
    """Whether the name stands for something else, such as a URL that the user chose."""
    return name in document.table(target.servers_key) and not our_server(document, target, name)


def server_entry(words: Sequence[str], kind: str = "") -> Json:
    """`kind` is the entry's `type`, for a client that needs one."""
    if kind == "local":
        return {"type": kind, "command": list(words)}
    return ({"type": kind} if kind else {}) | {"command": words[0], "args": list(words[1:])}


def put_server(document: SettingsDocument, target: Target, name: str, words: Sequence[str]) -> None:
    old = our_server(document, target, name)
    entry = server_entry([*words, *launch.users_options(old)], target.server_type)
    if not old:
        document.put((target.servers_key, name), entry)
        return
    for field, value in entry.items():
        document.put((target.servers_key, name, field), value)


def remove_server(document: SettingsDocument, target: Target, name: str) -> None:
    if our_server(document, target, name):
        document.delete((target.servers_key, name))
