"""Reading memories back: search, digests, listings and provenance."""
