"""Sharing a journal through git: segments, keys, pins and erasure."""
