"""A failure is the same whatever relayed it. The layouts of turbo, mise, pnpm, npm and concurrently
follow real runs; the others are model-made."""

import json
from pathlib import Path

import pytest

from provalume.text.output.causes.failure_signs import shows_failure
from provalume.text.output.causes.finder import find_causes
from provalume.text.output.prefixes import split_prefixes, strip_prefixes
from provalume.text.output.signatures import is_specific, signature
from provalume.text.plain_text import clean

FAILURES = Path(__file__).parents[3] / "eval" / "data" / "failures.jsonl"
AT = "2026-03-01T10:00:07"
GH = f"test (3.12)\tRun tests\t{AT}.1234567Z "

# What comes before the output, before each of its lines, and after it.
SURROUNDINGS = {
    "gh": (
        f"{GH}##[group]Run ./check || echo 'Error: no luck'\n{GH}^[[36;1m./check^[[0m\n"
        f"{GH}shell: /usr/bin/bash -e {{0}}\n{GH}##[endgroup]\n",
        GH,
        f"{GH}##[error]Process completed with exit code 2.",
    ),
    "gitlab": (
        f"{AT}.123456Z 00O section_start:1772359207:step_script\n{AT}.123456Z 01O $ ./check\n",
        f"{AT}.123456Z 01E ",
        f"{AT}.123456Z 00O Cleaning up project directory and file based variables\n"
        f"{AT}.123456Z 00O ERROR: Job failed: exit code 1",
    ),
    "azure": (
        f"{AT}.1234567Z ##[section]Starting: Test\n",
        f"{AT}.1234567Z ",
        f"{AT}.1234567Z ##[error]Bash exited with code '1'.\n"
        f"{AT}.1234567Z ##[section]Finishing: Test",
    ),
    "jenkins": (
        "[Pipeline] sh\n",
        f"[{AT}.123Z] ",
        "ERROR: script returned exit code 1\nFinished: FAILURE",
    ),
    "jenkins console": ("", "10:00:07  ", "[Pipeline] End of Pipeline"),
    "compose": (
        " Container shop-web-1  Created\nAttaching to web-1\n",
        "web-1  | ",
        "web-1 exited with code 1",
    ),
    "compose by name": ("Attaching to db, web\n", "web  | ", "web exited with code 1"),
    "kubectl": ("", "[pod/web-7d9f8c6b5-x2x4k/app] ", "command terminated with exit code 1"),
    "buildkit": (
        "#11 DONE 0.1s\n#12 [4/4] RUN ./check\n",
        "#12 0.53 ",
        '#12 ERROR: process "/bin/sh -c ./check" did not complete successfully: exit code: 1\n'
        "------\n > [4/4] RUN ./check:\n0.53 last words\n------\nDockerfile:4\n"
        "--------------------\n   3 |     COPY . .\n   4 | >>> RUN ./check\n--------------------\n"
        'ERROR: failed to solve: process "/bin/sh -c ./check" did not complete successfully: '
        "exit code: 1",
    ),
    "turbo": (
        "   • Packages in scope: api\n   • Running test in 1 packages\n\n"
        "api:test: cache miss, executing 97832f11ee4fe8b4\napi:test: > api@1.0.0 test\n"
        "api:test: > ./check\n",
        "api:test: ",
        "api:test: npm error Lifecycle script `test` failed with error:\n"
        "api:test: npm error code 1\n"
        "api#test:  ERROR  command (/p/api) /usr/bin/npm run test exited (1)\n\n"
        " Tasks:    1 successful, 2 total\nCached:    0 cached, 2 total\n  Time:    752ms \n"
        "Failed:    api#test\n\n ERROR  run failed: command  exited (1)",
    ),
    "turbo, cut": ("", "api:typecheck: ", ""),
    "turbo in CI": (
        "",
        f"{GH}@shop/api:test:unit: ",
        f'{GH}@shop/api:test:unit: error: script "test:unit" exited with code 1',
    ),
    "mise": (
        "[lint:go] $ ./check\n",
        "[lint:go] ",
        "Finished in 2.17s\n[lint:go] ERROR task failed",
    ),
    "pnpm": (
        "Scope: 2 of 3 workspace projects\npackages/api test$ ./check\n",
        "packages/api test: ",
        "packages/api test: Failed\n[ELIFECYCLE] Test failed. See above for more details.\n"
        'Error: ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL\n\n  × "pnpm recursive run" failed in /p/api',
    ),
    "concurrently": ("", "[api] ", "[api] ./check exited with code 1"),
    "yarn": ("yarn run v1.22.22\n$ ./check\n", "", "error Command failed with exit code 1."),
    "rtk": ("", "", "[full output: ~/.local/share/rtk/tee/1770000001_test.log]"),
    "tox": (
        "py: commands[0]> ./t\n",
        "",
        "py: exit 1 (0.3 seconds) /p> ./t pid=12\n  py: FAIL code 1 (0.5 seconds)",
    ),
    "conda": (
        "",
        "",
        "ERROR conda.cli.main_run:execute(125): `conda run t` failed. (See above for error)",
    ),
    "just": ("", "", "error: Recipe `check` failed on line 4 with exit code 1"),
    "make": (
        "make[1]: Entering directory '/p'\n",
        "",
        "make[1]: *** [Makefile:3: check] Error 1\n"
        "make[1]: Leaving directory '/p'\nmake: *** [Makefile:9: all] Error 2",
    ),
    "verbose": (
        "DEBUG:urllib3:Error: could not reuse connection\nnpm verbose cli /usr/bin/node\n",
        "",
        "2026-03-01 10:00:07,123 DEBUG closing: error=None\ndebug1: Exit status 1\n"
        "level=debug msg=bye",
    ),
}


