"""The contracts of a git revision, for `--against` and `--diff`."""
