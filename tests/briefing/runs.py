"""Scripted runs for the briefing's tests. No command is executed."""

NO_PYTEST = "/usr/bin/python3: No module named pytest"
NO_REDIS = "E   ModuleNotFoundError: No module named 'redis'\n1 error in 0.1s"
PASSED = "12 passed in 3.2s"
EDIT = object()


def play(pv, run, *steps, cwd=None):
    """A step is a line that passed, a `(line, output)` that failed, or EDIT."""
    for step in steps:
        if step is EDIT:
            pv.observe_edit(path="cart.py", run_id=run)
            continue
        command, status, output = (step, 0, "") if isinstance(step, str) else (step[0], 1, step[1])
        output = PASSED if not status and "test" in command else output
        pv.observe(command=command, exit_code=status, output=output, run_id=run, cwd=cwd)


def play_each(pv, count, *steps, name="run"):
    for number in range(count):
        play(pv, f"{name}-{number}", *steps)


def told(pv, heading, **where):
    return [it for it in pv.brief(budget=100_000, **where).items if it.heading == heading]


def texts(pv, heading, **where):
    return [it.text for it in told(pv, heading, **where)]
