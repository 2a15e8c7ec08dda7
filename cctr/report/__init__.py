"""Subscribers that turn events into something to read."""
