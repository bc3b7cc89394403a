"""Sharing a journal: sync, signing, pins, erasure, export and import."""
