"""Rewrite expected blocks, and no other byte of a file."""
