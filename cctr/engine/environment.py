"""The variables that a command sees, and what it needs but lacks."""

import io
import os
import shutil
from collections.abc import Mapping
from functools import cache

from cctr.check.context import Context
from cctr.check.references import fill
from cctr.directives.choosing import NEEDS
from cctr.directives.environment import ENV, ENV_FILE, ISOLATE
from cctr.model.document import names_of
from cctr.model.observation import Refused, plain
from cctr.model.plan import Bindings, Suite
from cctr.model.settings import Settings
from cctr.process.workspace import work_directory
from cctr.redact import Redactor
from cctr.syntax.text import Unreadable, decode

_OWN = ("CCTR_WORK_DIR", "CCTR_TEST_PATH", "CCTR_FIXTURE_DIR")
_PRIVATE_DIRECTORIES = {
    "HOME": "home",
    "TMPDIR": "tmp",
    "XDG_CONFIG_HOME": "home/.config",
    "XDG_CACHE_HOME": "home/.cache",
    "XDG_DATA_HOME": "home/.local/share",
    "XDG_STATE_HOME": "home/.local/state",
    "XDG_RUNTIME_DIR": "run",
}


def read_text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return decode(file.read(), path)
    except (OSError, Unreadable) as error:
        raise Refused(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None


class Environments:
    """Makes a case's variables. From weakest to strongest: env files, the caller's, `%env`."""

    def __init__(self, suite: Suite, scratch: str, redactor: Redactor, secrets: tuple[str, ...]):
        self._scratch = scratch
        self._redactor = redactor
        self._secrets = secrets
        work = work_directory(scratch)
        self._own = {"PWD": work, "CCTR_WORK_DIR": work, "CCTR_TEST_PATH": suite.directory}
        if suite.fixture:
            self._own["CCTR_FIXTURE_DIR"] = work
        self._caller = {name: value for name, value in os.environ.items() if name not in _OWN}
        self._parsed = cache(_parse_env_file)
        self.plain = self._caller | self._own

    def of(self, settings: Settings, bindings: Bindings) -> Mapping[str, str]:
        if not (ENV in settings or ENV_FILE in settings or ISOLATE in settings):
            return self.plain
        environment: dict[str, str] = {}
        kept = settings[ISOLATE]
        for path in filter(os.path.isfile, settings[ENV_FILE]):
            values = self._parsed(read_text(path), path)
            # A value that the caller overrides is still there to be read in the file.
            self._redactor.add_environment(values, self._secrets)
            environment |= values
        environment |= self._caller if kept is None else self._isolated(kept)
        environment |= self._own
        for name, value in settings[ENV]:
            if all(needed in bindings for needed in names_of(value)):
                # `<<$NAME>>` is how one variable of the caller's is let into an isolated case.
                known = self._caller | environment if kept is not None else environment
                environment[name] = plain(fill(value, Context(bindings, known, read_text)))
        self._redactor.add_environment(environment, self._secrets)
        return environment

    def _isolated(self, keep: tuple[str, ...]) -> dict[str, str]:
        private = {"TZ": "UTC", "LANG": "C.UTF-8", "LC_ALL": "C.UTF-8"}
        for name, directory in _PRIVATE_DIRECTORIES.items():
            private[name] = os.path.join(self._scratch, directory)
            os.makedirs(private[name], mode=0o700, exist_ok=True)
        return private | {
            name: value
            for name, value in self._caller.items()
            if name == "PATH" or name in keep or name.startswith("CCTR_")
        }


def _parse_env_file(text: str, path: str) -> dict[str, str]:
    from dotenv.main import DotEnv
    from dotenv.parser import parse_stream

    for entry in parse_stream(io.StringIO(text)):
        if entry.error:
            source, line = entry.original
            line += source.removesuffix(source.lstrip()).count("\n")
            raise Refused(f"{path}:{line}: this line is not NAME=value")
    # The caller's variables win inside `${NAME}` too.
    values = DotEnv(None, io.StringIO(text), override=False).dict()
    return {name: value for name, value in values.items() if value is not None}


def lacking(settings: Settings, environment: Mapping[str, str]) -> str:
    """Why the settings cannot be met, or nothing if they can."""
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
