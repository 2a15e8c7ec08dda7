"""Copy `%artifact` files and service logs out of a suite's directory, without their secrets."""

import glob
import hashlib
import os
import re
from contextlib import suppress

from cctr.engine.state import SuiteState
from cctr.model.plan import Case
from cctr.model.source import Span
from cctr.process.workspace import work_directory
from cctr.redact import Sieve

_PIECE = 1 << 22


def keeper(suite: SuiteState) -> "Artifacts":
    suite.artifacts = suite.artifacts or Artifacts(suite)
    return suite.artifacts


class Artifacts:
    def __init__(self, suite: SuiteState) -> None:
        self._suite = suite
        self._folder = re.sub(r"(?<![^/])\.\.(?![^/])", "__", suite.suite.name).strip("/")
        # A file that has not changed since an earlier case is kept once.
        self._kept: dict[tuple[str, bytes], str] = {}

    def keep_files(self, case: Case) -> tuple[str, ...]:
        work = work_directory(self._suite.scratch)
        names = set()
        for pattern in case.settings.artifacts:
            for wider in (pattern, f"{pattern}/**"):
                names.update(glob.glob(wider, root_dir=work, recursive=True))
        below = f"{case.info.stem}-{case.info.number + 1}"
        kept = (
            self._keep(os.path.join(work, name), os.path.normpath(f"{below}/{name}"))
            for name in sorted(names)
            if os.path.isfile(os.path.join(work, name))
        )
        return tuple(dict.fromkeys(filter(None, kept)))

    def keep_logs(self) -> tuple[str, ...]:
        logs = filter(os.path.isfile, (service.log for service, _ in self._suite.services))
        return tuple(filter(None, (self._keep(log, os.path.basename(log)) for log in logs)))

    def clean_logs(self) -> None:
        """Take the secrets out of the logs themselves, which `--keep` leaves in place."""
        for service, _ in self._suite.services:
            self._clean(service.log)

    def clean_files(self) -> None:
        """A file may have been kept before a later case captured the secret in it."""
        for relative in self._kept.values():
            self._clean(os.path.join(self._suite.run.options.artifacts or "", relative))

    def _clean(self, path: str) -> None:
        with suppress(OSError):
            self._copy(path, f"{path}.clean")
            os.replace(f"{path}.clean", path)

    def _keep(self, source: str, name: str) -> str | None:
        run = self._suite.run
        relative = f"{self._folder}/{run.redactor.hide(name)}"
        target = os.path.join(run.options.artifacts or "", relative)
        try:
            with open(source, "rb") as file:
                version = (source, hashlib.file_digest(file, "sha256").digest())
            if version not in self._kept:
                os.makedirs(os.path.dirname(target), exist_ok=True)
                self._copy(source, target)
                self._kept[version] = relative
        except OSError as error:
            message = f"the artifact could not be kept: {error.strerror}"
            run.error("artifact", message, Span(target), self._suite.suite.name)
            return None
        return self._kept[version]

    def _copy(self, source: str, target: str) -> None:
        sieve = Sieve(self._suite.run.redactor)
        with (
            open(source, encoding="utf-8", errors="surrogateescape", newline="") as reader,
            open(target, "w", encoding="utf-8", errors="surrogateescape", newline="") as writer,
        ):
            while piece := reader.read(_PIECE):
                writer.write(sieve.feed(piece))
            writer.write(sieve.finish())
