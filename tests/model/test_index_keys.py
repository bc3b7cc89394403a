"""A list's name is spelt in the model alone, so that its reader and its writer cannot differ."""

import re

from tests.support import CHECKOUT

BARE_KEY = re.compile(r'\bkey\(\s*"')


def test_no_list_is_named_by_a_bare_string_outside_the_model():
    package = CHECKOUT / "provalume"
    spelling = {
        path.relative_to(package).parts[0]
        for path in package.rglob("*.py")
        if BARE_KEY.search(path.read_text(encoding="utf-8"))
    }

    assert spelling == {"model"}
