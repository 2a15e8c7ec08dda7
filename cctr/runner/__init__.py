"""Plan and run for every front end, with signals handled and secrets hidden.

`planning` turns an `invocation` into a plan. The command runs that in a `session`, by one of the
`modes/`, and the Python API and pytest run it `embedded`.
"""
