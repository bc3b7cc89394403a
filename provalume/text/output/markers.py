"""Split an output at the lines that the shell line echoes itself."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from operator import contains

from provalume._named_tuple import NamedTuple
from provalume.text.output.dialects import TASKS
from provalume.text.output.printed import Printed
from provalume.text.output.speakers import Kind, Speaker
from provalume.text.patterns import lazy
from provalume.text.shell.model import NO_PART, Line, Role, Step
from provalume.text.shell.statuses import EXPANSION

_COMMON_WORD = lazy(r"(?i)\W*(?:ok|pass(?:ed)?|fail(?:ed)?|done|success|error|\d+)\W*")
_BANNER = lazy(r"> (?:\S+@\S+ )?(\S+)")
_WITHOUT_BANNER = ("-s", "--silent", "--loglevel", "--reporter", "--if-present")


class Marker(NamedTuple):
    """A line of the output that one `echo` printed, and the exit status in it, if any."""

    part: int  # its place in `Line.parts`
    text: str
    status: int | None


class Section(NamedTuple):
    """The lines between two markers, and the steps that can have printed them."""

    span: range
    speakers: list[Speaker]
    closed_by: Marker | None


def sections(line: Line, speakers: Sequence[Speaker], printed: Printed) -> list[Section]:
    places = _places(line, speakers, printed)
    # What runs out of turn can be heard anywhere.
    loose = [it for it in speakers if line.steps[it.part].loose and it.kind is Kind.LOG]
    found, start, heard = [], 0, list(loose)
    for speaker in speakers:
        if speaker.part in places:
            at, marker = places[speaker.part]
            found.append(Section(range(start, at), heard, marker))
            start, heard = at + 1, list(loose)
        elif speaker.kind is Kind.ECHO:
            heard.extend(_unplaced(line.steps[speaker.part], speaker))
        elif speaker not in loose:
            heard.append(speaker)
    return [*found, Section(range(start, len(printed.lines)), heard, None)]


def split_at_banners(
    line: Line, section: Section, printed: Printed, ran: Callable[[int], bool]
) -> list[Section]:
    """Split a section further, where a task runner's opening line is surely its own."""
    runners = [at for at, it in enumerate(section.speakers) if it.dialect.runs]
    if not runners or not runners[-1]:
        return [section]
    earlier, later = section.speakers[: runners[-1]], section.speakers[runners[-1] :]
    runner, span = later[0], section.span
    banners = printed.find(runner.dialect.opens, span)
    alike = (section.speakers[at] for at in runners)
    steps = [line.steps[it.part] for it in alike if it.dialect is runner.dialect]
    if not (banners and _opens_last_step(steps, banners, printed.lines, span.start)):
        return [section]
    own = range(banners[-1], span.stop)
    # Had a `tail` cut its banner, more lines than it keeps would follow an earlier one.
    whole = not printed.has_gap(span) and runner.view.shows_all(len(own))
    quoted = any(it.kind is Kind.LOG for it in section.speakers)
    if quoted or not (whole and runner.errors_shown and ran(runner.part)):
        return [section]
    before = Section(range(span.start, own.start), earlier, None)
    return [*split_at_banners(line, before, printed, ran), Section(own, later, section.closed_by)]


def _opens_last_step(
    steps: Sequence[Step], banners: Sequence[int], lines: Sequence[str], start: int
) -> bool:
    """Whether the last of one runner's banners is the first line that its last step printed.

    A count alone can mislead: a `tail` cuts banners, and workspaces and nested tasks add some.
    """
    scripts = [found[1] for at in banners if (found := _BANNER.match(lines[at]))]
    if not scripts:
        return len(banners) == len(steps)
    *others, last = scripts
    # npm goes on to the next workspace after it has said this of one.
    failed_before = any(
        f"Lifecycle script `{last}` failed" in it for it in lines[start : banners[-1]]
    )
    may_lack_one = any(it.startswith(_WITHOUT_BANNER) for it in steps[-1].words)
    if failed_before or may_lack_one or last not in steps[-1].words[1:]:
        return False
    if len(scripts) == len(steps) and all(map(contains, (it.words for it in steps), scripts)):
        return True
    earlier = {*others, *(word for it in steps[:-1] for word in it.words)}
    return earlier.isdisjoint({last, f"pre{last}"})


