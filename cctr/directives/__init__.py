"""The directives: an entry for each, and the one resolver that turns them into settings.

`entry` says how one is declared, and `registry` lists the modules that declare them, one for each
family. `placing` checks where they stand, `resolver` works out a case's settings, and `cleanup`
gives a `%defer` the header of its step.
"""
