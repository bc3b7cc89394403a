"""Checking a store and its surroundings, and rebuilding its projections."""
