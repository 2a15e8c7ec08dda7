"""Turn paths into a plan, without running anything.

`discover` finds the suites, `load` reads their files, and `build` plans them. For each file,
`cases` plans the cases, with `inheritance`, `body`, `table_cases` and `spreadsheet`. `slips` finds
likely mistakes, and `select` narrows the plan.
"""
