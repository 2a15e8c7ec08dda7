"""Find the `%shared` setup that serves a directory.

Shared setups nest. Test files beside one work in its directory, after the suites below. If it
fails, is blocked or skips itself, so do those suites, and their own setups and teardowns do not
run.
"""

import math
import os
import stat
from collections.abc import Iterator
from contextlib import suppress

from cctr.directives.registry import REGISTRY
from cctr.directives.scopes import SHARED
from cctr.model.document import Document
from cctr.model.source import Diagnostic, Span, warning
from cctr.plan.drafts import Drafts
from cctr.sources import SETUPS, format_of
from cctr.syntax.text import Unreadable, decode


def shared_above(directory: str, drafts: Drafts) -> str | None:
    """The nearest directory above this one whose setup is shared, and safe to run."""
    safe = (above for above, is_safe in _directories_above(directory) if is_safe)
    return next((above for above in safe if is_shared(above, drafts)), None)


def dropped_setups(directory: str, drafts: Drafts) -> Iterator[Diagnostic]:
    """Warnings about the setups above a directory that may be meant to serve it, and do not."""
    for above, is_safe in _directories_above(directory):
        if is_safe and is_shared(above, drafts):
            return
        for path in _setups_in(above, drafts):
            if _says_shared(path, drafts):
                cause = "others may write to its directory, or to one between it and the suite"
                hint = "give those directories to the suite's owner, and run chmod o-w on them"
            elif line := _unreadable_line(path, drafts):
                cause = f"it does not say '%shared', and its line {line} has a mistake"
                hint = "mend that line; '%shared' stands above the first case"
            else:
                continue
            message = f"this setup and its teardown do not run for the suites below, since {cause}"
            yield warning("dropped-setup", message, Span(path), hint)


def _directories_above(directory: str) -> Iterator[tuple[str, bool]]:
    """Each up to a repository's root, and whether no stranger could have put a setup there."""
    with suppress(OSError):
        trusted, is_safe = {0, os.geteuid(), _nearest_status(directory).st_uid}, True
        while not os.path.lexists(f"{directory}/.git") and directory != "/":
            about = _nearest_status(directory := os.path.dirname(directory))
            is_safe &= about.st_uid in trusted and not about.st_mode & stat.S_IWOTH
            yield directory, is_safe


def _nearest_status(directory: str) -> os.stat_result:
    """The directory of a draft may not exist yet, and is then taken to be like the one above."""
    while not os.path.lexists(directory) and directory != os.path.dirname(directory):
        directory = os.path.dirname(directory)
    return os.stat(directory)


def is_shared(directory: str, drafts: Drafts) -> bool:
    return any(_says_shared(path, drafts) for path in _setups_in(directory, drafts))


def _setups_in(directory: str, drafts: Drafts) -> Iterator[str]:
    return filter(drafts.is_file, (os.path.join(directory, name) for name in SETUPS))


def _says_shared(path: str, drafts: Drafts) -> bool:
    if SHARED.forms[0].encode() not in (content := drafts.read(path)).replace(b"\0", b""):
        return False
    document = _parsed(content, path)
    # Planning an unreadable one says what is wrong, so that no suite runs without it unnoticed.
    return document is None or bool(SHARED.among(document.directives))


def _unreadable_line(path: str, drafts: Drafts) -> int:
    """The first line that has a mistake and may be meant as `%shared`, or 0."""
    document = _parsed(drafts.read(path), path)
    if document is None:
        return 0
    first = document.cases[0].line if document.cases else math.inf
    lines = [found.span.line for found in document.diagnostics if found.span.line < first]
    lines += (item.span.line for item in document.directives if item.name not in REGISTRY)
    lines += (item.span.line for case in document.cases for item in SHARED.among(case.directives))
    return min(lines, default=0)


def _parsed(content: bytes, path: str) -> Document | None:
    try:
        return format_of(path).parse(decode(content, path), path, may_lack_cases=True)
    except Unreadable:
        return None