def surrounded(output, name):
    before, prefix, after = SURROUNDINGS[name]
    return before + "".join(f"{prefix}{line}\n" for line in output.splitlines()) + after


def signatures(output):
    return {signature(cause) for cause in find_causes(clean(output)) if is_specific(cause)}


@pytest.fixture(scope="module")
def faults():
    rows = map(json.loads, FAILURES.read_text(encoding="utf-8").splitlines())
    return {(it["tool"], it["fault"]): clean(it["output"]) for it in rows if it["run"] == 1}


@pytest.mark.parametrize("name", SURROUNDINGS)
def test_a_recorded_fault_has_the_same_signatures_whatever_surrounds_it(faults, name):
    changed = [
        it for it, out in faults.items() if signatures(surrounded(out, name)) != signatures(out)
    ]

    assert changed == []


@pytest.mark.parametrize("name", SURROUNDINGS)
def test_surroundings_alone_identify_no_error(name):
    assert signatures(surrounded("1 failed", name)) == set()


@pytest.mark.parametrize("name", ["gh", "turbo", "mise", "pnpm", "rtk"])
def test_a_final_crash_is_seen_through_its_surroundings(name):
    assert shows_failure(surrounded("fatal: no remote named 'up'", name))


def test_tasks_that_ran_side_by_side_are_read_one_by_one():
    output = "[a] $ one\n[b] $ two\n[a] 1\n[b] 2\n[a] 3\nend"

    assert strip_prefixes(output) == "$ two\n2\n$ one\n1\n3\nend"
    assert [line.task for line in split_prefixes(output)] == [*zip("ababa", strict=True), ()]


@pytest.mark.parametrize(
    "output",
    [
        "[ERROR] no stock\n[ERROR] no price\n[INFO] done",
        "a.py:3: error: no x\na.py:3: note: see y",
        "db:migrate: no such table\ndb:migrate: giving up",
        "git push: rejected\ngit push: try again",
        "name  | price\nsock  | 3",
        "0.53 is not 0.54",
        "10:00:07 ERROR no stock\n10:00:08 INFO done",
        "@shop/api: no such package",
        "Expected: $ 3\nTotal price: $ 4",
        "a\tb\t2026-03-01T10:00:07Z paid",
    ],
)
def test_what_only_looks_like_a_prefix_stays(output):
    assert strip_prefixes(output) == output


def test_an_annotation_keeps_its_message():
    output = "##[error]a.ts(1,2): error TS2307: no zod\n::error file=a.py,line=3::no stock"

    assert strip_prefixes(output) == "a.ts(1,2): error TS2307: no zod\nno stock"


def test_a_task_that_passed_lends_no_error_to_one_that_failed():
    output = (
        "[a] $ one\n[b] $ two\n[a] KeyError: 'provoked by a test'\n[a] Finished in 1ms\n"
        "[b] tag is stale\n[b] ERROR task failed"
    )

    assert find_causes(output) == ("tag is stale",)
    assert signatures(output.replace("[b] tag is stale\n", "")) == set()


def test_the_end_of_a_container_build_is_read_from_its_repeated_lines():
    output = (
        '#8 ERROR: process "sh -c b" did not complete successfully: exit code: 1\n'
        "------\n > [4/4] RUN b:\n0.53 KeyError: 'sku'\n------"
    )

    assert find_causes(output) == ("KeyError: 'sku'",)


def test_a_traced_command_is_no_cause_but_a_diffs_new_line_is():
    assert find_causes("+ grep -q error log\nerror: no stock\n+ exit 1") == ("error: no stock",)
    assert "+ sock" in find_causes("@@ -1 +1 @@\n- shoe\n+ sock")[0]


@pytest.mark.parametrize(
    "logged",
    [
        "2026-01-02 10:00:00 INFO next batch\n" * 4,
        "* Failed to connect to localhost port 8080: Connection refused\n",
        "2026-01-02T10:00:00.124Z app:db connection failed, closing\n",
        "I0102 10:00:00.123456    4121 trip.go:553] GET https://a 404 Not Found\n",
    ],
)
def test_verbose_logging_within_a_failure_changes_nothing(logged):
    assert find_causes(f"cannot read a.yml\n{logged}error: no config") == (
        "cannot read a.yml\nerror: no config",
    )


@pytest.mark.parametrize("name", ["mise", "just", "turbo", "yarn", "pnpm", "buildkit", "tox"])
def test_tasks_that_tidy_up_alike_after_different_faults_stay_apart(name):
    one, other = (surrounded(f"tag {it} is stale\ntemporary folder gone", name) for it in "ab")

    assert signatures(one)
    assert not signatures(one) & signatures(other)
