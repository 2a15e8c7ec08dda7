"""Find the `%shared` setup that serves a directory."""

import os
import stat
from contextlib import suppress

from cctr.directives.scopes import SHARED
from cctr.model.limits import FILE_BYTES
from cctr.plan.drafts import Drafts
from cctr.sources import SETUPS, format_of
from cctr.syntax.text import Unreadable, decode


def shared_above(directory: str, drafts: Drafts) -> str | None:
    """The nearest directory above this one whose setup is shared.

    The search ends at a repository's root, and before a directory where a stranger could have put
    a setup, which would then run.
    """
    with suppress(OSError):
        trusted = {0, os.geteuid(), _nearest_status(directory).st_uid}
        while not os.path.lexists(f"{directory}/.git") and directory != "/":
            about = _nearest_status(directory := os.path.dirname(directory))
            if about.st_mode & stat.S_IWOTH or about.st_uid not in trusted:
                break
            if is_shared(directory, drafts):
                return directory
    return None


def _nearest_status(directory: str) -> os.stat_result:
    """The directory of a draft may not exist yet, and is then taken to be like the one above."""
    while not os.path.lexists(directory) and directory != os.path.dirname(directory):
        directory = os.path.dirname(directory)
    return os.stat(directory)


def is_shared(directory: str, drafts: Drafts) -> bool:
    paths = (os.path.join(directory, name) for name in SETUPS)
    return any(_says_shared(path, drafts) for path in paths if drafts.is_file(path))


def _says_shared(path: str, drafts: Drafts) -> bool:
    try:
        if (content := drafts.get(path)) is None:
            with open(path, "rb") as file:
                content = file.read(FILE_BYTES + 1)
        if SHARED.forms[0].encode() not in content.replace(b"\0", b""):
            return False
        document = format_of(path).parse(decode(content, path), path, may_lack_cases=True)
    except OSError:
        return False
    except Unreadable:
        # Planning it says what is wrong, so that no suite runs without it unnoticed.
        return True
    return any(directive.name == SHARED.name for directive in document.directives)
