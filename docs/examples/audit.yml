# Copy to .github/workflows/provalume.yml, and set PROVALUME_SOURCE below.
name: Provalume
on:
  pull_request:
  push:
    branches: [main]
  # The ledger can change while the code does not.
  schedule:
    - cron: "17 5 * * *"
permissions:
  contents: read
env:
  # A git URL or a path. The bare name is another project's.
  PROVALUME_SOURCE: git+https://example.com/provalume.git@COMMIT
jobs:
  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install Provalume
        run: |
          case "$PROVALUME_SOURCE" in */*) ;; *) echo "PROVALUME_SOURCE must be a git URL or a path."; exit 2 ;; esac
          python -I -m venv "$RUNNER_TEMP/provalume"
          "$RUNNER_TEMP/provalume/bin/pip" install "$PROVALUME_SOURCE"
      # Install here whatever the checks in provalume.checks need.
      - name: Audit the ledger and this branch
        run: |
          "$RUNNER_TEMP/provalume/bin/provalume" audit --remote origin --allow-empty --claims --run-checks
