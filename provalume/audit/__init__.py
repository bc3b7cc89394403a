"""Checking a store and a ledger, and repairing a store. `auditor.py` is the way in."""
