"""Everything that a store holds, summed up for `status` and for the report."""
