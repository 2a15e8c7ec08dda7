"""The files that a run depends on, each with its SHA-256.

Env files are left out, and so are `__pycache__`, `.git` and `.env` in a fixture. File modes, and
files that a command reads by itself, are not recorded.
"""

import hashlib
import os
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from cctr.directives.families.environment import ENV_FILE
from cctr.model.plan import Plan, Suite

# By path from the current directory. None stands for an env file or one that cannot be read.
Digests = dict[str, str | None]

# These differ between two clones of one commit, and the last holds secrets.
_NOT_OF_THE_FIXTURE = {"__pycache__", ".git", ".env"}


class SuiteInputs(NamedTuple):
    """The digests of the files that one suite reads.

    `fixture` is a key of `Inputs.fixtures`, since many suites may share one.
    """

    name: str
    directory: str
    files: Digests
    fixture: str | None = None


class Inputs(NamedTuple):
    """The commit, suite files and fixtures of a run, which show later whether its log is stale."""

    git_commit: str | None
    suites: tuple[SuiteInputs, ...]
    fixtures: dict[str, Digests]


def inputs_of(plan: Plan) -> Inputs:
    suites = (*plan.with_shared().suites, *plan.broken)
    private = env_files(suites)
    listed = tuple(_suite_inputs(suite) for suite in suites)
    fixtures = {
        fixture: dict(_tree(fixture, private))
        for fixture in dict.fromkeys(suite.fixture for suite in listed)
        if fixture
    }
    return Inputs(_git_commit(suites[0].directory if suites else "."), listed, fixtures)


def env_files(suites: Iterable[Suite]) -> set[str]:
    """The real paths of the suites' env files.

    They are never hashed, since a digest would let a weak secret be guessed.
    """
    lists = {case.settings[ENV_FILE] for suite in suites for case in suite.cases()}
    return {os.path.realpath(path) for paths in lists for path in paths}


def digest_of(path: str) -> str | None:
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb", buffering=0) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def input_digest(suite: Suite, path: str) -> str | None:
    """The digest of a file as the suite reads it, which may be from a revision."""
    promised = suite.promised(path)
    return digest_of(path) if promised is None else hashlib.sha256(promised).hexdigest()


def pair_up(logged: Iterable[SuiteInputs], suites: Iterable[Suite]) -> dict[str, Suite]:
    """Today's suite for each name in a log that may come from another clone.

    The directory decides. The name does only if the directory means nothing from here.
    """
    by_directory = {os.path.relpath(suite.directory): suite for suite in suites}
    by_name = {suite.name: suite for suite in by_directory.values()}
    pairs = {}
    for name, directory, *_ in logged:
        is_here = os.path.isdir(directory) and not directory.startswith("../")
        if suite := by_directory.get(directory) or (None if is_here else by_name.get(name)):
            pairs[name] = suite
    return pairs


def _suite_inputs(suite: Suite) -> SuiteInputs:
    # What was parsed counts, whatever has become of the file since.
    read = [file for one in (suite, *suite.outers()) for file in one.all_files()]
    parsed = {file.path: hashlib.sha256(file.content).hexdigest() for file in read}
    files = {
        os.path.relpath(path): parsed.get(path) or input_digest(suite, path)
        for path in sorted({*suite.inputs, *parsed})
    }
    fixture = suite.fixture and os.path.relpath(os.path.realpath(suite.fixture))
    return SuiteInputs(suite.name, os.path.relpath(suite.directory), files, fixture)


def _tree(root: str, private: set[str]) -> Iterator[tuple[str, str | None]]:
    """Each file below a directory with its digest, which is None for a `private` file.

    Links are followed. One that leads nowhere, or to a directory again, counts by its text.
    """
    seen: set[str] = set()
    pending, links = [root], list[str]()
    while pending or links:
        directory = pending.pop() if pending else links.pop(0)
        real = os.path.realpath(directory)
        if real in seen and os.path.islink(directory):
            yield directory, _link_digest(directory)
            continue
        seen.add(real)
        try:
            entries = sorted(os.scandir(directory), key=lambda entry: entry.name)
        except OSError:
            yield directory, None
            continue
        for entry in entries:
            if entry.name in _NOT_OF_THE_FIXTURE:
                continue
            is_link = entry.is_symlink()
            if os.path.isdir(entry):
                (links if is_link else pending).append(entry.path)
            elif (os.path.realpath(entry) if is_link else f"{real}/{entry.name}") in private:
                yield entry.path, None
            elif os.path.isfile(entry):
                yield entry.path, digest_of(entry.path)
            elif is_link:
                yield entry.path, _link_digest(entry.path)


def _link_digest(path: str) -> str:
    return hashlib.sha256(os.fsencode(os.readlink(path))).hexdigest()


def _git_commit(directory: str) -> str | None:
    command = ["git", "rev-parse", "--verify", "--quiet", "HEAD"]
    with suppress(OSError, subprocess.SubprocessError):
        found = subprocess.run(command, cwd=directory, capture_output=True, text=True, timeout=10)
        return found.stdout.strip() or None
    return None
