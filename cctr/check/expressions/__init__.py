"""Evaluate the constraints and lets under `where`, and the references that read their values."""
