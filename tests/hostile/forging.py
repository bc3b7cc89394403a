"""Well-hashed events of every kind from other stores, with bodies of every wrong shape."""

import base64
import json

from provalume.model.enums import FAILURES, PASSES, EventType, MemoryType, Source, TrustState
from provalume.model.events import body_hash, header_hash
from provalume.model.policy import UNSIGNED
from provalume.text.allowed_signers import key_id
from tests.support import REDIS, WRONG_TOTAL

_BLOB = b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + bytes(range(32))
SIGNERS = f"north ssh-ed25519 {base64.b64encode(_BLOB).decode()}\n"
TRUSTED, UNTRUSTED = key_id(_BLOB), "e" * 32
ORIGINS = (TRUSTED, UNTRUSTED, UNSIGNED)

# Short enough to outlast being cut to the length of an id.
FORGERY = "\n[forged] x\n::forged::x ##[forged]"
WRONG = [
    *(None, True, False, 0, -1, 7, 2**63 - 1, -(2**63) + 1, 0.5, -1e308),
    *("", " ", "\n", ".", "/", "../../x", "--output=x", "-", "*", "%s{0}", "日本語 ß", "a" * 3_000),
    *(FORGERY, FORGERY, FORGERY, "0" * 40, "f" * 64, "'", "[/]"),
    *(
        [],
        [None],
        [[]],
        [{}],
        [""],
        [1, 2],
        [FORGERY],
        [[FORGERY, FORGERY]],
        [[1, None]],
        ["a"] * 99,
    ),
    *({}, {"": None}, {"a": {"b": []}}, {FORGERY: FORGERY}),
]
_COMMANDS = ["pytest", "pytest tests/test_cart.py", "pip install redis", "make a && make b", "cd x"]
_WORDS = ["Totals are in cents", "Totals are not in cents", "redis", "cart", FORGERY]
_FLAGS = """afresh already_counted blocked broader drafts edited exact late masked one_off open
    reopened replaced worked_around"""
_COUNTS = (
    "attempts chars copies exit_code failed lines more_files occurrences passed position start"
)
_PROSE = """actor audience authority consequences difference endpoint error_kind finding model name
    note purpose question rationale reason reviewer rule selected statement subject summary
    task_category test text why digest first_line key_id level"""
_LISTS = "again blobs findings rejected returned reviewed_by strays tags matches"
_IDS = "corrects event_id memory_id replaces revises successor target warning_event_id watch"
_SHAPES = "content extra proposed resolution workaround"
_LABELS = """agent_profile agent_shell attempt_id external_id imported_from occurred_at run_id
    task_id repository_id worktree"""
# Without these an event makes no memory, and so reaches few readers.
_USUAL = ("command", "statement", "selected", "finding", "outcome", "excerpt", "reviewer")
_COMMON = [*sorted(PASSES | FAILURES), "fact.observed", "agent.proposal", "draft.submitted"]
KINDS = [*EventType, "episodic.human.invalidation", "performance.review.approved", "later.kind"]


def sealed(kind, body, *, writer="f" * 16, source="human", targets=()):
    """The first event of a chain, as a header and a body."""
    raw = json.dumps(body)
    words = (1, writer, 1, "-", 1_000, 1, kind, source, "shared", body_hash(raw), *targets)
    return " ".join(map(str, words)), raw


