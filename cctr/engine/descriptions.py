"""Get the descriptions of a suite, each once."""

import errno
import os
from functools import partial
from hashlib import sha256

from cctr.directives.contracts import Source
from cctr.directives.timing import TIMEOUT
from cctr.drivers.http import get
from cctr.engine.scope import SuiteScope
from cctr.engine.task import CaseScope
from cctr.model.events import FileRead
from cctr.model.observation import Cause, Filled, Refused, plain
from cctr.model.units import show_size
from cctr.openapi.description import Description
from cctr.openapi.files import DESCRIPTION_BYTES, Flaw, Read


class Unfetched(Exception):
    """The URL of a description gave none. Another try may."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause


def description_for(source: Source, task: CaseScope) -> Description:
    """Raises Flaw or Unfetched."""
    try:
        location = task.fill(source.location)
        if path := source.path_of(plain(location)):
            return from_file(path, task.scope.suite)
        return _once(plain(location), lambda _: _fetch(location, task), task.scope.suite)
    except Refused as refused:
        raise Flaw(str(refused)) from None


def from_file(path: str, suite: SuiteScope) -> Description:
    return _once(path, partial(_read, suite), suite)


def _once(location: str, read: Read, suite: SuiteScope) -> Description:
    def load() -> Description | str:
        try:
            return Description(location, read)
        except Flaw as flaw:
            return str(flaw)

    loaded = suite.resource((Description, location), load)
    if isinstance(loaded, str):
        raise Flaw(loaded)
    return loaded


def _read(suite: SuiteScope, path: str) -> bytes:
    content = None
    try:
        # Opening a pipe would wait for ever.
        if os.path.exists(path) and not os.path.isfile(path):
            raise OSError(errno.EINVAL, "it is not a regular file")
        with open(path, "rb") as file:
            content = file.read(DESCRIPTION_BYTES + 1)
        return content
    finally:
        digest = None if content is None else sha256(content).hexdigest()
        suite.run.emit(FileRead(suite.suite.name, path, digest))


def _fetch(url: Filled, task: CaseScope) -> bytes:
    limits = task.limits(task.case.settings[TIMEOUT])._replace(max_output=DESCRIPTION_BYTES)
    seen = get(url, task, limits)
    if seen.cut_short is Cause.LIMIT:
        raise ValueError(f"it is larger than the limit of {show_size(DESCRIPTION_BYTES)}")
    if seen.head != 200:
        cause = Cause.INTERRUPT if seen.cut_short is Cause.INTERRUPT else Cause.ERROR
        problem = seen.problem or f"the server answers {seen.head}"
        raise Unfetched(cause, f"the description at {plain(url)} could not be read: {problem}")
    return seen.written.encode()
