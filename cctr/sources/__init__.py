"""The formats that cases are written in. Each is a module, found by the file's name."""

import os
from collections.abc import Iterable
from importlib import import_module
from typing import Protocol, cast

from cctr.model.document import SUFFIXES, Document
from cctr.model.result import Revision

SETUPS = tuple(f"_setup{suffix}" for suffix in SUFFIXES)
TEARDOWNS = tuple(f"_teardown{suffix}" for suffix in SUFFIXES)
SETUPS_AND_TEARDOWNS = SETUPS + TEARDOWNS
# Perl's tests have it too, so no search takes such a file. `plan.cram_files` reads it.
CRAM_SUFFIX = ".t"
# The module for each suffix. A file with any other is read as plain if it is named.
_FORMATS = {**dict.fromkeys(SUFFIXES, "plain"), ".md": "markdown"}


class Format(Protocol):
    """A module that reads one format, and writes new blocks back into it."""

    def parse(
        self, text: str, path: str, may_lack_cases: bool = False, is_edited: bool = False
    ) -> Document:
        """A file that `is_edited` will come again with small changes, and is then read sooner."""

    def revised(self, content: bytes, path: str, revisions: Iterable[Revision]) -> bytes:
        """The file with these blocks, and no other byte changed. Raises Refused if it cannot be."""


def format_of(path: str) -> Format:
    """The module for a file's format, which is loaded only when such a file is read."""
    name = _FORMATS.get(os.path.splitext(path)[1].lower(), "plain")
    return cast(Format, import_module(f"{__name__}.{name}"))


def is_source(path: str) -> bool:
    """Whether a file of this name may be meant to hold cases."""
    return path.endswith((*_FORMATS, CRAM_SUFFIX))


def is_corpus_name(name: str) -> bool:
    """Whether a search takes it for a file of tests. macOS and Emacs leave `._t` and `.#t`."""
    return name.endswith(SUFFIXES) and not name.startswith(("_", "._", ".#"))