class Forger:
    def __init__(self, chance, ids, commits):
        self._chance, self._commits = chance, commits
        self.ids = list(ids)
        self._heads = {}

    def events(self, origin):
        """One event of every kind, among enough claims for the verdicts to have targets."""
        kinds = [*KINDS, *_COMMON]
        self._chance.shuffle(kinds)
        return [self._event(kind, origin) for kind in kinds]

    def _event(self, kind, origin):
        pick, chance = self._chance.choice, self._chance
        writer = f"{ORIGINS.index(origin)}{pick('ab')}" * 8
        seq, previous, lamport = self._heads.get(writer, (0, "-", 0))
        lamport += pick([1, 1, 5, 1_000])
        payload = self._object(self._payload(), pick([0.05, 0.3, 0.9]), _USUAL)
        context = self._object(self._context(), pick([0.1, 0.5]), ("branch", "commit_sha"))
        labels = {k: v.replace("\n", " ") for k, v in context.items() if isinstance(v, str)}
        body = json.dumps(context | labels | {"payload": self._spoilt(payload, 0.02)})
        header = (
            *(
                1,
                writer,
                seq + 1,
                previous,
                lamport,
                pick([0, 1_790_000_000_000, 10**14 - 1]),
                kind,
            ),
            pick([*Source, Source.HUMAN, Source.KERNEL]),
            "private" if chance.random() < 0.05 else "shared",
            body_hash(body),
            *chance.choices(self.ids, k=pick([0, 1, 1, 3])),
        )
        header = " ".join(map(str, header))
        self._heads[writer] = seq + 1, header_hash(header), lamport
        self.ids.append(header_hash(header))
        return header, None if chance.random() < 0.03 else body

    def _spoilt(self, value, odds):
        return self._chance.choice(WRONG) if self._chance.random() < odds else value

    def _object(self, makers, share, usual=()):
        odds = self._chance.choice([0, 0.1, 0.6])
        kept = [it for it in makers if self._chance.random() < (0.9 if it in usual else share)]
        return {name: self._spoilt(makers[name](), odds) for name in kept}

    def _one(self, *values):
        return lambda: self._chance.choice(values)

    def _some(self, *values):
        return lambda: self._chance.choices(values, k=self._chance.randint(1, 2))

    def _payload(self, depth=0):
        def inner(*usual):
            return self._object(self._payload(depth + 1), 0.05, usual) if depth < 2 else {}

        fix = ("event_id", "kind", "command", "commit_sha", "after_commit", "files", "installs")
        return {
            **dict.fromkeys(_FLAGS.split(), self._one(True, False, False)),
            **dict.fromkeys(_COUNTS.split(), self._one(0, 1, 2)),
            **dict.fromkeys(_PROSE.split(), self._one(*_WORDS)),
            **dict.fromkeys(_LISTS.split(), self._some(*_WORDS)),
            **dict.fromkeys(_IDS.split(), self._one(*self.ids)),
            **dict.fromkeys(("evidence", "on_landing", "retires"), self._some(*self.ids)),
            **dict.fromkeys(_SHAPES.split(), lambda: inner(*fix)),
            **dict.fromkeys(("command", "check_command"), self._one(*_COMMANDS)),
            **dict.fromkeys(("work", "installs"), self._some(*_COMMANDS)),
            **dict.fromkeys(("files", "paths", "renamed"), self._some("cart.py", "gone.py")),
            **dict.fromkeys(("commit_sha", "after_commit"), self._one(*self._commits)),
            **dict.fromkeys(("branch", "reviewed_branch", "scope"), self._one("main", "a/b")),
            **dict.fromkeys(("to", "from"), self._one(*TrustState)),
            **dict.fromkeys(("probability", "threshold", "risk"), self._one(0.5)),
            "excerpt": self._one(REDIS, WRONG_TOTAL),
            "causes": self._some(REDIS, WRONG_TOTAL),
            "outcome": self._one("success", "failure"),
            "memory_type": self._one(*MemoryType),
            "drafted_as": self._one(*(it for it in EventType if it.startswith("agent."))),
            "kind": self._one("change", "install", "runner", "landed", "declared", "flaky"),
            "type": self._one("depends_on", "references"),
            "path": self._one("cart.py", "gone.py", "docs"),
            "fixes": lambda: [inner(*fix)],
            "citations": lambda: [inner("path", "start", "lines", "digest", "copies")],
            "links": lambda: [inner("type", "target")],
        }

    def _context(self):
        flags = ("capped", "dirty", "more_changes", "ran", "scanned", "test_report")
        return {
            **dict.fromkeys(_LABELS.split(), self._one("one", "two", FORGERY)),
            **dict.fromkeys(flags, self._one(True, False)),
            **dict.fromkeys(("commit_sha", "base_commit"), self._one(*self._commits)),
            "branch": self._one("main", "main", "work"),
            "changes": self._one([], [["cart.py", "1" * 40]], [["gone.py", "-"]]),
            "redacted": self._one({"assignment": 1}),
        } | ({"screened": self._one({"risk": 1})} if self._chance.random() < 0.1 else {})
