"""The signature of a failure's cause, by which two statements of one error are known for one.

Many modules name these, and few runs call them, so the rules in `masking` load on first use.
"""

from blake3 import blake3

from provalume.text.memo import memo


@memo
def signature(cause: str) -> str:
    """Return 32 hex characters that are equal for two statements of the same error."""
    from provalume.text.output.masking import mask

    return blake3(mask(cause).encode("utf-8", "replace")).hexdigest(length=16)


@memo
def is_specific(cause: str) -> bool:
    """Tell whether a cause says enough to identify an error, as `1 failed` does not."""
    from provalume.text.output.masking import identifies

    return any(identifies(line.strip()) for line in cause.split("\n"))
