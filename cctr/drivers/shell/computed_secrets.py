"""Tell from the text of a command whether it may give a secret variable its value.

A value that the text spells out is learned from the text. Any other needs a probe in the shell.
"""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from cctr.directives.families.shells import ONE_SHELL, SOURCE
from cctr.drivers.protocol import Task
from cctr.model.secret_names import SECRET_ENDINGS, sounds_secret
from cctr.syntax.shell import Assignment, Quoting, read

# Builtins that run code which the text does not spell out as statements.
_RUNNERS = (".", "source", "eval", "trap", "alias")
_SETTERS = ("export", "declare", "typeset", "local", "read", "mapfile")
# A script with none of these, in any case of letters, need not be read at all.
_TELLING = (*SECRET_ENDINGS, ". ", ".\t", "SOURCE", "EVAL", "-V", *map(str.upper, _SETTERS))
# Patterns for one command that may set a variable without naming it.
# They stand within single quotes, and so have none.
_INDIRECT_PATTERNS = (
    r".\ *",
    r"source\ *",
    *(rf"""*{word}*[\ \"][\$\`]*""" for word in (*_SETTERS, r"printf\ -v")),
)


class Watch(NamedTuple):
    """The names of the secret variables, and the function that learns their values."""

    declared: tuple[str, ...]
    learn: Callable[[Mapping[str, str]], None]

    def may_be_set_by(self, text: str) -> bool:
        """Whether the script may give a secret a value that it does not spell out."""
        if not self._is_concerned_with(text):
            return False
        script = read(text)
        if not script.is_understood or script.calls_of(*_RUNNERS):
            return True
        if any(not each.name or self._is_computed(each) for each in script.assignments):
            return True
        # Any other use of the name may hand it to something that sets it.
        spelt_out = {each.start for each in script.assignments}
        return any(
            self.covers(name[0])
            and name.start() not in spelt_out
            and script.quoting_at(name.start()) is not Quoting.COMMENT
            for name in re.finditer(r"(?<![\w$])(?<!\$\{)\w+", text)
        )

    def look_over(self, *texts: str) -> bool:
        """Learn the secrets that these scripts spell out, and say whether they may set others."""
        concerned = list(filter(self._is_concerned_with, texts))
        if not concerned:
            return False
        for text in concerned:
            for name, _, value in read(text).assignments:
                if value and self.covers(name):
                    self.learn({name: value})
        return any(map(self.may_be_set_by, concerned))

    def _is_concerned_with(self, text: str) -> bool:
        return any(map(text.upper().__contains__, _TELLING)) or any(
            map(text.__contains__, self.declared)
        )

    def _is_computed(self, assignment: Assignment) -> bool:
        return assignment.value is None and self.covers(assignment.name)

    def covers(self, name: str) -> bool:
        return name in self.declared or sounds_secret(name)

    def name_pattern(self) -> str:
        """A pattern for the shell's `case` that matches the names of secrets."""
        return "|".join([*self._variables(), *(f"*{ending}" for ending in self._any_case())])

    def setter_pattern(self) -> str:
        """A pattern for the shell's `case` that matches a command which may set a secret."""
        named = (f"*{name}*" for name in (*self._variables(), *self._any_case()))
        return "|".join([*named, *_INDIRECT_PATTERNS])

    def _variables(self) -> list[str]:
        return [name for name in self.declared if name.isascii() and name.isidentifier()]

    def _any_case(self) -> list[str]:
        return ["".join(f"[{c}{c.lower()}]" for c in ending) for ending in SECRET_ENDINGS]


def watch_of(task: Task) -> Watch:
    return Watch(task.secret_names, task.learn)


def may_set_secret(task: Task) -> bool:
    """Whether the case may print a secret before its value is known."""
    case, watch = task.case, watch_of(task)
    # A reference stands for a value that the text does not spell out.
    command = "".join(part if isinstance(part, str) else "${_}" for part in case.command)
    scripts = (*texts_of(case.settings[SOURCE]), command)
    # In a shared shell, a function of an earlier case may do it.
    earlier = task.file.resource(Watch, list[bool]) if case.settings[ONE_SHELL] else []
    if case.script and any(map(watch.may_be_set_by, scripts)):
        earlier.append(True)
    return bool(earlier)


def texts_of(paths: tuple[str, ...]) -> list[str]:
    """A file that cannot be read is left out, since the shell says best what is wrong with it."""
    texts = []
    for path in filter(os.path.isfile, paths):
        with suppress(OSError), open(path, encoding="utf-8", errors="surrogateescape") as file:
            texts.append(file.read())
    return texts
