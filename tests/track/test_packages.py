"""A pass is out of date only if a file that may matter to its package has changed."""

import pytest

from tests.support import succeed

MONOREPO = {
    "README.md": "Shop\n",
    "package.json": '{"name": "shop", "workspaces": ["apps/web", "libs/ui", "libs/tokens"]}',
    "apps/web/package.json": '{\n  "name": "@shop/web",\n  "dependencies": {"@shop/ui": "*"}\n}',
    "apps/web/src/page.js": "1\n",
    "libs/ui/package.json": '{"name": "@shop/ui", "dependencies": {"@shop/tokens": "*"}}',
    "libs/tokens/package.json": '{"name": "@shop/tokens"}',
    "api/pyproject.toml": '[project]\nname = "shop-api"\n',
    "api/tests/test_cart.py": "1\n",
}


def is_dated(pv):
    (result,) = pv.recall("passed", memory_types=["procedural"])
    return "last run is out of date" in result.trust_label


@pytest.mark.parametrize(
    ("command", "spared", "affecting"),
    [
        ("cd api && pytest", "apps/web/src/page.js", "api/cart.py"),
        ("cd api/tests && pytest", "README.md", "api/cart.py"),
        ("pytest api/tests/test_cart.py", "docs/guide.md", "conftest.py"),
        ("cd apps/web && npm test", "api/cart.py", "libs/tokens/colours.js"),
        ("cd libs/ui && npm test", "apps/web/src/page.js", "package-lock.json"),
        ("pnpm --filter @shop/ui test", "apps/web/src/page.js", "libs/ui/button.js"),
        ("npm test -w apps/web", "api/cart.py", "apps/web/src/page.js"),
    ],
)
def test_only_a_change_that_may_reach_the_package_dates_its_pass(
    repo, tracked, command, spared, affecting
):
    repo.commit(MONOREPO)
    succeed(tracked, command)

    repo.commit({spared: "2\n"})
    assert not is_dated(tracked)
    repo.write({affecting: "2\n"})
    assert is_dated(tracked)


@pytest.mark.parametrize("command", ["npm test", "cd docs && make html", "pytest api tests"])
def test_any_change_dates_a_pass_of_the_root(repo, tracked, command):
    repo.commit(MONOREPO)
    succeed(tracked, command)

    repo.write({"libs/ui/button.js": "2\n"})

    assert is_dated(tracked)


@pytest.mark.parametrize(("folder", "dated"), [("billing", False), ("tests", True)])
def test_without_manifests_a_commands_folder_is_its_package(repo, tracked, folder, dated):
    repo.commit({f"{folder}/test_it.py": "1\n", "web/page.js": "1\n"})
    succeed(tracked, f"cd {folder} && pytest")

    repo.write({"web/page.js": "2\n"})

    assert is_dated(tracked) is dated
