"""Refuse, before anything runs, a report that cannot be written or would destroy something."""

import errno
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

from cctr.directives.environment import ENV_FILE
from cctr.model.plan import Plan
from cctr.runner.invocation import UsageError
from cctr.sources import is_source


def claim(files: Mapping[str, str], plan: Plan, logs: Iterable[str] = ()) -> None:
    """Empty each file, by its flag, so that no earlier report can pass for that of this run.

    `logs` are the event logs that are being read. After a refusal every file is as it was.
    """
    taken = {_identity(path): "this command reads it" for path in (*_inputs(plan), *logs)}
    fixtures = {os.path.realpath(s.fixture) for s in (*plan.suites, *plan.broken) if s.fixture}
    for flag, path in files.items():
        with refusing(flag, path):
            _check(path, taken.get(_identity(path)), fixtures)
        if os.path.isfile(path) or not os.path.exists(path):
            taken[_identity(path)] = f"it is given for {flag} too"
    for flag, path in files.items():
        with refusing(flag, path):
            make_parent(path)
            if not os.path.exists(path):
                open(path, "a").close()
    for flag, path in files.items():
        with refusing(flag, path):
            if os.path.isfile(path):
                os.truncate(path, 0)


def claim_directory(flag: str, path: str) -> None:
    with refusing(flag, path):
        if os.path.lexists(path) and not os.path.isdir(path):
            raise OSError(errno.ENOTDIR, "it is not a directory")
        os.makedirs(path, exist_ok=True)
        if not os.access(path, os.W_OK | os.X_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))


def make_parent(path: str) -> None:
    # Opening the file then says more clearly what is in the way.
    with suppress(FileExistsError):
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)


@contextmanager
def refusing(flag: str, path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot write '{path}': {error.strerror}", flag) from None


def _check(path: str, use: str | None, fixtures: set[str]) -> None:
    if not path:
        use = "the name is empty"
    elif path == "-":
        use = "standard output is spelt /dev/stdout"
    elif os.path.isdir(path) or path.endswith("/"):
        use = "it is a directory"
    elif any(os.path.realpath(path).startswith(f"{fixture}/") for fixture in fixtures):
        use = "it lies in a fixture, which this command reads"
    elif os.path.exists(path) and not os.access(path, os.W_OK):
        use = os.strerror(errno.EACCES)
    elif not use and _holds_cases(path):
        use = "it holds test cases"
    if use:
        raise OSError(errno.EINVAL, use)


def _holds_cases(path: str) -> bool:
    """In `cctr --junit a.txt b.txt` the report's name was forgotten."""
    if not (is_source(path) and os.path.isfile(path)):
        return False
    with open(path, "rb") as file:
        return any(re.fullmatch(rb"(\xef\xbb\xbf)?===+\s*", line) for line in file)


def _inputs(plan: Plan) -> set[str]:
    paths: set[str] = set()
    for suite in (*plan.suites, *plan.broken):
        paths.update(suite.inputs, *{case.settings[ENV_FILE] for case in suite.cases()})
    return paths


def _identity(path: str) -> object:
    """The same for every name of one file."""
    try:
        about = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return about.st_dev, about.st_ino
