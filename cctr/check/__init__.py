"""The judge: pure functions from a case and an observation to a verdict."""
