"""Stores that the report's tests share."""

MISSING = "ModuleNotFoundError: No module named 'shop'"


def briefed(pv):
    """A run meets a trap, sets the project up, and passes its tests."""
    talk = pv.conversation("run-0", agent="builder")
    talk.after("pytest", exit_code=1, output=MISSING)
    talk.after("pip install -e .", exit_code=0, output="Successfully installed shop")
    talk.after("pytest", exit_code=0, output="3 passed in 1.0s")
    return pv
