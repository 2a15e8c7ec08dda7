"""Subscribers that turn events into something to read.

A report is a module with `render(run, artifacts_href)`, which yields its text in pieces.
"""
