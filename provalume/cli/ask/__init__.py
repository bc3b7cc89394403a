"""The commands under Ask in `--help`."""
