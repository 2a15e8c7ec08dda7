"""How a folder that a case reads differs from what it was."""

import os
import re
from collections.abc import Callable, Hashable, Iterator, Set
from typing import Protocol

from cctr.model.change import Change, Impact
from cctr.model.source import Span
from cctr.model.units import counted
from cctr.sources import SETUPS_AND_TEARDOWNS, is_corpus_name

_MOST_NAMED = 3


class Tree(Hashable, Protocol):
    """The files of one revision."""

    def content(self, path: str) -> bytes | None: ...

    def files_below(self, path: str, is_moved: bool) -> list[str]:
        """By their paths from that folder. Unless it is moved, only those that may differ."""


def folder_changes(
    old: Tree, new: Tree, was: str, now: str, suite: str, apart: Callable[[], Set[str]]
) -> Iterator[Change]:
    """`apart` gives the absolute paths of the files that are no part of any folder."""
    earlier, later = set(old.files_below(was, was != now)), set(new.files_below(now, was != now))

    def differs(name: str) -> bool:
        path = os.path.abspath(f"{now}/{name}")
        if path in apart() or os.path.abspath(f"{was}/{name}") in apart():
            return False
        first = old.content(f"{was}/{name}") if name in earlier else None
        second = new.content(path)
        is_beside = os.path.dirname(path) == os.path.abspath(suite)
        return first != second and not (is_beside and _holds_cases(path, first or second or b""))

    if differing := list(filter(differs, sorted(earlier | later))):
        listed = ", ".join(differing[:_MOST_NAMED]) + ", …" * (len(differing) > _MOST_NAMED)
        what = f"{counted(len(differing), 'file')} in this folder"
        yield Change(Impact.CHANGED, Span(now), what, new=listed)


def _holds_cases(path: str, content: bytes) -> bool:
    """For a file of the suite that is in no plan, such as one that was not asked for."""
    name = os.path.basename(path)
    has_case = is_corpus_name(name) and re.search(rb"(?m)^===+\s*$", content)
    return bool(has_case) or name in SETUPS_AND_TEARDOWNS
