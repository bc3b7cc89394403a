import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from provalume.text.plain_text import clean, clip, one_line, shorten

quick = settings(max_examples=200, derandomize=True, deadline=None)
awkward = st.lists(
    st.sampled_from([*"\x1b[]0;m\x07\\\r\n\x9b\x9d\x00\u200d\u200c\ud800\u094d ع👩a"])
    | st.characters()
).map("".join)


@pytest.mark.parametrize(
    ("raw", "visible"),
    [
        ("\x1b[1;31mFAILED\x1b[0m a.py", "FAILED a.py"),
        ("\x9b31mred", "red"),
        ("\x1b]0;title\x07ok", "ok"),
        ("\x1b]8;;file:///a\x1b\\link\x1b]8;;\x1b\\", "link"),
        ("\x1bPq#0\x1b\\ok", "ok"),
        ("\x1b(Bok\x1b7", "ok"),
        ("ok\x1b[38;5", "ok"),
        ("a\x00b\x07c\x7f\x80", "abc"),
        ("a\tb [/usr/lib]", "a\tb [/usr/lib]"),
    ],
)
def test_escapes_and_controls_are_removed(raw, visible):
    assert clean(raw) == visible


def test_an_unterminated_escape_does_not_swallow_the_output():
    assert clean("\x1b]0;title\nerror: no such file\x07") == "0;title\nerror: no such file"


def test_every_line_break_becomes_a_newline():
    assert clean("a\r\nb\rc\u2028d\u2029e\x85f\r\r\ng\fh") == "a\nb\nc\nd\ne\nf\ng\nh"


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        (b"caf\xc3\xa9 \xff", "café \ufffd"),
        (b"\xef\xbb\xbfok", "ok"),
        ("\ufeffcafé\r\n".encode("utf-16-le"), "café\n"),
        ("\ufeffcafé".encode("utf-16-be"), "café"),
    ],
)
def test_bytes_are_decoded_and_never_refused(raw, text):
    assert clean(raw) == text


@pytest.mark.parametrize("hidden", [*"\u200b\u200c\u200d\u202e\u2066\ufeff\xad\udc80\U000e0041"])
def test_hidden_characters_cannot_split_a_word(hidden):
    assert clean(f"pass{hidden}word") == "password"


@pytest.mark.parametrize("text", ["👩\u200d💻", "🏳\ufe0f\u200d🌈", "می\u200cخواهم", "ന്\u200d ok"])
def test_joiners_stay_where_a_script_or_an_emoji_needs_them(text):
    assert clean(text) == text


@quick
@given(awkward | st.binary())
def test_cleaned_text_is_stable_and_encodes(raw):
    cleaned = clean(raw)

    assert clean(cleaned) == cleaned
    assert clean(cleaned.encode()) == cleaned
    assert cleaned.splitlines() == cleaned.removesuffix("\n").split("\n") or not cleaned


def test_one_line_folds_white_space():
    assert one_line("  a\n\tb \xa0 c\n") == "a b c"


@pytest.mark.parametrize(
    ("limit", "short"), [(7, "abc def"), (6, "abc d…"), (5, "abc…"), (1, "…"), (0, "")]
)
def test_shorten_marks_a_cut(limit, short):
    assert shorten("abc def", limit) == short


def test_clip_keeps_whole_lines_from_both_ends():
    text = "\n".join(f"line {number}" for number in range(100))

    assert clip(text, 54) == "line 0\nline 1\n[…]\nline 96\nline 97\nline 98\nline 99"


def test_clip_drops_half_a_word():
    assert clip("a" * 50 + " next_page_token=12", 21) == "aaaaa…\n[…]\n=12"


def test_clip_cuts_inside_a_line_when_it_must():
    assert clip("a" * 50 + "z" * 50, 15) == "aaa…\n[…]\nzzzzzz"


@quick
@given(st.text(), st.integers(0, 40))
def test_bounded_text_never_passes_its_limit(text, limit):
    for bound in (shorten, clip):
        assert len(bound(text, limit)) <= limit
        assert (bound(text, limit) == text) == (len(text) <= limit)
