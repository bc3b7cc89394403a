"""Plug-ins that may veto or annotate a proposal, and reorder a recall. See docs/reference/extensions.md.

Only `config` is loaded until the user has enabled one.
"""
