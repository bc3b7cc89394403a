"""The report: one self-contained, read-only page."""
