from tests.frozen.surface import PINNED, surface


def test_no_public_name_flag_or_key_goes_or_comes_unnoticed():
    pinned, now = set(PINNED.read_text().splitlines()), set(surface())

    assert sorted(pinned - now) == [], "Programs rely on these: put them back."
    assert sorted(now - pinned) == [], "To promise these too, run `python -m tests.frozen.surface`."
