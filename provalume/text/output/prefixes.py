"""Take off what CI logs, container tools and task runners put before another program's lines.

A stamp, such as a CI runner's time, is known by its shape. A task's label, such as `web:test: `,
looks like the start of any message, so it comes off only where the output shows it to be one.
"""

import re
from itertools import groupby

from provalume._named_tuple import NamedTuple
from provalume.text.patterns import Hinted, lazy, verbose

_MOST_LAYERS = 3
_CLOCKED_SHARE = 0.8

_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d"
_STAMP = verbose(rf"""
    # GitLab numbers its streams. `gh run view --log` names the job and the step.
      {_TIME}\.\d{{6}}Z\ [\da-f]{{2}}[OE](?:[\ +]|$)
    | (?P<job>[^\t]{{1,200}})\t[^\t]{{1,200}}\t{_TIME}\.\d+Z(?:\ |$)
    # GitHub and Azure give seven decimals, and container logs nine.
    | {_TIME}\.\d{{7,9}}Z(?:\ |$)
    | (?P<build_step>\#\d+)\ (?:\d+\.\d+(?:\ |$)|(?=ERROR:\ ))
    | (?P<service>[\w.-]{{1,100}}[-_]\d+)\ +\|(?:\ |$)
    | \d\d:\d\d:\d\d\ (?P<process>[\w-]+\.\d+)\ +\|(?:\ |$)
    | \[(?P<pod>pod/[\w.-]+/[\w.-]+)\](?:\ |$)
    | section_(?:start|end):\d+:\S*+$
""")
# Every stamp and every clock holds one of these. Most outputs have none.
_MAY_BE_STAMPED = verbose(r"\d\d:\d\d:\d\d | \#\d | \ \| | \[pod/ | section_ | >\ \[")
# Jenkins's times, which a program's own log could have as well.
_CLOCK = verbose(rf"\[(?:{_TIME}(?:\.\d+)?Z|\d\d:\d\d:\d\d)\]\ ? | \d\d:\d\d:\d\d(?:\ \ ?|$)")
_LOG_LEVEL = verbose(r"\W{0,2}(?i:trace|debug|info|warn(?:ing)?)\b | \W{0,2}(?:ERROR|FATAL)\b")

_ANNOTATION = Hinted(
    "##[|::",
    r"""
    \#\#\[(?P<ci>[a-z]+)\] | ::(?P<own>error|warning|notice|debug|(?:end)?group)(?:\ .*?)?::
""",
)
# `gh` spells out the escape character of a colour.
_SPELT_COLOUR = lazy(r"\^\[\[[\d;]*m")

_TASK = r"[\w@./-]{1,100}"
_LABEL = verbose(rf"""
    (?: \[(?P<bracketed>[\w@:./\ -]{{1,100}})\]
      | (?P<named>{_TASK}[\ :\#][\w:.-]{{1,100}}):
      | (?P<padded>[\w.-]{{1,100}})(?:\ +\||(?=\ exited\ with\ code\ )) )
    (?:\ |$)
""")
# Lines that a runner prints about a task, and so give its label away.
_ANNOUNCEMENT = verbose(rf"""
    # mise and concurrently
      \[([\w@:./\ -]{{1,100}})\][ ]
      (?:\$\ |ERROR\ task\ failed|Finished\ in\ \d|.*\ exited\ with\ code\ \w+$)
    # turbo
    | ({_TASK}:[\w:.-]{{1,100}}):\ (?:cache\ (?:hit|miss|bypass)|ERROR:\ command\ finished|[$>]\ \S)
    | (?:\ ?ERROR\ +|Failed:\ +)?({_TASK}\#[\w:.-]{{1,100}}?)(?::\ +(?:command|ERROR)|,|$)
    # pnpm and bun, run in several packages
    | ({_TASK}\ [\w:.-]{{1,100}}?)(?:\ ?\$\ |:\ (?:Done$|Failed$|Exited\ with\ code\ \d))
    # Either kind, for a package with a scope
    | (@[\w.-]+/[\w.-]+[:\ ][a-z][\w:.-]{{0,100}}):(?:\ |$)
    # turbo's usual tasks, when a filter has cut the rest
    | ({_TASK}:(?:test|lint|build|typecheck|check-types)(?::[\w-]{{1,40}})?):(?:\ |$)
    # Compose, for a container with a name of its own
    | Attaching\ to\ ([\w.,\ -]+)$
""")
# When a step fails, BuildKit repeats its last lines under this heading, with their times alone.
_REPLAY = lazy(r" > \[[^\]]+\] .*:$")
_SECONDS = lazy(r"\d+\.\d+(?: |$)")


