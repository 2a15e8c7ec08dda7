"""The variables that a command sees, and what it needs but lacks.

If an inherited `%env` refers to a capture without a value, tests are skipped. In teardown only the
steps that read the variable are. The others see a made-up value, so that no script deletes
`/items/` in place of `/items/7`.
"""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from copy import copy

from cctr.check.context import Context
from cctr.check.expressions.bindings import fill
from cctr.directives.families.choosing import NEEDS
from cctr.directives.families.environment import ENV, ENV_FILE, ISOLATE
from cctr.model.document import names_of
from cctr.model.limits import FILE_BYTES
from cctr.model.observation import Refused, plain
from cctr.model.plan import Bindings, Suite
from cctr.model.settings import Settings
from cctr.process.workspace import work_directory
from cctr.redact import Redactor
from cctr.syntax.decoding import Unreadable, decode

# What `%env` gives a variable whose reference has no value. It is not empty, and names nothing.
NO_VALUE = "cctr-this-variable-has-no-value"

_SHARED_DIR = "CCTR_SHARED_DIR"
_PRIVATE_DIRECTORIES = {
    "HOME": "home",
    "TMPDIR": "tmp",
    "XDG_CONFIG_HOME": "home/.config",
    "XDG_CACHE_HOME": "home/.cache",
    "XDG_DATA_HOME": "home/.local/share",
    "XDG_STATE_HOME": "home/.local/state",
    "XDG_RUNTIME_DIR": "run",
}


def read_bytes(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise Refused(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None


def text_of_file(content: bytes, path: str) -> str:
    try:
        return decode(content, path)
    except Unreadable as error:
        raise Refused(f"cannot read {path}: {error}") from None


def read_text(path: str) -> str:
    return text_of_file(read_bytes(path), path)


class Environments:
    """The maker of each case's environment. `%env` beats the caller, who beats env files."""

    def __init__(
        self,
        suite: Suite,
        shared_scratch: str | None,
        caller: Mapping[str, str],
        redactor: Redactor,
        secrets: tuple[str, ...],
    ) -> None:
        self._redactor = redactor
        self._secrets = secrets
        self._caller = {name: value for name, value in caller.items() if name != _SHARED_DIR}
        self._own = {"CCTR_TEST_PATH": suite.directory}
        if shared_scratch:
            self._own[_SHARED_DIR] = work_directory(shared_scratch)
        self._names_of_work = ["PWD", "CCTR_WORK_DIR", *["CCTR_FIXTURE_DIR"] * bool(suite.fixture)]
        self._scratch = ""
        self._plain: dict[str, str] = {}

    def within(self, scratch: str) -> "Environments":
        """A copy for the work directory in another private directory."""
        other = copy(self)
        other._scratch = scratch
        other._own = self._own | dict.fromkeys(self._names_of_work, work_directory(scratch))
        other._plain = self._caller | other._own
        return other

    def of(self, settings: Settings, bindings: Bindings) -> Mapping[str, str]:
        if not (ENV in settings or ENV_FILE in settings or ISOLATE in settings):
            return self._plain
        kept = settings[ISOLATE]
        given = self._plain if kept is None else self._isolated(kept) | self._own
        environment: dict[str, str] = {}
        for path in filter(os.path.isfile, settings[ENV_FILE]):
            from cctr.engine.scope.env_file import values_in

            stronger = self._with_env(given, settings, bindings, is_final=False)
            values = values_in(read_text(path), path, environment, stronger)
            # A value that the caller overrides is still there to be read in the file.
            self._redactor.add_environment(values, self._secrets)
            environment |= values
        environment = self._with_env(environment | given, settings, bindings, is_final=True)
        self._redactor.add_environment(environment, self._secrets)
        return environment

    def _with_env(
        self, before: dict[str, str], settings: Settings, bindings: Bindings, is_final: bool
    ) -> dict[str, str]:
        """The variables with `%env` applied. Unless `is_final`, one may lack its value."""
        environment = dict(before)
        for name, value in settings[ENV]:
            if not all(needed in bindings for needed in names_of(value)):
                environment[name] = NO_VALUE
                continue
            # `<<$NAME>>` is how one variable of the caller's is let into an isolated case.
            known = self._caller | environment if ISOLATE in settings else environment
            with suppress(*[] if is_final else [Refused]):
                environment[name] = plain(fill(value, Context(bindings, known, read_text)))
        return environment

    def _isolated(self, keep: tuple[str, ...]) -> dict[str, str]:
        private = {"TZ": "UTC", "LANG": "C.UTF-8", "LC_ALL": "C.UTF-8"}
        for name, directory in _PRIVATE_DIRECTORIES.items():
            private[name] = os.path.join(self._scratch, directory)
            # On a full disk, teardown must still get its turn.
            with suppress(OSError):
                os.makedirs(private[name], mode=0o700, exist_ok=True)
        return private | {
            name: value
            for name, value in self._caller.items()
            if name == "PATH" or name in keep or name.startswith("CCTR_")
        }


def lacking(settings: Settings, environment: Mapping[str, str]) -> str:
    """A message that names the missing programs, variables and env files, or nothing."""
    work = environment["CCTR_WORK_DIR"]
    search = os.pathsep.join(os.path.join(work, entry) for entry in os.get_exec_path(environment))
    missing = [path for path in settings[ENV_FILE] if not os.path.isfile(path)]
    for need in settings[NEEDS]:
        if need.startswith("$"):
            is_there = bool(environment.get(need[1:]))
        else:
            is_there = bool(
                shutil.which(os.path.join(work, need) if "/" in need else need, path=search)
            )
        if not is_there:
            missing.append(need)
    return f"needs {', '.join(dict.fromkeys(missing))}" if missing else ""
