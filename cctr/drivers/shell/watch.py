"""Tell from the text of a command whether it may give a secret variable its value."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from cctr.directives.shells import ONE_SHELL, SOURCE
from cctr.drivers.protocol import Task
from cctr.model.secret_names import SECRET_ENDINGS

# Ways to set a variable that do not spell out its name.
_INDIRECT = (
    r"""(?:^|[;&|({!`"']|\b(?:then|do|else|if|elif|while|until|command|builtin)\b|\))"""
    r"[ \t]*(?:\.|source|eval)[ \t]"
    r"""|\b(?:export|declare|typeset|local|readonly|read|printf[ \t]+-v)[ \t]+(?:-\w+[ \t]+)*"""
    r"""["']?[$`<]"""
)
_SETTERS = ("export", "declare", "typeset", "local", "read")
_INDIRECT_WORDS = (". ", ".\t", "SOURCE", "EVAL", "-V", *map(str.upper, _SETTERS))
# The same as patterns for one command. Those inside `eval` or a sourced file are seen one by one.
_INDIRECT_PATTERNS = (
    "'. '*",
    "'source '*",
    *(rf"""*{word}*[\ \"][\$\`]*""" for word in (*_SETTERS, "'printf -v'")),
)


class Watch(NamedTuple):
    """The variables that are secret, beside those that sound so, and where their values go."""

    declared: tuple[str, ...]
    learn: Callable[[Mapping[str, str]], None]

    def may_be_set_by(self, script: str) -> bool:
        # Most commands have none of the words, and to see that is far cheaper than the search.
        words = (*map(str.upper, self.declared), *SECRET_ENDINGS, *_INDIRECT_WORDS)
        has_word = any(map(script.upper().__contains__, words))
        return has_word and bool(_setter(self.declared).search(script))

    def covers(self, name: str) -> bool:
        return name in self.declared or name.upper().endswith(SECRET_ENDINGS)

    def name_pattern(self) -> str:
        """For a shell's `case`."""
        return "|".join([*self._variables(), *(f"*{ending}" for ending in self._any_case())])

    def setter_pattern(self) -> str:
        """The same, for a command after which it is worth looking at the variables."""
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
    scripts = f"{text_of_files(case.settings[SOURCE])}\n{case.text.command}"
    # In a shared shell, a function of an earlier case may do it.
    earlier = task.file.resource(Watch, list[bool]) if case.settings[ONE_SHELL] else []
    if case.action.is_script and watch.may_be_set_by(scripts):
        earlier.append(True)
    return bool(earlier)


@lru_cache(maxsize=64)
def _setter(declared: tuple[str, ...]) -> re.Pattern[str]:
    name = "|".join([*map(re.escape, declared), rf"(?i:\w*(?:{'|'.join(SECRET_ENDINGS)}))"])
    # To expand a variable is no way to set it, but for `${NAME:=value}`.
    return re.compile(rf"(?m)(?<![\w$])(?<!\$\{{)(?:{name})\b|\$\{{(?:{name}):?=|{_INDIRECT}")


def text_of_files(paths: tuple[str, ...]) -> str:
    """The shell says best what is wrong with a file that cannot be read."""
    texts = []
    for path in filter(os.path.isfile, paths):
        with suppress(OSError), open(path, errors="replace") as file:
            texts.append(file.read())
    return "\n".join(texts)
