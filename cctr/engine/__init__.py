"""The executor of a plan. It emits events and prints nothing.

`run`, `suite` and `file` hold the life of each. `case/` takes one case to its result, and `scope/`
has the values and resources that a run, a suite and a file own.
"""
