"""Each driver turns a command into an observation, and never judges it."""
