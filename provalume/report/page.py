"""Putting an overview, the styles and the script into one file.

Stored text never meets the HTML. It travels as JSON, and the script adds it as text nodes.
"""

import base64
import hashlib
import json
from dataclasses import asdict
from importlib.resources import files
from string import Template
from typing import Any

from provalume._version import __version__
from provalume.model.enums import FINAL, LADDER, MemoryType
from provalume.model.rule_messages import RULES
from provalume.model.values import Json
from provalume.overview.entries import OverviewEntry
from provalume.overview.overview import Overview

# Every report holds this near its start.
SIGNATURE = b'<meta name="generator" content="Provalume'

_STYLES = ("theme", "layout", "parts", "overview", "chart", "detail")
# They share one scope, in this order.
_SCRIPTS = (
    *("dom", "data", "parts", "rows", "cards"),
    *("briefing", "chart", "failures", "queue", "ladder", "overview"),
    *("search", "list", "lineage", "detail", "app"),
)
# Longer than the 12 that are shown, so that nobody can make a record that takes another's links.
_ID_LENGTH = 20


def render(overview: Overview) -> bytes:
    style = "\n".join(_asset(f"{it}.css") for it in _STYLES)
    script = "\n".join(_asset(f"{it}.js") for it in _SCRIPTS)
    page = Template(_asset("page.html")).substitute(
        version=__version__,
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        data=_embedded(overview),
    )
    return page.encode(errors="replace")


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"


def _embedded(overview: Overview) -> str:
    """JSON with a memory on each line, so that `grep` can show what the page holds."""
    about = vars(overview) | {"queue": [it[:_ID_LENGTH] for it in overview.queue]}
    about |= {"kinds": list(MemoryType), "ladder": LADDER, "final": FINAL, "rules": RULES}
    about |= {"left_out": vars(overview.left_out)}
    about |= {"briefing": asdict(overview.briefing, dict_factory=_with_short_id)}
    del about["entries"]
    values = (about, *map(_compact, overview.entries))
    lines = (json.dumps(it, ensure_ascii=False, separators=(",", ":")) for it in values)
    # With no `<`, nothing can end the element or open a comment in it.
    return "[" + ",\n".join(lines).replace("<", "\\u003c") + "]"


def _with_short_id(fields: list[tuple[str, Any]]) -> Json:
    return {name: value[:_ID_LENGTH] if name == "id" else value for name, value in fields}


def _compact(entry: OverviewEntry) -> Json:
    relations = [(kind, target[:_ID_LENGTH]) for kind, target in entry.relations]
    values = vars(entry) | {"id": entry.id[:_ID_LENGTH], "relations": relations}
    values["former_ids"] = [it[:_ID_LENGTH] for it in entry.former_ids]
    return {name: value for name, value in values.items() if value}
