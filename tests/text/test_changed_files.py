import pytest

from provalume.text.changed_files import UNLIKELY, ties
from tests.support import REDIS, WRONG_TOTAL


@pytest.mark.parametrize(
    ("error", "likeliest_first"),
    [
        (WRONG_TOTAL, ["shop/cart.py", "tests/test_cart.py", "shop/api.py", "README.md"]),
        (
            "FAIL src/cart.test.ts > adds tax",
            ["src/cart.ts", "src/tax.ts", "src/api.ts", "lib/a.ts"],
        ),
        ("/home/me/shop/pay/card.go:9:2: undefined: Fee", ["pay/card.go", "pay/fee.go", "a/b.go"]),
        (REDIS, ["pyproject.toml", "api.py"]),
        ("ModuleNotFoundError: No module named 'shop.tax'", ["shop/tax.py", "api.py"]),
        ("docs/use.md:3: MD009 Trailing spaces", ["docs/use.md", "api.py", "README.md"]),
    ],
)
def test_changed_files_rank_by_their_tie_to_the_error(error, likeliest_first):
    assert list(ties(likeliest_first[::-1], [error], "")) == likeliest_first


def test_a_frame_in_an_installed_package_names_no_file_of_the_project():
    trace = 'File "/v/site-packages/flask/app.py", line 3\nFile "/shop/views.py", line 9'

    assert ties(["app.py", "views.py"], ["KeyError: 'tax'"], trace)["app.py"] == 0


def test_a_scratch_script_holds_no_fix_even_if_the_error_names_it():
    assert ties(["repro.py"], ["repro.py:3: SyntaxError"], "") == {"repro.py": UNLIKELY}
