"""The classic format: cases between lines of `===` and `---`."""

from cctr.sources.plain.edit import revised
from cctr.sources.plain.reader import parse

__all__ = ["parse", "revised"]
