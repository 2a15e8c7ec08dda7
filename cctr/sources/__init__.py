"""The formats that cases are written in. Each is a module, found by the file's name."""

import os
from collections.abc import Iterable
from importlib import import_module
from typing import Protocol, cast

from cctr.model.document import SUFFIX, Document
from cctr.model.result import Revision

SETUP, TEARDOWN = f"_setup{SUFFIX}", f"_teardown{SUFFIX}"
# The module for each suffix. A file with any other is read as plain if it is named.
_FORMATS = {SUFFIX: "plain", ".md": "markdown"}


class Format(Protocol):
    def parse(self, text: str, path: str, may_lack_cases: bool = False) -> Document: ...

    def revised(self, content: bytes, path: str, revisions: Iterable[Revision]) -> bytes:
        """The file with these blocks, and no other byte changed. Raises Refused if it cannot be."""


def format_of(path: str) -> Format:
    name = _FORMATS.get(os.path.splitext(path)[1].lower(), "plain")
    return cast(Format, import_module(f"{__name__}.{name}"))


def is_source(path: str) -> bool:
    """Whether a file of this name may be meant to hold cases."""
    return path.endswith(tuple(_FORMATS))


def is_corpus_name(name: str) -> bool:
    """Whether a search takes it for a file of tests. macOS and Emacs leave `._t` and `.#t`."""
    return name.endswith(SUFFIX) and not name.startswith(("_", "._", ".#"))
