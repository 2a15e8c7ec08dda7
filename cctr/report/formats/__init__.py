"""The formats of report files and annotations.

A format is a module with `render(run, artifacts_href)`, which yields its text in pieces.
"""
