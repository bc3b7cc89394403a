import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provalume.text.output.masking import mask
from provalume.text.output.signatures import is_specific, signature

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
    "request id": (
        "upload denied (request id: req_011CRx7Kp2mZ9aLq)",
        "upload denied (request id: req_8fTTq0vBnWy3XcHd)",
    ),
    "aws request id": (
        "denied; Request ID: 4VQ7N2XKZP8RT1HM",
        "denied; Request ID: TTGHAQWERBXMZNCD",
    ),
    "trace id in JSON": (
        '{"error":"no stock","traceId":"Kq9ZtR2mXw"}',
        '{"error":"no stock","traceId":"pLmNbVcXza"}',
    ),
    "numeric request id": ("no stock request_id=48213", "no stock request_id=9917"),
    "x-ray": (
        "no stock Root=1-67891233-abcdef012345678912345678",
        "no stock Root=1-5759e988-bd862e3fe1be46a994272793",
    ),
    "ray": ("blocked, cf-ray: 8a1b2c3d4e5f6071-AMS", "blocked, cf-ray: 91ffe0d1c2b3a495-FRA"),
    "bare request id": ("overloaded (req_011CRx7Kp2mZ9aLq)", "overloaded (req_8fTTq0vBnWy3XcHd)"),
    "ulid": ("run 01HZX3K9QW8E7R6T5Y4V3B2N1M was lost", "run 01J0A1B2C3D4E5F6G7H8J9K0MN was lost"),
    "container": ("container 3f2a9c1b7d4e is not running", "container 918273645501 is not running"),
    "compose run": ("shop-web-run-3f2a9c1b7d4e died", "shop-web-run-aa01bc93ee12 died"),
    "pod": ('pods "web-7d9f8c6b5-x2x4k" not found', 'pods "web-5c47b9df86-qwrtz" not found'),
    "job's pod": ("pod/migrate-x2x4k was evicted", "pod/migrate-bq7zt was evicted"),
    "cron pod": ("pod sync-28841235-x2x4k failed", "pod sync-28841299-bq7zt failed"),
    "pytest's folder": (
        "not empty: '/tmp/pytest-of-sam/pytest-3/test_a0'",
        "not empty: '/private/var/folders/x/T/pytest-of-kim/pytest-41/popen-gw2/test_a0'",
    ),
    "pytest's base": (
        "cannot remove /tmp/pytest-of-sam/pytest-3",
        "cannot remove /tmp/pytest-of-kim/pytest-41",
    ),
    "pytest's user": (
        "/tmp/pytest-of-sam is not owned by you",
        "/tmp/pytest-of-kim is not owned by you",
    ),
    "pytest's cut path": (
        "assert '...of-sam/pytest-3/test_a0/a' == 'b'",
        "assert '...of-sam/pytest-41/test_a0/a' == 'b'",
    ),
    "go's folder": (
        "open /tmp/TestSync1234567/001/a: denied",
        "open /tmp/TestSync99887766/001/a: denied",
    ),
    "seed": (
        "order matters with --randomly-seed=1234",
        "order matters with --randomly-seed=987654",
    ),
    "negative seed": (
        'Property failed { seed: -1819918769, path: "0:1" }',
        'Property failed { seed: 44, path: "0:1" }',
    ),
    "go shuffle": (
        "no stock with -test.shuffle 1772359207123456789",
        "no stock with -test.shuffle 42",
    ),
    "node's pid": ("(node:4121) Error: no stock", "(node:77) Error: no stock"),
    "kill": ("kill: (4121) - No such process", "kill: (77) - No such process"),
    "proc": ("cannot read /proc/4121/maps", "cannot read /proc/77/maps"),
    "pid in JSON": ('{"pid":4121,"msg":"no stock"}', '{"pid":77,"msg":"no stock"}'),
    "backend": (
        "Process 4121 waits for ShareLock; blocked by process 4122",
        "Process 77 waits for ShareLock; blocked by process 9",
    ),
    "java thread": (
        'Exception in thread "pool-1-thread-3" no stock',
        'Exception in thread "pool-4-thread-11" no stock',
    ),
    "python thread": (
        "Exception in thread Thread-3 (run): x",
        "Exception in thread Thread-12 (run): x",
    ),
    "container address": ("dial tcp 172.18.0.3:5432: refused", "dial tcp 172.19.0.7:5432: refused"),
    "host's port": ("cannot reach http://db:49153/", "cannot reach http://db:55012/"),
    "client port": (
        "read tcp 10.0.0.2:51234->10.0.0.9:443: reset",
        "read tcp 10.0.0.2:40001->10.0.0.9:443: reset",
    ),
    "CI run": (
        "see https://ci.test/actions/runs/9182736455/job/25 for x",
        "see https://ci.test/actions/runs/9182739999/job/31 for x",
    ),
    "scratch database": ("no db_1771918200508_74193", "no db_1771918277001_2210"),
    "leading time": ("10:00:07 no stock", "no stock"),
    "retry": ("no stock (attempt 2/5)", "no stock (attempt 4/5)"),
    "ruby object": (
        "undefined method for #<Cart:0x000055d0c0a1b2c8>",
        "undefined method for #<Cart:0x00007f11aa00ff10>",
    ),
    "erlang pid": ("no reply from #PID<0.312.0>", "no reply from #PID<0.98.0>"),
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
    "status beside an id": (
        "401 (request id: req_011CRx7Kp2mZ9aLq)",
        "404 (request id: req_011CRx7Kp2mZ9aLq)",
    ),
    "word after an id's name": ("request id: missing", "request id: malformed"),
    "asserted id": ("expected request_id=1001", "expected request_id=1002"),
    "record": ("no user with id 17", "no user with id 18"),
    "deployment": ('pods "web-7d9f8c6b5-x2x4k" not found', 'pods "api-7d9f8c6b5-x2x4k" not found'),
    "stateful pod": ("pod db-0 failed", "pod db-1 failed"),
    "pod's name": ("pod shop-redis failed", "pod shop-nginx failed"),
    "package": ("no package lib-http2", "no package lib-html5"),
    "container's name": ("container web is not running", "container db is not running"),
    "test's folder": (
        "not empty: /tmp/pytest-of-a/pytest-3/test_a0/in",
        "not empty: /tmp/pytest-of-a/pytest-3/test_a0/out",
    ),
    "named temporary": ("no /tmp/shop-config", "no /tmp/shop-schema"),
    "function": ("undefined: req_parseHeaders", "undefined: req_parseCookies"),
    "host": ("dial tcp 10.0.0.2:443: refused", "dial tcp 10.0.0.9:443: refused"),
    "exit status": ("gen: exit status 2", "gen: exit status 127"),
    "seed file": ("seed 001_users failed", "seed 002_orders failed"),
    "migration": ("migration 20240101120000_add_a failed", "migration 20240101120000_add_b failed"),
    "limit": ("value too long: limit:40000", "value too long: limit:50000"),
    "constant": ("undefined: ERR_SSL_VERSION_1_MISMATCH", "undefined: ERR_SSL_VERSION_2_MISMATCH"),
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
