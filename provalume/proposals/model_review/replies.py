"""Reading a verdict from the reviewer's reply."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

import pydantic
from pydantic import Field, JsonValue

from provalume.model.values import Json
from provalume.proposals.model_review.refusals import MODERATED, NoAnswer, refusal_cause
from provalume.proposals.model_review.reviewer import Reviewer

_NO_VERDICT = "The reply held no verdict."
_CUT_SHORT = "The model ran out of tokens before its verdict: allow it more in extra_body."
# Each try may read to the end of the reply, so their number is bounded.
_MOST_OBJECTS = 20
_THINKING_TAG = re.compile(r"[<\[](/?)(?:think|thinking|thought|reasoning)[>\]]", re.IGNORECASE)
_FINAL_CHANNEL = "<|channel|>final<|message|>"


class Opinion(NamedTuple):
    approved: bool
    # Only what the endpoint really gave.
    details: Json


class _Strict(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(strict=True)


class _Part(_Strict):
    type: str = "text"
    text: JsonValue = None


class _Message(_Strict):
    content: str | list[_Part] | None = None
    refusal: str | None = None

    @property
    def text(self) -> str:
        if not isinstance(self.content, list):
            return self.content or ""
        said = (it.text for it in self.content if it.type in ("text", "output_text"))
        return "".join(it for it in said if isinstance(it, str))


class _Choice(_Strict):
    message: _Message = _Message()
    finish_reason: str | None = None
    error: JsonValue = None


class _Probability(_Strict):
    noul: float = Field(ge=0, le=1)


class _Answers(_Strict):
    trust: _Probability


class _Reply(_Strict):
    error: JsonValue = None
    choices: list[_Choice] | None = None
    answers: _Answers | None = None


class _Verdict(_Strict):
    verdict: Literal["approve", "reject"]
    reasoning: str | None = None

    @pydantic.field_validator("verdict", mode="before")
    @classmethod
    def _in_any_case(cls, said: object) -> object:
        return said.strip().lower() if isinstance(said, str) else said


def read_opinion(reviewer: Reviewer, reply: bytes, record: str) -> Opinion:
    """The verdict on `record`, as it was sent. Raises `NoAnswer` unless there is exactly one."""
    try:
        read = _Reply.model_validate_json(reply)
    except pydantic.ValidationError:
        raise NoAnswer(_NO_VERDICT) from None
    if read.error:
        raise _inner_error(read.error)
    if reviewer.kind == "decisions" and read.answers:
        probability = read.answers.trust.noul
        odds = {"probability": probability, "threshold": reviewer.threshold}
        return Opinion(probability >= reviewer.threshold, odds)
    if reviewer.kind == "chat" and read.choices:
        return _chosen(read.choices[0], record)
    raise NoAnswer(_NO_VERDICT)


def _inner_error(error: JsonValue) -> NoAnswer:
    code = error.get("code") if isinstance(error, dict) else None
    status = code if isinstance(code, int) and 400 <= code < 600 else None
    named = f"error {status}" if status else "an error"
    cause = refusal_cause(status, json.dumps(error))
    return NoAnswer(f"The endpoint {cause} ({named} inside HTTP 200).")


def _chosen(choice: _Choice, record: str) -> Opinion:
    if choice.error or choice.finish_reason == "error":
        raise _inner_error(choice.error)
    if choice.finish_reason == "content_filter":
        raise NoAnswer(f"The endpoint {MODERATED}.")
    if choice.message.refusal:
        raise NoAnswer("The model declined to review the draft.")
    answer = _without_thinking(choice.message.text)
    is_cut = choice.finish_reason == "length"
    # Among prose, a verdict may be a quotation from the draft, or come before a change of mind.
    may_mislead = is_cut or "verdict" in record.lower()
    verdicts = _alone(answer) if may_mislead else _among_prose(answer)
    if len({it.verdict for it in verdicts}) != 1:
        raise NoAnswer(_CUT_SHORT if is_cut else _NO_VERDICT)
    last = verdicts[-1]
    return Opinion(last.verdict == "approve", {"reason": last.reasoning} if last.reasoning else {})


def _without_thinking(content: str) -> str:
    """A chat template may have opened the first block itself, and the last may never close."""
    answer, *rest = _THINKING_TAG.split(content.rpartition(_FINAL_CHANNEL)[2])
    kept, is_thinking = [answer], False
    for closes, following in zip(rest[::2], rest[1::2], strict=True):
        if closes and not is_thinking:
            kept.clear()
        if closes:
            kept.append(following)
        is_thinking = not closes
    return "".join(kept)


def _alone(answer: str) -> list[_Verdict]:
    bare = answer.strip().removeprefix("```json").removeprefix("```").removesuffix("```")
    with suppress(pydantic.ValidationError):
        return [_Verdict.model_validate_json(bare)]
    return []


def _among_prose(answer: str) -> list[_Verdict]:
    with suppress(ValueError):
        return [_Verdict.model_validate(it) for it in _objects(answer) if "verdict" in it]
    return []


def _objects(answer: str) -> Iterator[Json]:
    """The outermost JSON objects in a text. Raises `ValueError` if there are too many to try."""
    decoder, end = json.JSONDecoder(strict=False), 0
    for count, opening in enumerate(re.finditer(r'\{\s*+"', answer)):
        if count == _MOST_OBJECTS:
            raise ValueError("too many objects")
        if opening.start() >= end:
            with suppress(ValueError, RecursionError):
                found, end = decoder.raw_decode(answer, opening.start())
                yield found