class TaskLine(NamedTuple):
    task: tuple[str, ...]  # the job, service or task that printed it, outermost first
    text: str


def strip_prefixes(output: str) -> str:
    """Return cleaned output as its programs printed it. Output with no prefixes is unchanged."""
    return "\n".join(by_task(split_prefixes(output)))


def by_task(lines: list[TaskLine]) -> list[str]:
    """Bring together the lines of each task that ran beside others, the last to end coming last."""
    texts: list[str] = []
    for _, group in groupby(lines, key=lambda line: len(line.task)):
        passage = list(group)
        ends = {line.task: at for at, line in enumerate(passage)}
        texts += [line.text for line in sorted(passage, key=lambda line: ends[line.task])]
    return texts


def split_prefixes(output: str) -> list[TaskLine]:
    """Return the lines of cleaned output in order, each with the task that its prefixes name."""
    lines = [TaskLine((), text) for text in output.split("\n")]
    is_stamped = _MAY_BE_STAMPED.search(output)
    for _ in range(_MOST_LAYERS):
        unstamped = _without_stamps(_without_clocks(lines)) if is_stamped else lines
        peeled = _without_labels(_without_annotations(unstamped))
        if peeled == lines:
            break
        lines = peeled
    return lines


def strip_stamp(line: str) -> str:
    """Return one line without the prefixes that need no other line to be recognised."""
    for _ in range(_MOST_LAYERS if _MAY_BE_STAMPED.search(line) else 0):
        if not (stamp := _STAMP.match(line)):
            break
        line = line[stamp.end() :]
    return line


def _after(line: TaskLine, prefix: re.Match[str]) -> TaskLine:
    labels = (_label(prefix),) if prefix.lastgroup else ()
    return TaskLine(line.task + labels, line.text[prefix.end() :])


def _label(found: re.Match[str]) -> str:
    # turbo spells one task both `api:test` and `api#test`.
    return "".join(found.groups("")).replace("#", ":").lstrip(":")


def _without_stamps(lines: list[TaskLine]) -> list[TaskLine]:
    peeled = []
    replaying = built = False
    for line in lines:
        if stamp := _STAMP.match(line.text):
            task, text = _after(line, stamp)
            built |= bool(stamp["build_step"]) and not text.startswith("ERROR: process")
            peeled.append(TaskLine(task, _SPELT_COLOUR.sub("", text)))
        elif replaying and (seconds := _SECONDS.match(line.text)):
            peeled.extend([] if built else [_after(line, seconds)])
        else:
            replaying = bool(_REPLAY.match(line.text))
            peeled.append(line)
    return peeled


def _without_clocks(lines: list[TaskLine]) -> list[TaskLine]:
    """Take off a time that starts nearly every line, unless the lines are a log's records."""
    clocks = [None if _STAMP.match(line.text) else _CLOCK.match(line.text) for line in lines]
    found = list(filter(None, clocks))
    everywhere = len(found) >= _CLOCKED_SHARE * sum(1 for line in lines if line.text)
    logged = all(_LOG_LEVEL.match(clock.string, clock.end()) for clock in found)
    if (logged or not everywhere) and not any(it.text.startswith("[Pipeline] ") for it in lines):
        return lines
    return [_after(it, clock) if clock else it for it, clock in zip(lines, clocks, strict=True)]


def _without_annotations(lines: list[TaskLine]) -> list[TaskLine]:
    """Keep what an annotation reports, and drop a runner's headings and its echo of a script."""
    kept: list[TaskLine] = []
    script_at = None
    for line in lines:
        if not (mark := _ANNOTATION.match(line.text)):
            kept.append(line)
            continue
        kind, text = mark["ci"] or mark["own"], line.text[mark.end() :]
        if kind == "endgroup" and script_at is not None:
            del kept[script_at:]
        script_at = len(kept) if mark["ci"] == "group" and text.startswith("Run ") else None
        if kind == "error":
            kept.append(line._replace(text=text))
        elif kind == "warning":
            kept.append(line._replace(text=text if kind in text.lower() else f"warning: {text}"))
    return kept


def _without_labels(lines: list[TaskLine]) -> list[TaskLine]:
    labels: set[str] = set()
    for line in lines:
        if found := _ANNOUNCEMENT.match(line.text):
            labels.update(_label(found).split(", "))
    if not labels:
        return lines
    peeled = []
    for line in lines:
        label = _LABEL.match(line.text)
        peeled.append(_after(line, label) if label and _label(label) in labels else line)
    return peeled