def _echoed(step: Step) -> list[str]:
    """The lines that an `echo` or a `printf` prints, with their expansions as typed."""
    words = list(step.words[1:])
    while words and re.fullmatch(r"-[neE]+", words[0]):
        del words[0]
    if step.words[0] == "printf" and len(words) == 2:
        words = [re.sub(r"%[sd]", lambda _: words[1], words[0], count=1)]
    return [it.rstrip() for it in re.split(r"\n|\\n", " ".join(words)) if it.strip()]


def _pattern(step: Step) -> str:
    lines = _echoed(step)
    if len(lines) != 1:
        return ""
    if step.reports and (found := EXPANSION.search(lines[0])):
        before, after = lines[0][: found.start()], lines[0][found.end() :]
        return rf"{re.escape(before)}(\d{{1,3}}){re.escape(after)}"
    return re.escape(lines[0])


def _places(
    line: Line, speakers: Sequence[Speaker], printed: Printed
) -> dict[int, tuple[int, Marker]]:
    """Place each echo whose text is there exactly as often as the line could have echoed it."""
    echoes = {it.part: _pattern(line.steps[it.part]) for it in speakers if it.kind is Kind.ECHO}
    echoes = {i: it for i, it in echoes.items() if not _is_mistakable(line, i, speakers)}
    matches = {}
    for pattern, count in Counter(filter(None, echoes.values())).items():
        compiled = re.compile(pattern)
        found = [(at, m) for at, it in enumerate(printed.lines) if (m := compiled.fullmatch(it))]
        if len(found) == count:
            matches[pattern] = iter(found)
    places = {}
    for index, pattern in echoes.items():
        if pattern in matches and not line.steps[index].loose:
            at, match = next(matches[pattern])
            places[index] = (at, Marker(index, match[0], int(match[1]) if match.groups() else None))
    order = [at for at, _ in places.values()]
    return places if order == sorted(set(order)) else {}


def _is_mistakable(line: Line, index: int, speakers: Sequence[Speaker]) -> bool:
    """Whether an echo may be missing from the output, while another step prints its words."""
    step = line.steps[index]
    risky = (i for i in step.gates if i == NO_PART or line.parts[i].role is not Role.SETUP)
    if not step.into and next(risky, None) is None:
        return False
    text = EXPANSION.sub("0", "".join(_echoed(step)))
    quotes = any(it.kind in (Kind.LOG, Kind.QUOTE) or it.log_of_run for it in speakers)
    if not _COMMON_WORD.fullmatch(text):
        return quotes and not any(map(str.isalnum, text))
    programs = (it for it in speakers if it.kind in (Kind.CHECK, Kind.PROGRAM))
    return quotes or any(
        it.kind is Kind.PROGRAM or it.dialect.runs or text in it.dialect.passed + it.dialect.opens
        for it in programs
    )


def _unplaced(step: Step, speaker: Speaker) -> list[Speaker]:
    """Say what an echo that is no marker may add to its section."""
    text = "\n".join(_echoed(step))
    if not text:
        return []
    if not step.reports and re.search(r"[$`]", text):
        whole = re.fullmatch(r"\$\{?\w+\}?", text) or re.search(r"\$\(|`", text)
        return [speaker._replace(kind=Kind.LOG if whole else Kind.LISTING)]
    said = Printed(text)
    mimics = said.statements(TASKS, said.all)
    return [speaker._replace(kind=Kind.LOG if mimics else Kind.LISTING)]
