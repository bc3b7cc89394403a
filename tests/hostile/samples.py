"""Small, good inputs, for the tests to mangle or to save in other ways."""

from tests.support import REDIS, WRONG_TOTAL

COMMANDS = [
    "cd api && FOO=1 uv run pytest -q tests/test_cart.py::test_total -k 'a or b' 2>&1 | tail -5",
    'for f in src/*.js; do npx eslint --fix "$f" || exit 1; done',
    "python - <<'E'\nimport redis\nE\necho $?",
    'timeout 60 bash -lc "cargo test --lib -- --nocapture" > out.log; [[ -s out.log ]]',
    "sudo env -u X pip install 'redis>=5' $(cat extra.txt) && go test ./... -run ^TestA$",
    "if make -j4; then docker compose run --rm web npm test; else (git stash; false); fi &",
]
OUTPUTS = [
    f'Traceback (most recent call last):\n  File "/srv/a.py", line 1, in <module>\n{REDIS}\n',
    f"= FAILURES =\n___ test_total ___\nE  assert 1200 == 1250\n{WRONG_TOTAL}\n1 failed in 0.1s",
    "\x1b[31merror[E0308]\x1b[0m: mismatched types\n --> src/main.rs:2:5\nerror: could not compile",
    "--- FAIL: TestA (0.00s)\n    a_test.go:9: got 1, want 2\nFAIL\texample.com/a\t0.01s\n",
    " FAIL  a.test.js\n  ● cart › total\n    Expected: 2\n    Received: 1\nTests: 1 failed",
    'npm ERR! code E401\npostgres://shop:hunter2hunter2@db/shop {"password": "hunter2hunter2"}',
]
JUNIT = """<?xml version="1.0" encoding="utf-8"?>
<testsuites>
<testsuite name="pytest">
<testcase classname="tests.test_cart.TestSum" name="test_größe[日本]" file="tests/test_cart.py">
<failure message="assert 1 == 2">AssertionError: Größe ist falsch</failure>
</testcase>
<testcase classname="tests.test_cart" name="test_empty"/>
</testsuite>
</testsuites>
"""
SETTINGS = """# Настройки
[redaction]
patterns = ['ACME-[0-9]{6}', '(?:秘密|key)=\\w+']
[review]
landing_is_review = true
[capture]
exclude_commands = ["vault"]
exclude_paths = ["größe", "*.pem"]
"""
LOCK = f"# Pins\n{'a' * 16} 7 {'b' * 64}\n"
