"""The `provalume` command: parse, call the library, render."""

import sys


def main() -> None:
    from provalume.cli import quick
    from provalume.cli.outcome import guarded

    def dispatch() -> int:
        # `preflight`, `run` and `hook` start once per agent command, so they do not wait for Typer.
        if (status := quick.dispatch(sys.argv[1:])) is not None:
            return status
        from provalume.cli.app import dispatch

        return dispatch(sys.argv[1:])

    sys.exit(guarded(dispatch, as_json="--json" in sys.argv))
