"""Tools for those who write cases: the audit, `--diff`, `--record` and `-u`."""
