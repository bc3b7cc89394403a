import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provalume.text.signatures import is_specific, mask, signature

SAME = {
    "checkout": ("/app/src/a.c:3:5: error: boom", "/home/sam/shop-2/src/a.c:130:1: error: boom"),
    "relative path": ("src/a.go:3:5: undefined: x", "../shop/src/a.go:9:1: undefined: x"),
    "windows": (r"C:\Users\Sam Lee\shop\A.cs(3,5): error CS0103", "/app/A.cs(9,1): error CS0103"),
    "checkout name": ("no `Cargo.toml` in `/app`", "no `Cargo.toml` in `/home/sam/fix-checkout`"),
    "position style": ("a.ts(1,23): error TS2307: no zod", "a.ts:60:2 - error TS2307: no zod"),
    "temporary name": ("cannot read /tmp/tmp.6z5QJRIlMH", "cannot read /var/t/tmp.VYstTlFfMD"),
    "temporary script": ("/tmp/cmd_20518.sh: line 1: no x", "/tmp/cmd_394.sh: line 7: no x"),
    "timing": ("--- FAIL: TestTotal (0.00s)", "--- FAIL: TestTotal (12.31s)"),
    "timestamp": ("2026-01-02 10:11:12,123 [31] no key", "2027-03-04T01:02:03Z [4077] no key"),
    "pid": ("worker died (pid 12)", "worker died (pid 30656)"),
    "address": ("bad <Cart object at 0x7f6905f80250>", "bad <Cart object at 0x10a2f3b50>"),
    "ephemeral port": ("refused 127.0.0.1:37101", "refused 127.0.0.1:50033"),
    "uuid": (
        "no job fc55819f-b084-4719-b8b8-ece492eb3863",
        "no job 2d1d41e4-1694-45cc-8706-9763bc1571f2",
    ),
    "hash": ("could not apply 3babef8", "could not apply 91c0d2e"),
    "worker": ("worker 'gw0' crashed", "worker 'gw11' crashed"),
    "padding": ("1:3  error  No var  no-var", "32:33  error    No var      no-var"),
    "wrapping": ("alpha was not\nfound anywhere", "alpha was not found\nanywhere"),
    "locale": ("error: ‘n’ undeclared", "error: 'n' undeclared"),
    "truncation": ("FAILED t/a.py::test_x - FileNot...", "FAILED t/a.py::test_x - FileNotFo..."),
    "summary": ("TestA.test_x\nE    assert 1 == 2", "FAILED a.py::TestA::test_x - assert 1 == 2"),
}
DIFFERENT = {
    "status": ("HTTP Error 401", "HTTP Error 404"),
    "code": ("error TS2307: bad", "error TS2339: bad"),
    "windows status": ("HRESULT 0x80070005", "HRESULT 0x80070002"),
    "value": ("assert 1200000 == 1250000", "assert 1200001 == 1250000"),
    "asserted duration": ("expected 5s, got 7s", "expected 5s, got 9s"),
    "asserted date": ("expected 2026-01-02", "expected 2026-01-03"),
    "identifier": ("KeyError: 'sku1'", "KeyError: 'sku2'"),
    "file": ("cannot open /app/data/a.csv", "cannot open /app/data/b.csv"),
    "program": ("/app/bin/deploy: Permission denied", "/app/bin/build: Permission denied"),
    "module": ("Cannot find module './a/index'", "Cannot find module './b/index'"),
    "route": ("GET /orders/list returned 500", "GET /users/list returned 500"),
    "url": ("404 for http://shop.test/v1/a", "404 for http://shop.test/v2/a"),
    "service port": ("refused 127.0.0.1:5432", "refused 127.0.0.1:6379"),
    "version": ("no match for zod==1.2.3", "no match for zod==1.2.4"),
    "parameter": ("FAILED a.py::test_x[1]", "FAILED a.py::test_x[2]"),
}


@pytest.mark.parametrize("pair", SAME.values(), ids=SAME)
def test_what_varies_between_runs_is_ignored(pair):
    assert mask(pair[0]) == mask(pair[1])
    assert signature(pair[0]) == signature(pair[1])


@pytest.mark.parametrize("pair", DIFFERENT.values(), ids=DIFFERENT)
def test_what_tells_faults_apart_is_kept(pair):
    assert signature(pair[0]) != signature(pair[1])


def test_a_masked_cause_is_still_readable():
    cause = "/app/src/db.py:12: error: no reply from 127.0.0.1:40317 after 30 ms"

    assert mask(cause) == "db.py: error: no reply from 127.0.0.1:<port> after <elapsed>"


@pytest.mark.parametrize(
    "cause",
    [
        "",
        "1 failed",
        "Error",
        "Killed",
        "exit status 1",
        "AssertionError",
        "E       assert False",
        "KeyboardInterrupt",
        "Segmentation fault (core dumped)",
        "Found 1 error.",
        "make: *** [Makefile:2: all] Error 2",
        "=== 1 failed, 3 passed in 0.20s ===",
        "Compiling shop v0.1.0 (/app)",
        "tests/test_cart.py .F    [100%]",
        "2026-01-02 10:11:12 INFO sync started",
    ],
)
def test_verdicts_and_progress_identify_no_error(cause):
    assert not is_specific(cause)


@pytest.mark.parametrize(
    "cause",
    [
        "KeyError: 'error'",
        "assert 11 == 12",
        "Error: 401",
        "deadlock in db fixture teardown",
        "test_total\nE   AssertionError",
        "Loading plugins failed: no such table",
    ],
)
def test_a_name_or_a_value_identifies_an_error(cause):
    assert is_specific(cause)


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_has_a_signature_of_32_hex_digits(cause):
    assert re.fullmatch("[0-9a-f]{32}", signature(cause))
