"""Add probes to a script, and read what they note.

A probe tells the runner what only the shell knows: the value of a secret variable, that the
`%source` files have been read, or the line that failed. It must not change what the script does.

The line at which `set -e` stopped a command is not noted under `%exit any`, nor if the command has
its own ERR trap, uses `set -v`, or lists its options or traps.
"""

import os
from enum import Enum, auto
from typing import NamedTuple

from cctr.drivers.shell.computed_secrets import Watch
from cctr.drivers.shell.dialects import ZSH, ZSH_END, Dialect, quiet, trap, zsh_error_trap
from cctr.process.memory_file import MemoryFile
from cctr.syntax.shell import Script, read, walk

BEGIN = f"{quiet('__cctr_note began')}; "
TELL = f"{quiet('__cctr_tell')}; "
# It keeps `$?`, and the `&&` keeps that status from stopping the script.
_KEEP = 'set -- "$?" "$@"'
_MARK = f'__cctr_at() {{ {_KEEP}; [ -z "$2" ] || __cctr_note "$2"; "${{3-:}}"; return "$1"; }}; '
_LAST = f'__cctr_last() {{ {_KEEP}; __cctr_note last; [ "$#" = 1 ] || trap - ERR; return "$1"; }}; '


class Traps(Enum):
    """Where a fresh shell may have traps of the runner's."""

    NONE = auto()
    BEFORE_LAST = auto()
    ALL = auto()


class Noted(NamedTuple):
    """Whether the command itself began, and its line, from 1, at which it failed."""

    began: bool = True
    line: int | None = None
    # Set if it may have set a secret, and had nowhere to note it.
    lost_secrets: bool = False
    # Set if its last statement is known to have begun.
    reached_last: bool = False


def has_trap(script: Script, *conditions: str) -> bool:
    """Whether the script has a trap of its own for one of these conditions."""
    named = (word.literal for call in script.calls_of("trap") for word in call.arguments)
    return (
        any(name and name.upper().removeprefix("SIG") in conditions for name in named)
        or any(f"TRAP{condition}" in script.functions for condition in conditions)
        or any(has_trap(inner, *conditions) for _, inner in script.scripts_in_arguments())
    )


def _has_inner_exit_trap(script: Script) -> bool:
    outermost = {statement.start for statement in script.statements}
    inner = [call for call in script.calls if call.start not in outermost]
    return has_trap(script._replace(calls=inner), "EXIT", "0")


def would_show_probes(script: Script) -> bool:
    """Whether the script echoes its own text, or lists the shell's options or traps."""
    for call in script.calls_of("set", "trap"):
        words = [word.text for word in call.arguments]
        if words in ([], ["-o"], ["+o"], ["-p"]):
            return True
        flags = "".join(word for word in words if word[0] == "-")
        if call.name == "set" and "--" not in words and ("v" in flags or "verbose" in words):
            return True
    return script.expands("-", "SHELLOPTS")


def would_feel_a_call(script: Script) -> bool:
    """Whether the script reads what an added call between two statements would change."""
    return (
        script.expands("_", "PIPESTATUS", "pipestatus")
        or has_trap(script, "DEBUG", "RETURN")
        or any(would_feel_a_call(inner) for _, inner in script.scripts_in_arguments())
    )


