"""What each kind of event says, as typed values: one module a family.

See docs/reference/payloads.md.
"""
