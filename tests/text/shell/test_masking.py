import pytest

from provalume.text.shell import read_line


@pytest.mark.parametrize("word", ["{\U000e0000", "{1..\U0010ffff}", "тест"])
def test_no_code_point_crashes_the_grammar_or_is_lost(word):
    assert word in read_line(f"tool {word}").parts[0].text
