"""Which facts, decisions and set-ups a branch puts in doubt. `review.py` is the way in."""
