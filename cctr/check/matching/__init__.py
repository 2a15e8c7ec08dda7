"""Compare an output with its expected block, and show how the two differ."""
