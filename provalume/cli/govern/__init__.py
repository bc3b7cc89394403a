"""The commands under Govern in `--help`."""
