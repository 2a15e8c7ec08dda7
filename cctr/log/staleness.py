"""How today's files differ from those that a log's run rested on."""

import os
from collections.abc import Iterator

from cctr.log.inputs import Digests, SuiteInputs, env_files, input_digest, inputs_of
from cctr.log.reader import Log
from cctr.model.plan import Plan, Suite

_CHANGED, _GONE, _NEW = "has changed", "was removed", "was added"


class Today:
    def __init__(self, plan: Plan) -> None:
        self.inputs = inputs_of(plan)
        self._suites = {suite.name: suite for suite in self.inputs.suites}
        self._env_files = env_files(plan.suites)

    def differences(self, suite: Suite, then: SuiteInputs, log: Log) -> Iterator[tuple[str, str]]:
        """Each file, by today's path, with what has become of it."""
        now = self._suites[suite.name]
        logged = _moved(then.files, then.directory, now.directory)
        # A file outside the clone, such as one sourced from /etc, has no steady relative path.
        outside = {
            (os.path.basename(path), digest)
            for path, digest in now.files.items()
            if path.startswith("../") and path not in logged
        }
        for path, digest in logged.items():
            today = now.files.get(path) or input_digest(suite, path)
            if today != digest and (os.path.basename(path), digest) not in outside:
                yield path, _CHANGED if today else _GONE
        places = {one.name: one.directory for one in log.started.suites} if log.started else {}
        for _, path, digest in log.reads.get(then.name, ()):
            path = _in_this_clone(path, places.get(then.name, suite.directory), suite.directory)
            if digest != (today := input_digest(suite, path)):
                yield os.path.relpath(path), _CHANGED if today else _GONE
        ran = [file for file in suite.files if os.path.relpath(file.path) in logged]
        if ran and all(file.is_foreign for file in ran):
            return
        # Any other new file has cases that no log shows, or is named by a file that has changed.
        for file in filter(
            None, (f for one in (suite, *suite.outers()) for f in (one.setup, one.teardown))
        ):
            if (path := os.path.relpath(file.path)) not in logged:
                yield path, _NEW
        root = now.fixture or os.path.join(now.directory, "fixture")
        fixture = _moved(log.inputs.fixtures.get(then.fixture or "", {}), then.fixture or ".", root)
        yield from self._fixture_differences(fixture, self.inputs.fixtures.get(root, {}))

    def _fixture_differences(self, then: Digests, now: Digests) -> Iterator[tuple[str, str]]:
        now = {os.path.normpath(path): digest for path, digest in now.items()}
        for path in sorted(then.keys() | now.keys()):
            is_same = path in then and then[path] in (None, now.get(path))
            if not is_same and os.path.realpath(path) not in self._env_files:
                yield path, _NEW if path not in then else _CHANGED if path in now else _GONE


def _in_this_clone(path: str, then: str, now: str) -> str:
    """Where a file is, given the old and new place of a directory. One outside the clone stays."""
    while then != now and os.path.basename(then) == os.path.basename(now):
        then, now = os.path.dirname(then), os.path.dirname(now)
    path = os.path.normpath(path)
    return now + path.removeprefix(then) if path.startswith(f"{then}/") else path


def _moved(digests: Digests, old_root: str, new_root: str) -> Digests:
    if old_root == new_root:
        return {os.path.normpath(path): digest for path, digest in digests.items()}
    return {
        os.path.relpath(os.path.join(new_root, os.path.relpath(path or ".", old_root or "."))): sha
        for path, sha in digests.items()
    }
