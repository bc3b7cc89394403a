"""The model reviewer, whose advice on a submitted draft lifts it to `observed` at most."""
