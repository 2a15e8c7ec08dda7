"""How today's files differ from those that a log's run rested on."""

import os
from collections.abc import Iterator

from cctr.log.inputs import Digests, Inputs, SuiteInputs, digest_of, env_files, inputs_of
from cctr.model.plan import Plan, Suite

_CHANGED, _GONE, _NEW = "has changed", "was removed", "was added"


class Today:
    def __init__(self, plan: Plan) -> None:
        self.inputs = inputs_of(plan)
        self._suites = {suite.name: suite for suite in self.inputs.suites}
        self._env_files = env_files(plan.suites)

    def differences(
        self, suite: Suite, then: SuiteInputs, inputs: Inputs
    ) -> Iterator[tuple[str, str]]:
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
            today = now.files.get(path) or digest_of(path)
            if today != digest and (os.path.basename(path), digest) not in outside:
                yield path, _CHANGED if today else _GONE
        # Any other new file has cases that no log shows, or is named by a file that has changed.
        for file in filter(None, (suite.setup, suite.teardown)):
            if (path := os.path.relpath(file.path)) not in logged:
                yield path, _NEW
        root = now.fixture or os.path.join(now.directory, "fixture")
        fixture = _moved(inputs.fixtures.get(then.fixture or "", {}), then.fixture or ".", root)
        yield from self._fixture_differences(fixture, self.inputs.fixtures.get(root, {}))

    def _fixture_differences(self, then: Digests, now: Digests) -> Iterator[tuple[str, str]]:
        now = {os.path.normpath(path): digest for path, digest in now.items()}
        for path in sorted(then.keys() | now.keys()):
            is_same = path in then and then[path] in (None, now.get(path))
            if not is_same and os.path.realpath(path) not in self._env_files:
                yield path, _NEW if path not in then else _CHANGED if path in now else _GONE


def _moved(digests: Digests, old_root: str, new_root: str) -> Digests:
    if old_root == new_root:
        return {os.path.normpath(path): digest for path, digest in digests.items()}
    return {
        os.path.relpath(os.path.join(new_root, os.path.relpath(path or ".", old_root or "."))): sha
        for path, sha in digests.items()
    }
