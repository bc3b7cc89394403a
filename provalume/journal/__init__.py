"""The one way in: admit, append and fold, in one transaction."""
