"""Copy `%artifact` files and service logs out of a suite's directory, without their secrets."""

import glob
import hashlib
import os
from collections.abc import Callable
from contextlib import suppress

from cctr.directives.families.environment import ARTIFACT
from cctr.model.plan import Case
from cctr.model.source import Span
from cctr.process.workspace import work_directory
from cctr.redact import Redactor, StreamRedactor

_PIECE = 1 << 22


class Artifacts:
    """The files that are kept of one suite, below the `directory` of `--artifacts`."""

    def __init__(
        self,
        suite: str,
        directory: str | None,
        redactor: Redactor,
        error: Callable[[str, str, Span], None],
    ) -> None:
        self._directory = directory or ""
        self._redactor = redactor
        self._error = error
        self._folder = "/".join("__" if part == ".." else part for part in suite.split("/"))
        # A file that has not changed since an earlier case is kept once.
        self._kept: dict[tuple[str, bytes], str] = {}

    def keep_files(self, case: Case, scratch: str) -> tuple[str, ...]:
        work = work_directory(scratch)
        names = set()
        for pattern in case.settings[ARTIFACT] if self._directory else ():
            for wider in (pattern, f"{pattern}/**"):
                names.update(glob.glob(wider, root_dir=work, recursive=True))
        below = f"{case.info.stem}-{case.info.number + 1}"
        kept = (
            self._keep(os.path.join(work, name), os.path.normpath(f"{below}/{name}"))
            for name in sorted(names)
            if os.path.isfile(os.path.join(work, name))
        )
        return tuple(dict.fromkeys(filter(None, kept)))

    def finish(self, logs: list[str], stay: bool) -> tuple[str, ...]:
        """Keep the services' logs too. If they `stay` in place, they lose their secrets there."""
        # A file may have been kept before a later case captured the secret in it.
        kept = [os.path.join(self._directory, relative) for relative in self._kept.values()]
        for path in kept + logs if stay else kept:
            self._clean(path)
        wanted = filter(os.path.isfile, logs if self._directory else ())
        return tuple(filter(None, (self._keep(log, os.path.basename(log)) for log in wanted)))

    def _clean(self, path: str) -> None:
        with suppress(OSError):
            self._copy(path, f"{path}.clean")
            os.replace(f"{path}.clean", path)

    def _keep(self, source: str, name: str) -> str | None:
        relative = f"{self._folder}/{self._redactor.hide(name)}".lstrip("/")
        target = os.path.join(self._directory, relative)
        try:
            with open(source, "rb") as file:
                version = (source, hashlib.file_digest(file, "sha256").digest())
            if version not in self._kept:
                os.makedirs(os.path.dirname(target), exist_ok=True)
                self._copy(source, target)
                self._kept[version] = relative
        except OSError as error:
            message = f"the artifact could not be kept: {error.strerror}"
            self._error("artifact", message, Span(target))
            return None
        return self._kept[version]

    def _copy(self, source: str, target: str) -> None:
        sieve = StreamRedactor(self._redactor)
        with (
            open(source, encoding="utf-8", errors="surrogateescape", newline="") as reader,
            open(target, "w", encoding="utf-8", errors="surrogateescape", newline="") as writer,
        ):
            while piece := reader.read(_PIECE):
                writer.write(sieve.feed(piece))
            writer.write(sieve.finish())
