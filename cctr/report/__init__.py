"""Subscribers that turn the events of a run into something to read.

`run_record` gathers the events. `classic` shows them through a pipe, `terminal` on a terminal, and
`formats` in files. The other modules word what several of these show.
"""
