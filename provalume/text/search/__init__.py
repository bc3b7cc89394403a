"""Turning text into search terms, and judging relevance by them."""
