"""Directives about what is shared, what is independent, and what is owed."""

TITLE = "Scopes"
