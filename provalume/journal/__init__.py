"""Writing to the journal. Every event is admitted, appended and folded in one transaction."""
