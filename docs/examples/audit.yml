# Copy to .github/workflows/provalume.yml, and set the repository variable PROVALUME_SOURCE to
# where you get Provalume, such as git+https://example.com/provalume.git@v0.2.0.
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
jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install "$PROVALUME_SOURCE"
        env:
          PROVALUME_SOURCE: ${{ vars.PROVALUME_SOURCE }}
      - run: provalume audit --remote origin --strict
