"""The number that says which rules a store's projections were folded by."""

# Raise this whenever the same events would give other projections, be it through a key, a rule,
# the matcher or the search terms. A store that another version folded is rebuilt when opened.
FOLD_VERSION = 10
