"""Results with FAVA's keys, under our banner, as both text and data."""

from collections.abc import Mapping, Sequence

from provalume._project import Project
from provalume.agents.mcp import answers
from provalume.agents.mcp.answers import Answer
from provalume.agents.mcp.fava.thoughts import Thought, summary
from provalume.model import labels
from provalume.model.sentences import counted
from provalume.model.values import Json
from provalume.sync.sync import SyncReport
from provalume.text.plain_text import shorten

_LONGEST_LISTED = 1_500
_MOST_SCOPES = 100


def failure(message: str, rule: str = "") -> Answer:
    answer = answers.failure(message, rule)
    return answer._replace(data={"status": "error", "message": message} | answer.data)


def saying(message: str, status: str = "ok", **data: object) -> Answer:
    """An answer that holds no stored text."""
    return Answer(message, {"status": status, "message": message, **data})


def one(
    project: Project,
    thought: Thought,
    message: str = "",
    *,
    key: str = "thought",
    quotes: Json | None = None,
) -> Answer:
    """One thought in full. `quotes` holds what others said of it, by the key to give it under."""
    fields = summary(project, thought) | {"content": thought.memory.text}
    said = {name: it for name, it in (quotes or {}).items() if it}
    lines = [message, _block(thought, fields, thought.memory.text)]
    lines += ["\n".join([f"{name}:", *labels.quoted(_words(it))]) for name, it in said.items()]
    data = {"status": "ok", **({"message": message} if message else {}), key: fields, **said}
    return answers.fit("\n\n".join(filter(None, lines)), data)


def _words(said: str | Json | Sequence[str]) -> str:
    if isinstance(said, Mapping):
        return "\n".join(f"{name}: {it}" for name, it in said.items())
    return said if isinstance(said, str) else "\n".join(said)


def listing(project: Project, thoughts: Sequence[Thought], filters: Json, message: str) -> Answer:
    entries, blocks = [], []
    for thought in thoughts:
        text = shorten(thought.memory.text, _LONGEST_LISTED)
        entries.append(summary(project, thought) | {"content": text})
        blocks.append(_block(thought, entries[-1], text))
    for count in range(len(thoughts), -1, -1):
        omitted = len(thoughts) - count
        notes = [f"{omitted} more left out for space." if omitted else "", message]
        told = " ".join(filter(None, notes))
        data = {"status": "ok", "count": count, "thoughts": entries[:count], "filters": filters}
        data |= {name: it for name, it in (("message", told), ("omitted", omitted)) if it}
        sections = [*(blocks[:count] or ["Nothing found."]), *filter(None, [told])]
        if (answer := answers.with_banner(sections, data)).fits:
            break
    return answer


def _block(thought: Thought, fields: Json, text: str) -> str:
    result = thought.result
    named = ("thought_id", "validation_status", "source_trail", "supersedes_id", "superseded_by")
    ours = [f"{name}: {labels.name(fields[name], 200)}" for name in named if fields.get(name)]
    lines = [f"[{result.trust_label}] {result.memory_type} ({result.provenance_summary})"]
    lines += [", ".join(ours), *labels.quoted(text)]
    return "\n".join([*lines, *(f"Note: {it}." for it in result.explanation.warnings)])


def scopes(counts: Mapping[str, int], *, with_counts: bool) -> Answer:
    shown = sorted(sorted(counts, key=lambda it: -counts[it])[:_MOST_SCOPES])
    while True:
        entries: list[Json] = [
            {"path": labels.name(it, 200)} | ({"thought_count": counts[it]} if with_counts else {})
            for it in shown
        ]
        lines = [": ".join(map(str, it.values())) for it in entries] or ["No trail is in use."]
        data = {"status": "ok", "count": len(shown), "scopes": entries}
        if omitted := len(counts) - len(shown):
            lines.append(f"{omitted} more left out: give a prefix.")
            data["omitted"] = omitted
        if (answer := answers.with_banner(["\n".join(lines)], data)).fits:
            return answer
        shown.pop()


def fetched(report: SyncReport | None) -> Answer:
    if report is None:
        message = "This store has no remote yet: the operator sets one with `provalume sync`."
        return saying(message, "not_configured")
    message = (
        f"Fetched {counted(report.received, 'event')}, and sent none:"
        " the operator publishes with `provalume sync`."
    )
    answer = saying(message, received=report.received, sent=report.sent)
    if report.ok:
        return answer
    warning = "The ledger has faults: ask the operator to run `provalume sync`."
    return Answer(f"{message}\n\n{warning}", answer.data | {"warning": warning})
