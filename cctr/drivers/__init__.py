"""The drivers, which turn a command into an observation and never judge it.

There is one for each kind of case: `shell/`, `terminal/`, `http/`, `mock/` and `service`.
`protocol` is their interface with the engine, and the other modules are shared by several.
"""
