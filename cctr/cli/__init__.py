"""The command line: it reads flags, calls `cctr.runner` and talks to the person."""