class Notes:
    """The file that probes write to, and the code of those probes.

    The shell must inherit `fd`, and run `functions` before any other of this code.
    """

    def __init__(self, dialect: Dialect, watch: Watch | None) -> None:
        self._dialect = dialect
        self._watch = watch
        self._file = MemoryFile()
        self.fd = self._file.fd
        self.is_lost = self._file.is_lost

    def functions(self) -> str:
        dialect = self._dialect
        return dialect.note.replace("FD", str(self.fd)) + ("" if dialect.line else _MARK)

    def following(self, scripts: list[Script]) -> str:
        """Code that has the secret variables noted whenever a command may have set one."""
        assert self._watch
        dialect = self._dialect
        # A RETURN or DEBUG trap of the script's would spread to inner functions too.
        has_own = any(has_trap(script, "RETURN", "DEBUG") for script in scripts)
        follow = dialect.follow if self.may_follow(scripts) else ""
        return (
            dialect.tell.replace("SECRET", self._watch.name_pattern())
            + ("" if has_own else dialect.spread_steps)
            + follow.replace("SETTER", self._watch.setter_pattern())
        )

    def may_follow(self, scripts: list[Script]) -> bool:
        """Under any DEBUG trap, a subshell of zsh ends without running its EXIT trap."""
        return self._dialect is not ZSH or not any(map(_has_inner_exit_trap, scripts))

    def line_note(self, depth: int) -> str:
        """For an ERR trap. `depth` is 1 if the shell runs the script itself, and 2 by `eval`."""
        return f'__cctr_note "{self._dialect.line.replace("DEPTH", str(depth))}"'

    def on_error(self, spare_file: str) -> str:
        """Code that has the line noted at which `set -e` ends a fresh shell."""
        dialect = self._dialect
        if dialect is ZSH:
            # Outside a function zsh ends by itself, and only then does it run its EXIT trap.
            end = f"[[ $ZSH_EVAL_CONTEXT != *:shfunc:* && -z ${{__cctr_left-}} ]] || {ZSH_END}"
            return zsh_error_trap(f"{self.line_note(1)}; {end}", spare_file)
        code = f"case $BASH_SUBSHELL:$- in 0:*e*) {self.line_note(1)};; esac"
        return dialect.spread_errors + trap(code, "ERR") if dialect.line else ""

    def with_last_noted(self, text: str, untraps: bool = False) -> str | None:
        """The script with a note before its last statement, if it can take one.

        The line that a trap gives may be stale. If it `untraps`, the ERR trap ends there.
        """
        if not self._dialect.line:
            return text
        script = read(text)
        if len(script.statements) < 2 or would_feel_a_call(script):
            return None
        call = f"{quiet('__cctr_last 1' if untraps else '__cctr_last')} && {quiet(':')}"
        # The last statement keeps its line to itself, so that the shell still becomes its program.
        before = script.statements[-2]
        end = text.index("&", before.end) + 1 if before.in_background else before.end
        call = f" {call};" if before.in_background else f"; {call}"
        return f"{_LAST}{text[:end]}{call}{text[end:]}"

    def marked(self, text: str, is_followed: bool) -> str:
        """The script with the calls that no trap can stand in for."""
        if is_followed:
            text = self._marked_prefixes(text)
        if self._dialect.line or not (is_followed or "\n" in text):
            return text
        return self._marked_statements(text, self._watch if is_followed else None)

    def _marked_prefixes(self, text: str) -> str:
        """`NAME=$(...) program` sets no variable of the shell, but a further assignment sees it.

        That one comes after all of the author's, since it changes `$?`.
        """
        script, places = read(text, bool(self._dialect.line)), []
        computed = {each.start: each.name for each in script.assignments if each.value is None}
        for call in script.calls:
            for name in (computed.get(word.start) for word in call.prefixes):
                if name and self._watch and self._watch.covers(name):
                    places.append((call.prefixes[-1].end, name))
        for end, name in sorted(places, reverse=True):
            note = quiet(f'__cctr_note "{name}=${name}"')
            prefix = self._dialect.idle_prefix.replace("NAME", name)
            text = f"{text[:end]} {prefix}$({note}){text[end:]}"
        return text

    def _marked_statements(self, text: str, watch: Watch | None) -> str:
        """For a shell without ERR and DEBUG traps, the script with a call before each statement."""
        pieces, done, line = [], 0, 1
        for statement, is_in_loop in walk(read(text, False).statements):
            passed, done = text[done : statement.start], statement.start
            line += passed.count("\n")
            tell = "__cctr_tell" if watch and watch.may_be_set_by(passed) else ""
            # The notes of a loop could grow without end.
            call = f"__cctr_at '{'' if is_in_loop else line}' {tell}"
            pieces += [passed, f"{quiet(call)} && {quiet(':')}; " if tell or not is_in_loop else ""]
        return "".join(pieces) + text[done:]

    def read(self) -> Noted:
        """What has been noted since the last call. Secrets go to the watch at once."""
        began, line, reached_last = self.is_lost, None, False
        if not (records := self._file.records()):
            return Noted(began)
        for record in dict.fromkeys(reversed(records)):
            name, is_variable, value = os.fsdecode(record).partition("=")
            if is_variable and self._watch:
                self._watch.learn({name: value})
            elif name.isdecimal():
                # After the first failure, only a trap of the script's own can fail.
                line = int(name) if self._dialect.line else line or int(name)
            began |= name == "began"
            reached_last |= name == "last"
        return Noted(began, line, reached_last=reached_last)

    def close(self) -> None:
        self.read()
        self._file.close()
