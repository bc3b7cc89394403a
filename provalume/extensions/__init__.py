"""Plug-ins that may veto or annotate a proposal, and reorder a recall.

Only `config` is loaded until the user has enabled one. See docs/reference/extensions.md.
"""
