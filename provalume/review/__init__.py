"""Verdicts: reviews, landings, promotions and withdrawals.

What a verdict covers is decided here, once, and written into its header.
"""
