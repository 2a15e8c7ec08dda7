"""The directives: an entry for each, and the one resolver that turns them into settings.

`entry` says how one is declared, `families/` declares them, and `registry` lists them. `placing`
checks where they stand, `resolver` works out a case's settings, and `cleanup` gives a `%defer` the
header of its step.
"""
