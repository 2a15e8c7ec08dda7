"""The event log: its stored form, and what can be told from it."""
