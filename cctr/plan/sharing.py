"""Find the `%shared` setup that serves a directory."""

import os
import stat
from contextlib import suppress

from cctr.directives.scopes import SHARED
from cctr.model.limits import FILE_BYTES
from cctr.sources import SETUP, format_of
from cctr.syntax.text import Unreadable, decode


def shared_above(directory: str) -> str | None:
    """The nearest directory above this one whose setup is shared.

    The search ends at a repository's root, and before a directory where a stranger could have put
    a setup, which would then run.
    """
    with suppress(OSError):
        trusted = {0, os.geteuid(), os.stat(directory).st_uid}
        while not os.path.lexists(f"{directory}/.git") and directory != "/":
            about = os.stat(directory := os.path.dirname(directory))
            if about.st_mode & stat.S_IWOTH or about.st_uid not in trusted:
                break
            if is_shared(os.path.join(directory, SETUP)):
                return directory
    return None


def is_shared(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with suppress(OSError), open(path, "rb") as file:
        content = file.read(FILE_BYTES + 1)
        if SHARED.forms[0].encode() not in content.replace(b"\0", b""):
            return False
        try:
            document = format_of(path).parse(decode(content, path), path, may_lack_cases=True)
        except Unreadable:
            # Planning it says what is wrong, so that no suite runs without it unnoticed.
            return True
        return any(directive.name == SHARED.name for directive in document.directives)
    return False
