"""Finish what a killed run left undone, as its event log tells."""
