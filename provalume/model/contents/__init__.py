"""What each kind of memory holds, as typed values: one module a kind."""
