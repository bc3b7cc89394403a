"""What a command's output shows: each step's verdict, and the causes of a failure.

`outcomes.py` is the way in to verdicts, and `causes/finder.py` to causes.
"""
