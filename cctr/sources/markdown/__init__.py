"""Markdown documents, whose examples are cases."""

from cctr.sources.markdown.examples import parse, revised

__all__ = ["parse", "revised"]
