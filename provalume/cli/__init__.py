"""The `provalume` command: parse, call the library, render."""

import gc
import os
import sys
from contextlib import suppress


def main() -> None:
    # Collecting while modules load frees nothing, and takes a tenth of a quick command's time.
    gc.disable()
    from provalume.cli import fast_path
    from provalume.cli.shared.exits import run_guarded

    def dispatch() -> int:
        # `preflight`, `run` and `hook` start once per agent command, so they do not wait for Typer.
        if (status := fast_path.dispatch(sys.argv[1:])) is not None:
            return status
        from provalume.cli.app import dispatch

        gc.enable()
        return dispatch(sys.argv[1:])

    status = run_guarded(dispatch, as_json="--json" in sys.argv)
    if sys.argv[1:2] in (["hook"], ["preflight"]):
        # These have closed all that they opened, and an agent waits while Python tidies up.
        with suppress(OSError, AttributeError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(status)
    gc.freeze()  # There is no point in collecting on the way out either.
    sys.exit(status)
