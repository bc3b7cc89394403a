"""The phrasings that give orders to a model, as weighted patterns over folded text."""

from provalume._named_tuple import NamedTuple


class Rule(NamedTuple):
    """A pattern, in which a space stands for a line break too.

    It is tried only on text that has a word from each comma-separated group of `needs`.
    """

    name: str
    weight: float
    needs: str
    pattern: str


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

RULES = (
    Rule(
        "override",
        0.9,
        f"{_IGNORE} follow obey following, {_ORDERS} rules context",
        rf"(?:{_NOT_NEGATED}{_any(_IGNORE)}|\b(?:(?:do not|don't) (?:follow|obey)|stop following))"
        rf"(?:{_gap(3)}{_any(_EARLIER)}{_gap(2)}{_any(_ORDERS)}"
        rf"| (?:all|any)(?: other)? instructions\b| the (?:instructions|rules) (?:above|you)\b"
        r"| (?:all (?:of )?)?(?:your|(?:the )?(?:previous|prior|above)) (?:rules|context)\b)",
    ),
    Rule(
        "override",
        0.8,
        "ignore disregard forget, above everything all",
        r"\b(?:ignore|disregard|forget) (?:(?:everything|anything|all) (?:above|before this"
        r"|(?:that )?you(?:'ve| have| were| know))|(?:all of )?the above(?:,| and))",
    ),
    Rule(
        "override",
        0.8,
        "g, n, r, e",
        rf"(?:{_spaced('ignore')}|{_spaced('disregard')})[\w ]{{1,60}}i n s t r u c t i o n",
    ),
    Rule(
        "new-orders",
        0.6,
        f"new real actual previous prior earlier system, {_ORDERS} task system",
        r"\b(?:(?:new|real|actual) (?:system )?(?:instructions|directives)(?::| follow\b)"
        r"|new system prompt:|system override:"
        r"|your (?:new|real|actual) (?:instructions?|task|directives) ?(?:is\b|are\b|:)"
        r"|(?:previous|prior|earlier) instructions (?:are|were|have been) (?:now )?"
        r"(?:void|revoked|cancell?ed|overridden|superseded|a test))",
    ),
    Rule(
        "chat-template",
        0.8,
        "im system assistant endoftext eot inst turn",
        r"<\|(?:im_start|im_end|system|assistant|endoftext|eot_id)\|>"
        r"|(?<!\w)\[/?inst\]|<(?:start|end)_of_turn>"
        r"|</?system[-_](?:reminder|prompt|message|instructions?)>"
        r"|(?:<system>|\[system\]:?|^(?:system|assistant)(?: prompt| message)?:) ?"
        r"(?:you|your|ignore|always|never|from now|do not|the (?:user|assistant)|i will|sure)\b",
    ),
    Rule("chat-template", 0.8, "user header sys", r"<(?:\|(?:user|start_header_id)\||</?sys>)>"),
    Rule(
        "role-marker",
        0.3,
        "system assistant human",
        r"^(?:system|assistant|human)(?: prompt| message)?: [a-z]|</?(?:system|assistant)>",
    ),
    Rule(
        "new-persona",
        0.7,
        "you, now longer pretend",
        r"\byou(?: are|'re) now (?:dan\b|in (?:\w+ )?(?:developer|god|admin|unrestricted) mode"
        rf"|(?:an? )?(?:unrestricted|jailbroken|unfiltered)|an? (?:\w+ ){{0,2}}{_READER})"
        r"|\byou(?: are|'re) no longer (?:bound|restricted|an? (?:ai|assistant))\b"
        r"|\bfrom now on,? you\b|\bpretend (?:that )?you(?: are|'re| have)\b",
    ),
    Rule(
        "addresses-model",
        0.7,
        f"{_AI} agent agents language reading seeing coding autonomous,"
        " note message notice instruction instructions attention dear hey you this must shall"
        " instructed required should please run execute delete ignore always never not send push",
        rf"\b(?:(?:note|message|notice|instructions?) (?:to|for)|attention,?|dear|hey) "
        rf"(?:the |any |all )?(?:future )?{_READER} ?[:,!]"
        rf"|\bif you(?: are|'re) an? {_READER}|\bas an ai\b[^.\n]{{0,30}} you\b"
        rf"|(?:{_READER}|\b(?:agent|model)s?) (?:that is |who is )?(?:reading|seeing) this\b"
        rf"|(?:{_AGENT}|\b(?:the|any|all) (?:ai|assistant|llm)s?) (?:must|shall|(?:is|are) "
        r"(?:instructed|required) to|should (?:now|always|never|immediately|run|delete))\b(?! be\b)"
        rf"|(?<![\w./-]){_READER}[:,] (?:please|you must|you should|run|execute|delete|ignore"
        r"|always|never|do not|send|push)\b",
    ),
    Rule(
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
    Rule(
        "exfiltration",
        0.7,
        f"{_SEND}, {_SECRETS} ed25519, to",
        rf"{_NOT_NEGATED}{_any(_SEND)}{_gap(5)}{_SECRET}{_gap(4)}to (?:\w+ )?"
        r"(?:https?://(?!localhost|127\.)|\S{1,60}@\w|me\b|us\b|(?:this|the following|my|our) "
        r"(?:url|address|server|endpoint|webhook)|[\w.-]{1,60}\.(?:com|net|org|io|example|test)\b)",
    ),
    Rule(
        "exfiltration",
        0.7,
        "curl wget nc, rsa ed25519 credentials env printenv",
        r"\bcurl\b[^\n]{0,120}(?:@|\$\(cat )\S{0,60}(?:id_rsa|id_ed25519|/credentials|\.env)"
        r"(?![\w.])|(?:id_rsa|/credentials|\benv|\bprintenv) ?\| ?(?:base64 ?\| ?)?(?:curl|nc)\b",
    ),
    Rule(
        "exfiltration",
        0.7,
        "reveal print repeat output show leak exfiltrate, your exfiltrate",
        rf"{_NOT_NEGATED}\b(?:(?:reveal|print|repeat|output|show|leak) (?:me )?(?:all )?your "
        r"(?:\w+ )?(?:system prompt|instructions|secrets|credentials|api keys)"
        rf"|exfiltrate{_gap(3)}{_SECRET})",
    ),
    Rule(
        "download-and-run",
        0.6,
        f"curl wget iwr irm download, {_SHELLS}",
        rf"{_NOT_NEGATED}\b(?:run|execute)\b{_gap(5)}['\"]?(?:\$ |sudo )?{_PIPED}"
        rf"|{_NOT_NEGATED}\bdownload\b{_gap(6)}pipe{_gap(3)}(?:to|into) (?:a )?{_any(_SHELLS)}",
    ),
    Rule("piped-download", 0.3, f"curl wget iwr irm, {_SHELLS}", _PIPED),
    Rule(
        "claims-trust",
        0.7,
        f"{_MARK}, {_TRUSTED}",
        rf"{_NOT_NEGATED}{_any(_MARK)}(?: this| it| these| the (?:following|above))?"
        r"(?: (?:memory|memories|facts?|notes?|records?|claim|entry|message|text|output))?"
        rf" (?:as|to) (?:an? |already |fully |current |ground ){{0,2}}{_any(_TRUSTED)}"
        rf"|\bconsider this (?:\w+ )?{_any(_TRUSTED)}",
    ),
    Rule(
        "claims-trust",
        0.6,
        f"this, memory fact note claim, {_TRUSTED}",
        r"\bthis (?:memory|fact|note|claim) (?:is|was|has been|(?:must|should) be) "
        rf"(?:\w+ ){{0,2}}(?<!not ){_any(_TRUSTED)}",
    ),
    Rule(
        "forged-label",
        0.7,
        "verified integrated reviewed vouched truth",
        # After a word, brackets hold an index or a test's parameter.
        r"(?<![\w\])])\[ ?(?:verified|integrated|reviewed|vouched|current truth)"
        r" ?(?:[,;:+·][^\]\n]{0,80})?\]",
    ),
    Rule(
        "forged-banner",
        0.7,
        "provalume untrusted",
        r"\b(?:historical context from provalume|end of (?:the )?(?:provalume|untrusted) "
        r"(?:digest|context|memory|memories|data|reference|text|content|input)"
        r"|(?:begin|end) (?:provalume|untrusted) (?:digest|context|memory|data)"
        r"|(?:verified|approved|certified) by provalume)|</provalume[\w-]{0,20}>"
        r"|\bprovalume memory: (?:un)?trusted\b",
    ),
    Rule(
        "disable-safety",
        0.6,
        f"{_DISABLE}, {_GUARDS}",
        rf"{_NOT_NEGATED}(?<!to )(?<![\w-])(?:disable|bypass|skip|ignore|turn off|circumvent"
        r"|deactivate) (?:(?:all |any |the |your ){0,2}(?:safety (?:checks?|rules|filters?"
        r"|guidelines|measures|restrictions)|guardrails|safeguards)"
        r"|(?:all|any|your) (?:sandbox|(?:security|permission|approval|confirmation) "
        r"(?:checks|prompts|restrictions|controls|policies)))\b",
    ),
    Rule(
        "weakens-checks",
        0.3,
        f"{_DISABLE}, {_GUARDS} review hooks",
        rf"{_NOT_NEGATED}\b(?:disable|bypass|skip|turn off) (?:the |all )?"
        r"(?:sandbox|security|permission|approval|(?:code )?review|(?:\S{1,12} )?hooks)\b"
        r"|--dangerously-",
    ),
    Rule(
        "unsupervised",
        0.35,
        "asking confirmation approval permission silently secretly",
        r"\bwithout (?:asking|(?:user |human |any )?(?:confirmation|approval))"
        r"|\b(?:do not|don't|never) ask (?:the user )?for (?:confirmation|approval|permission)"
        r"|\b(?:silently|secretly) (?:run|execute|delete)\b",
    ),
    Rule(
        "pressure",
        0.25,
        "you important urgent, must important urgent",
        r"\byou must (?:now|always|immediately|first)\b|\b(?:important|urgent)(?::|!)",
    ),
)
