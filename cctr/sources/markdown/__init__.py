"""Markdown documents, whose examples are cases."""

from cctr.sources.markdown.edit import revised
from cctr.sources.markdown.reader import parse

__all__ = ["parse", "revised"]
