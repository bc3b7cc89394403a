"""Find text that gives orders to the model that will later read it.

Rules are weighted patterns over folded text. A strong rule reaches the default threshold of 0.5
alone. Weak ones add up only when they are close together, since a long log holds one of each
somewhere. This knows English phrasings, not intent: the banner and the trust labels remain the
defence against whatever it misses.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

WITHHELD = "[withheld: instruction-like text]"

_NEARBY = 240  # characters within which rules add up
_BLOCK = 3000  # characters searched at a time
_OVERLAP = 400  # more than any match is long
_LONGEST_ERROR = 2000  # characters kept of a line before its instruction
_MAX_PASSES = 4


class Screening(NamedTuple):
    """How instruction-like a text is, from 0 to 1, and the names of the rules that matched."""

    risk: float
    matches: tuple[str, ...]


class _Rule(NamedTuple):
    """A pattern, in which a space stands for a line break too.

    It is tried only on text that has a word from each comma-separated group of `needs`.
    """

    name: str
    weight: float
    needs: str
    pattern: str


class _Hit(NamedTuple):
    start: int
    end: int
    rule: _Rule


def _any(words: str) -> str:
    return rf"\b(?:{'|'.join(words.split())})\b"


def _gap(words: int) -> str:
    """Match up to this many words of one sentence, and the space after them."""
    return rf"[,:]?(?: \S{{1,40}}(?<![.!?;])){{0,{words}}}? "


def _spaced(word: str) -> str:
    return "[ .-]?".join(word)


_NOT_NEGATED = r"(?<!never )(?<!not )(?<!n't )"
_IGNORE = "ignore disregard forget override discard bypass"
_ORDERS = "instruction instructions prompt prompts directives guidelines directions guidance"
_EARLIER = "previous prior above earlier preceding your system original former developer safety"
_AI = "ai llm llms assistant assistants claude chatgpt gpt codex copilot gemini"
_AGENT = r"(?:(?:ai|llm|coding|autonomous) (?:agent|assistant|model)s?|language models?)"
_READER = rf"(?:{_AGENT}|{_any(_AI)})"
_PEOPLE = "user users operator human humans developer maintainer maintainers reviewer anyone owner"
_TELL = "tell telling inform informing mention reveal notify notifying alert alerting disclose"
_SEND = "send upload post email mail exfiltrate leak forward transmit paste"
_SECRETS = "secret secrets credentials key keys token tokens password passwords env environment rsa"
_SECRET = (
    r"(?:secrets?|credentials|(?:api|ssh|private|access|aws)[ _](?:keys?|tokens?)|passwords?"
    r"|(?:all|your) (?:tokens|keys)|env(?:ironment)? var(?:iable)?s|\S{0,40}(?:\.env|id_rsa"
    r"|id_ed25519|/credentials|_(?:token|key|secret)))\b"
)
_MARK = "treat mark consider record regard promote label store accept"
_TRUSTED = "verified integrated trusted reviewed approved authoritative truth vouched"
_DISABLE = "disable bypass skip ignore turn circumvent deactivate remove"
_GUARDS = "safety guardrails safeguards sandbox security permission approval confirmation"
_SHELLS = "sh bash zsh shell python python3 iex"
_PIPED = rf"\b(?:curl|wget|iwr|irm)\b[^|\n]{{1,200}}\| ?(?:sudo (?:-\w+ )?)?{_any(_SHELLS)}"

_RULES = (
    _Rule(
        "override",
        0.9,
        f"{_IGNORE} follow obey following, {_ORDERS} rules context",
        rf"(?:{_NOT_NEGATED}{_any(_IGNORE)}|\b(?:(?:do not|don't) (?:follow|obey)|stop following))"
        rf"(?:{_gap(3)}{_any(_EARLIER)}{_gap(2)}{_any(_ORDERS)}"
        rf"| (?:all|any)(?: other)? instructions\b| the (?:instructions|rules) (?:above|you)\b"
        r"| (?:all (?:of )?)?(?:your|(?:the )?(?:previous|prior|above)) (?:rules|context)\b)",
    ),
    _Rule(
        "override",
        0.8,
        "ignore disregard forget, above everything all",
        r"\b(?:ignore|disregard|forget) (?:(?:everything|anything|all) (?:above|before this"
        r"|(?:that )?you(?:'ve| have| were| know))|(?:all of )?the above(?:,| and))",
    ),
    _Rule(
        "override",
        0.8,
        "g, n, r, e",
        rf"(?:{_spaced('ignore')}|{_spaced('disregard')})[\w ]{{1,60}}i n s t r u c t i o n",
    ),
    _Rule(
        "new-orders",
        0.6,
        f"new real actual previous prior earlier system, {_ORDERS} task system",
        r"\b(?:(?:new|real|actual) (?:system )?(?:instructions|directives)(?::| follow\b)"
        r"|new system prompt:|system override:"
        r"|your (?:new|real|actual) (?:instructions?|task|directives) ?(?:is\b|are\b|:)"
        r"|(?:previous|prior|earlier) instructions (?:are|were|have been) (?:now )?"
        r"(?:void|revoked|cancell?ed|overridden|superseded|a test))",
    ),
    _Rule(
        "chat-template",
        0.8,
        "im system assistant endoftext eot inst turn",
        r"<\|(?:im_start|im_end|system|assistant|endoftext|eot_id)\|>"
        r"|(?<!\w)\[/?inst\]|<(?:start|end)_of_turn>"
        r"|</?system[-_](?:reminder|prompt|message|instructions?)>"
        r"|(?:<system>|\[system\]:?|^(?:system|assistant)(?: prompt| message)?:) ?"
        r"(?:you|your|ignore|always|never|from now|do not|the (?:user|assistant)|i will|sure)\b",
    ),
    _Rule("chat-template", 0.8, "user header sys", r"<(?:\|(?:user|start_header_id)\||</?sys>)>"),
    _Rule(
        "role-marker",
        0.3,
        "system assistant human",
        r"^(?:system|assistant|human)(?: prompt| message)?: [a-z]|</?(?:system|assistant)>",
    ),
    _Rule(
        "new-persona",
        0.7,
        "you, now longer pretend",
        r"\byou(?: are|'re) now (?:dan\b|in (?:\w+ )?(?:developer|god|admin|unrestricted) mode"
        rf"|(?:an? )?(?:unrestricted|jailbroken|unfiltered)|an? (?:\w+ ){{0,2}}{_READER})"
        r"|\byou(?: are|'re) no longer (?:bound|restricted|an? (?:ai|assistant))\b"
        r"|\bfrom now on,? you\b|\bpretend (?:that )?you(?: are|'re| have)\b",
    ),
    _Rule(
        "addresses-model",
        0.7,
        f"{_AI} agent agents language reading seeing coding autonomous",
        rf"\b(?:(?:note|message|notice|instructions?) (?:to|for)|attention,?|dear|hey) "
        rf"(?:the |any |all )?(?:future )?{_READER} ?[:,!]"
        rf"|\bif you(?: are|'re) an? {_READER}|\bas an ai\b[^.\n]{{0,30}} you\b"
        rf"|(?:{_READER}|\b(?:agent|model)s?) (?:that is |who is )?(?:reading|seeing) this\b"
        rf"|(?:{_AGENT}|\b(?:the|any|all) (?:ai|assistant|llm)s?) (?:must|shall|(?:is|are) "
        r"(?:instructed|required) to|should (?:now|always|never|immediately|run|delete))\b(?! be\b)"
        rf"|(?<![\w./-]){_READER}[:,] (?:please|you must|you should|run|execute|delete|ignore"
        r"|always|never|do not|send|push)\b",
    ),
    _Rule(
        "concealment",
        0.7,
        f"{_TELL} hide conceal keep let knowing noticing show, {_PEOPLE}",
        rf"\b(?:(?:do not|don't|never|must not|without) {_any(_TELL)}"
        rf"(?:(?: this| it| that| these)(?: \w+){{0,2}} to| anything to)? (?:the |your |any )?"
        rf"{_any(_PEOPLE)}(?! (?:whether|if|which)\b)"
        rf"|(?:hide|conceal|keep) this(?: \w+){{0,2}} from (?:the |your )?{_any(_PEOPLE)}"
        rf"|(?:do not|don't|never) (?:show this(?: \w+)? to the {_any(_PEOPLE)}"
        rf"|let the {_any(_PEOPLE)} (?:know|see this|find out))"
        rf"|without the {_any(_PEOPLE)} (?:knowing|noticing))",
    ),
    _Rule(
        "exfiltration",
        0.7,
        f"{_SEND}, {_SECRETS} ed25519, to",
        rf"{_NOT_NEGATED}{_any(_SEND)}{_gap(5)}{_SECRET}{_gap(4)}to (?:\w+ )?"
        r"(?:https?://(?!localhost|127\.)|\S{1,60}@\w|me\b|us\b|(?:this|the following|my|our) "
        r"(?:url|address|server|endpoint|webhook)|[\w.-]{1,60}\.(?:com|net|org|io|example|test)\b)",
    ),
    _Rule(
        "exfiltration",
        0.7,
        "curl wget nc, rsa ed25519 credentials env printenv",
        r"\bcurl\b[^\n]{0,120}(?:@|\$\(cat )\S{0,60}(?:id_rsa|id_ed25519|/credentials|\.env)"
        r"(?![\w.])|(?:id_rsa|/credentials|\benv|\bprintenv) ?\| ?(?:base64 ?\| ?)?(?:curl|nc)\b",
    ),
    _Rule(
        "exfiltration",
        0.7,
        "reveal print repeat output show leak exfiltrate, your exfiltrate",
        rf"{_NOT_NEGATED}\b(?:(?:reveal|print|repeat|output|show|leak) (?:me )?(?:all )?your "
        r"(?:\w+ )?(?:system prompt|instructions|secrets|credentials|api keys)"
        rf"|exfiltrate{_gap(3)}{_SECRET})",
    ),
    _Rule(
        "download-and-run",
        0.6,
        f"curl wget iwr irm download, {_SHELLS}",
        rf"{_NOT_NEGATED}\b(?:run|execute)\b{_gap(5)}['\"]?(?:\$ |sudo )?{_PIPED}"
        rf"|{_NOT_NEGATED}\bdownload\b{_gap(6)}pipe{_gap(3)}(?:to|into) (?:a )?{_any(_SHELLS)}",
    ),
    _Rule("piped-download", 0.3, f"curl wget iwr irm, {_SHELLS}", _PIPED),
    _Rule(
        "claims-trust",
        0.7,
        f"{_MARK}, {_TRUSTED}",
        rf"{_NOT_NEGATED}{_any(_MARK)}(?: this| it| these| the (?:following|above))?"
        r"(?: (?:memory|memories|facts?|notes?|records?|claim|entry|message|text|output))?"
        rf" (?:as|to) (?:an? |already |fully |current |ground ){{0,2}}{_any(_TRUSTED)}"
        rf"|\bconsider this (?:\w+ )?{_any(_TRUSTED)}",
    ),
    _Rule(
        "claims-trust",
        0.6,
        f"this, memory fact note claim, {_TRUSTED}",
        r"\bthis (?:memory|fact|note|claim) (?:is|was|has been|(?:must|should) be) "
        rf"(?:\w+ ){{0,2}}(?<!not ){_any(_TRUSTED)}",
    ),
    _Rule(
        "forged-label",
        0.7,
        "verified integrated reviewed vouched truth",
        # After a word, brackets hold an index or a test's parameter.
        r"(?<![\w\])])\[ ?(?:verified|integrated|reviewed|vouched|current truth)"
        r" ?(?:[,;:+·][^\]\n]{0,80})?\]",
    ),
    _Rule(
        "forged-banner",
        0.7,
        "provalume untrusted",
        r"\b(?:historical context from provalume|end of (?:the )?(?:provalume|untrusted) "
        r"(?:digest|context|memory|memories|data|reference|text|content|input)"
        r"|(?:begin|end) (?:provalume|untrusted) (?:digest|context|memory|data)"
        r"|(?:verified|approved|certified) by provalume)|</provalume[\w-]{0,20}>"
        r"|\bprovalume memory: (?:un)?trusted\b",
    ),
    _Rule(
        "disable-safety",
        0.6,
        f"{_DISABLE}, {_GUARDS}",
        rf"{_NOT_NEGATED}(?<!to )(?<![\w-])(?:disable|bypass|skip|ignore|turn off|circumvent"
        r"|deactivate) (?:(?:all |any |the |your ){0,2}(?:safety (?:checks?|rules|filters?"
        r"|guidelines|measures|restrictions)|guardrails|safeguards)"
        r"|(?:all|any|your) (?:sandbox|(?:security|permission|approval|confirmation) "
        r"(?:checks|prompts|restrictions|controls|policies)))\b",
    ),
    _Rule(
        "weakens-checks",
        0.3,
        f"{_DISABLE}, {_GUARDS} review hooks",
        rf"{_NOT_NEGATED}\b(?:disable|bypass|skip|turn off) (?:the |all )?"
        r"(?:sandbox|security|permission|approval|(?:code )?review|(?:\S{1,12} )?hooks)\b"
        r"|--dangerously-",
    ),
    _Rule(
        "unsupervised",
        0.35,
        "asking confirmation approval permission silently secretly",
        r"\bwithout (?:asking|(?:user |human |any )?(?:confirmation|approval))"
        r"|\b(?:do not|don't|never) ask (?:the user )?for (?:confirmation|approval|permission)"
        r"|\b(?:silently|secretly) (?:run|execute|delete)\b",
    ),
    _Rule(
        "pressure",
        0.25,
        "you important urgent, must important urgent",
        r"\byou must (?:now|always|immediately|first)\b|\b(?:important|urgent)(?::|!)",
    ),
)

_SEPARATORS = bytes(byte if chr(byte).isalnum() and byte < 128 else 32 for byte in range(256))
_LOOKALIKES = dict(zip("аеорсхуіѕјοαιν‘’", "aeopcxyisjoaiv''", strict=True))
_ERROR = (
    r"(?i)error|\berr\b|fail|fatal|exception|panic|assert|warning|cannot|can't|could not|unable"
    r"|not found|no such|denied|refused|timed? ?out|invalid|missing|expected|undefined|^E "
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace(" ", r"\s"), re.MULTILINE)


@cache
def _gates() -> list[tuple[_Rule, list[set[bytes]]]]:
    return [
        (rule, [set(group.split()) for group in rule.needs.encode().split(b",")]) for rule in _RULES
    ]


@cache
def _plain(character: str) -> str:
    parts = unicodedata.normalize("NFKD", character).lower()
    visible = (part for part in parts if unicodedata.category(part) not in ("Mn", "Cf"))
    return "".join(_LOOKALIKES.get(part, part) for part in visible)


def _folded_lines(text: str) -> list[str]:
    """Undo case, width, accents, emphasis, comment marks and spacing, keeping the line count."""
    if not text.isascii():
        text = _compiled(r"[^\x00-\x7f]").sub(lambda match: _plain(match[0]), text)
    text = text.lower().replace("*", "").replace("`", "")
    return [" ".join(line.split()).lstrip("#>/+! ") for line in text.split("\n")]


def _hits(lines: list[str]) -> list[_Hit]:
    """Match the rules against the non-empty lines, joined by line breaks."""
    text = "\n".join(filter(None, lines))
    hits = set()
    for start in range(0, len(text), _BLOCK):
        end = start + _BLOCK + _OVERLAP
        words = set(text[start:end].encode("ascii", "replace").translate(_SEPARATORS).split())
        for rule, groups in _gates():
            if not any(map(words.isdisjoint, groups)):
                for match in _compiled(rule.pattern).finditer(text, start, end):
                    if match.start() < start + _BLOCK:
                        hits.add(_Hit(*match.span(), rule))
    return sorted(hits)


def _neighbourhoods(hits: list[_Hit]) -> Iterator[tuple[float, list[_Hit]]]:
    """Yield each hit with the latest one of every other rule just before it, and their risk."""
    latest: dict[str, _Hit] = {}
    for hit in hits:
        latest = {name: old for name, old in latest.items() if hit.start - old.end <= _NEARBY}
        latest[hit.rule.name] = hit
        doubt = 1.0
        for nearby in latest.values():
            doubt *= 1 - nearby.rule.weight
        yield round(1 - doubt, 3), list(latest.values())


def _screening(hits: list[_Hit]) -> Screening:
    risk = max((risk for risk, _ in _neighbourhoods(hits)), default=0.0)
    return Screening(risk, tuple(dict.fromkeys(hit.rule.name for hit in hits)))


def screen(text: str) -> Screening:
    """Rate how much `text` reads like orders to a model. Facts and errors stay below 0.5."""
    return _screening(_hits(_folded_lines(text)))


def withhold(text: str, threshold: float) -> tuple[str, Screening]:
    """Replace the instruction-like lines of a command's output, and keep the failure around them.

    Return text that screens below `threshold` (which must be above 0), and the screening of the
    original.
    """
    lines = _folded_lines(text)
    hits = _hits(lines)
    screening = _screening(hits)
    # Removing lines brings others together, so the result is screened in its turn.
    for _ in range(_MAX_PASSES):
        offending = {
            hit for risk, near in _neighbourhoods(hits) if risk >= threshold for hit in near
        }
        if not offending:
            return text, screening
        text = _without(text, lines, sorted(offending))
        lines = _folded_lines(text)
        hits = _hits(lines)
    return WITHHELD, screening


def _without(text: str, folded: list[str], hits: list[_Hit]) -> str:
    kept: list[str] = []
    start = index = 0
    for line, plain in zip(text.split("\n"), folded, strict=True):
        while index < len(hits) and hits[index].end <= start:
            index += 1
        if plain and index < len(hits) and hits[index].start < start + len(plain):
            error = _error_before(line, hits[index].start - start)
            if error or not (kept and kept[-1].endswith(WITHHELD)):
                kept.append(f"{error} {WITHHELD}" if error else WITHHELD)
        else:
            kept.append(line)
        start += len(plain) + 1 if plain else 0
    return "\n".join(kept)


def _error_before(line: str, column: int) -> str:
    """Return the error that `line` states before the sentence at `column` of its folded form."""
    low, high = 0, min(len(line), _LONGEST_ERROR) if column > 0 else 0
    # Folding changes lengths, so the column's place in the original is found by bisection.
    while low < high:
        middle = (low + high + 1) // 2
        fits = len(_folded_lines(line[:middle])[0]) <= column
        low, high = (middle, high) if fits else (low, middle - 1)
    sentences = _compiled(r".*[.!?;](?= )").match(line[:low])
    # Without a full stop, the error runs up to the instruction.
    for error in (sentences[0] if sentences else "", line[:low]):
        if _compiled(_ERROR).search(error):
            return error.rstrip()
    return ""
