"""Judgements: the reviews, landings, promotions and withdrawals that change a memory's trust.

What a verdict covers is decided here, once, and written into its header.
"""
