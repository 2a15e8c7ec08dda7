"""Tools for those who write cases: audit, lint, recording and updating."""
