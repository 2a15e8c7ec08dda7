"""Directives about which output is compared."""

TITLE = "Output"
