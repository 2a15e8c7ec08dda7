"""The view of a run on a terminal. Only this package imports rich."""
