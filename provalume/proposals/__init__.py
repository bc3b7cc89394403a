"""A proposal's life: drafted, submitted, advised on by a model, queued, then approved."""
