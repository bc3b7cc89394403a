"""Moving in from other programs: a FAVA Trails data repository, or a Provalume 0.1 export."""
