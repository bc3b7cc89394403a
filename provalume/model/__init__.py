"""Events, memories, the trust rules and the fold: pure functions over frozen values."""
