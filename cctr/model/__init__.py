"""Frozen values that the other layers pass around. No I/O.

In the order of a run, they are in `source`, `document`, `settings`, `plan`, `observation`, `result`
and `events`.
"""
