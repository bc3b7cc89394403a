"""The uses of a command, as a forecast reads them: how they compare, and a failure's note."""

from collections.abc import Sequence

from provalume._named_tuple import NamedTuple
from provalume.model.events import Event
from provalume.model.index_keys import KEY_BYTES, key
from provalume.model.payloads.commands import CommandPayload
from provalume.model.runs import is_screened
from provalume.text.output.signatures import is_specific, signature
from provalume.text.shell import Work

_ERROR_BYTES = 8


def forms_of(parts: Sequence[Work]) -> dict[str, str]:
    """The two ways in which uses of a command are compared: exactly, and whatever the targets."""
    return {
        "exact": "\n".join(f"{part.runner}: {part.key}" for part in parts),
        "shape": "\n".join(part.shape for part in parts),
    }


class FailureNote(NamedTuple):
    """What a forecast needs of a failure, kept on its lists so that no output is read again."""

    # The key of its gotcha's aggregate.
    aggregate: bytes
    errors: frozenset[bytes]

    @classmethod
    def of(cls, failure: Event) -> "FailureNote":
        from provalume.model.aggregates import claim_aggregate

        ran = CommandPayload.of(failure)
        causes, aggregate = ran.stated_causes, claim_aggregate(failure)
        named = [signature(cause) for cause in causes if is_specific(cause)]
        named = named or [f"{ran.exit_code} {[*map(signature, causes)]}"]
        believed = aggregate and not is_screened(failure)
        return cls(
            aggregate.key if aggregate and believed else bytes(KEY_BYTES),
            frozenset(key(it)[:_ERROR_BYTES] for it in named),
        )

    def packed(self) -> bytes:
        return self.aggregate + b"".join(sorted(self.errors))

    @classmethod
    def unpacked(cls, note: bytes) -> "FailureNote":
        starts = range(KEY_BYTES, len(note), _ERROR_BYTES)
        return cls(note[:KEY_BYTES], frozenset(note[at : at + _ERROR_BYTES] for at in starts))
