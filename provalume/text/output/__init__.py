"""What a line's output shows about each of its steps. `outcomes.py` is the way in."""
