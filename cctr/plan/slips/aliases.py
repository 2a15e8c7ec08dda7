"""Calls that miss an alias or a function of their name, and so run the installed program."""

import re
from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

from cctr.directives.families.shells import (
    ONE_SHELL,
    SHELL,
    SOURCE,
    is_in_shared_shell,
    is_in_unix_shell,
)
from cctr.directives.families.verdicts import EXPLICIT
from cctr.model.document import shape_of
from cctr.model.plan import Case, Role, Suite
from cctr.model.source import Diagnostic, note, parse_error
from cctr.plan.load import sourced
from cctr.plan.slips.names import chosen_files, command_span, with_names
from cctr.syntax.shell import read

_CODE = "missed-definition"
_FUNCTION = 'write a function in its place: NAME() { PROGRAM "$@"; }'
_SOURCED = "define it as a function in a '%source' file"


class _Miss(NamedTuple):
    """Why a call does not reach a definition, and what to do about it."""

    message: str
    hint: str


def missed_definitions(
    suite: Suite, contents: Mapping[str, bytes], paths: Container[str] | None
) -> Iterator[Diagnostic]:
    """A note for each such call, or an error under `%explicit`. `contents` has each source."""
    searched = None if paths is None else _with_setup(suite, paths)
    if not any(_may_define(case) for file in chosen_files(suite, searched) for case in file.cases):
        return
    of_setup: dict[str, Case] = {}
    earlier, path = of_setup, ""
    for case, _ in with_names(suite, searched):
        if not is_in_unix_shell(case.settings, case.action):
            continue
        if case.info.file != path and case.info.role is not Role.SETUP:
            earlier, path = dict(of_setup), case.info.file
        yield from _in_case(case, sourced(case.settings, contents), earlier)
        earlier |= dict.fromkeys(_left_for_later(case), case)


def _may_define(case: Case) -> bool:
    command = case.text.command
    if "alias" in command or case.settings[SOURCE]:
        return True
    return bool(case.settings[ONE_SHELL]) and ("(" in command or "function" in command)


def _with_setup(suite: Suite, paths: Container[str]) -> set[str]:
    return {file.path for file in suite.all_files() if file is suite.setup or file.path in paths}


def _aliases(text: str) -> dict[str, int]:
    """The aliases that a script defines and does not remove, each with its offset."""
    if "alias" not in text:
        return {}
    script = read(text)
    removed = {word.text for call in script.calls_of("unalias") for word in call.arguments}
    words = (word for call in script.calls_of("alias") for word in call.arguments)
    found = ((re.match(r"""["']?([\w.+-]+)=""", word.text), word.start) for word in words)
    return {name[1]: start for name, start in found if name and name[1] not in removed}


def _functions(text: str) -> list[str]:
    return read(text).functions if re.search(r"\(\s*\)|function", text) else []


def _left_for_later(case: Case) -> list[str]:
    """What the case defines for later ones. In a fresh shell, that is an alias it never calls."""
    text = shape_of(case.command)
    if is_in_shared_shell(case.settings, case.action):
        return [*_aliases(text), *_functions(text)]
    return [name for name in _aliases(text) if not read(text).calls_of(name)]


def _in_case(case: Case, sources: list[str], earlier: Mapping[str, Case]) -> Iterator[Diagnostic]:
    text = shape_of(case.command)
    own = _aliases(text)
    sourced = {name for source in sources for name in _aliases(source)}
    names = {name for name in (*own, *sourced, *earlier) if name in text}
    if not names:
        return
    names.difference_update(*map(_functions, (text, *sources)))
    shell, is_shared = case.settings[SHELL], is_in_shared_shell(case.settings, case.action)
    is_asked = shell == "bash" and any("expand_aliases" in each for each in (text, *sources))
    expands = is_shared or is_asked or shell == "sh"

    def miss_of(name: str, start: int) -> _Miss | None:
        definer = earlier.get(name)
        if definer and is_shared and _is_same_shell(definer, case):
            return None
        if name in sourced and expands:
            return None
        if own.get(name, start) < start:
            # zsh reads a whole command before it runs any of it, and the others a whole line.
            if expands and shell != "zsh" and "\n" in text[own[name] : start]:
                return None
            return _Miss(f"{shell} does not expand the alias '{name}' here", _FUNCTION)
        if name in sourced:
            return _Miss(f"{shell} does not expand the alias '{name}' here", _FUNCTION)
        if definer:
            where = f"{definer.info.file}:{definer.info.line}"
            return _Miss(f"the '{name}' of {where} is defined in another shell", _SOURCED)
        return None

    for name, start, *_ in read(text).calls_of(*names):
        # `\name` and `command name` ask for the program.
        is_plain = text.startswith(name, start) and not text[:start].rstrip().endswith("command")
        if is_plain and (miss := miss_of(name, start)):
            message = f"{miss.message}, so this runs whatever '{name}' is on the PATH"
            hint = f"{miss.hint.replace('NAME', name)}\nif that is meant, write: command {name}"
            span = command_span(case, start, start + len(name))
            if case.settings[EXPLICIT]:
                yield parse_error(message, span, hint, code=_CODE)
            else:
                yield note(_CODE, message, span, hint)


def _is_same_shell(definer: Case, case: Case) -> bool:
    return (
        is_in_shared_shell(definer.settings, definer.action)
        and definer.info.file == case.info.file
        and definer.settings[SHELL] == case.settings[SHELL]
    )
