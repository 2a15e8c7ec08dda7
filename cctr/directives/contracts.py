"""Directives that hold requests to a description, and stand in for a provider."""

TITLE = "Contracts"
