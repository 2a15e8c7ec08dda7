"""What a shell notes for the runner: secrets, the end of its sources, and the line that failed."""

import os
import re
from enum import Enum, auto
from typing import NamedTuple

from cctr.drivers.dialects import ZSH, ZSH_END, Dialect, quiet, trap, zsh_error_trap
from cctr.drivers.watch import Watch
from cctr.process.memory_file import MemoryFile
from cctr.syntax.shell import prefix_assignments, statements, walk

BEGIN = f"{quiet('__cctr_note began')}; "
TELL = f"{quiet('__cctr_tell')}; "
# It keeps `$?`, and the `&&` keeps that status from stopping the script.
_MARK = '__cctr_at() { set -- $? "$@"; [ -z "$2" ] || __cctr_note "$2"; ${3-}; return $1; }; '
_LAST = '__cctr_last() { set -- $? "$@"; __cctr_note last; [ $# = 1 ] || trap - ERR; return $1; }; '
_MINDS_A_CALL = r"\$\{?_\b|(?i:pipestatus)|\bDEBUG\b(?!=)"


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


class Notes:
    """The shell must inherit `fd`, and run `functions` before any other of this code."""

    def __init__(self, dialect: Dialect, watch: Watch | None) -> None:
        self._dialect = dialect
        self._watch = watch
        self._file = MemoryFile()
        self.fd = self._file.fd
        self.is_lost = self._file.is_lost

    def functions(self) -> str:
        dialect = self._dialect
        return dialect.note.replace("FD", str(self.fd)) + ("" if dialect.line else _MARK)

    def following(self, scripts: str) -> str:
        """Code that has the secret variables noted whenever a command may have set one."""
        assert self._watch
        dialect = self._dialect
        # A RETURN trap of the script's would spread to inner functions too.
        spread = "" if "RETURN" in scripts else dialect.spread_steps
        return (
            dialect.tell.replace("SECRET", self._watch.name_pattern())
            + spread
            + dialect.follow.replace("SETTER", self._watch.setter_pattern())
        )

    def line_note(self, depth: int) -> str:
        """For an ERR trap. `depth` is 1 if the shell runs the script itself, and 2 by `eval`."""
        return f'__cctr_note "{self._dialect.line.replace("DEPTH", str(depth))}"'

    def on_error(self, spare_file: str) -> str:
        """Code that has the line noted at which `set -e` ends a fresh shell."""
        dialect = self._dialect
        if dialect is ZSH:
            return zsh_error_trap(f"{self.line_note(1)}; {ZSH_END}", spare_file)
        code = f"if [[ $BASH_SUBSHELL = 0 && $- = *e* ]]; then {self.line_note(1)}; fi"
        return dialect.spread_errors + trap(code, "ERR") if dialect.line else ""

    def with_last_noted(self, script: str, untraps: bool = False) -> str | None:
        """The script with a note before its last statement, if it can take one.

        The line that a trap gives may be stale. If it `untraps`, the ERR trap ends there.
        """
        if not self._dialect.line:
            return script
        found = statements(script)
        if len(found) < 2 or re.search(_MINDS_A_CALL, script):
            return None
        call = f"{quiet('__cctr_last 1' if untraps else '__cctr_last')} && {quiet(':')}"
        # The last statement keeps its line to itself, so that the shell still becomes its program.
        before = found[-2]
        end = script.index("&", before.end) + 1 if before.in_background else before.end
        call = f" {call};" if before.in_background else f"; {call}"
        return f"{_LAST}{script[:end]}{call}{script[end:]}"

    def marked(self, script: str, is_followed: bool) -> str:
        """The script with the calls that no trap can stand in for."""
        return self._marked_statements(
            self._marked_prefixes(script) if is_followed else script, is_followed
        )

    def _marked_prefixes(self, script: str) -> str:
        """`NAME=value program` sets no variable of the shell, but a second assignment sees it."""
        for end, name in reversed(prefix_assignments(script)):
            if self._watch and self._watch.covers(name):
                note = quiet(f'__cctr_note "{name}=${name}"')
                script = f"{script[:end]} {name}=${name}$({note}){script[end:]}"
        return script

    def _marked_statements(self, script: str, is_followed: bool) -> str:
        """For a shell without such traps, the script with a call before each statement."""
        if self._dialect.line or not (is_followed or "\n" in script):
            return script
        watch, pieces, done, line = self._watch if is_followed else None, [], 0, 1
        for statement, is_in_loop in walk(statements(script)):
            passed, done = script[done : statement.start], statement.start
            line += passed.count("\n")
            tell = "__cctr_tell" if watch and watch.may_be_set_by(passed) else ""
            # The notes of a loop could grow without end.
            call = f"__cctr_at '{'' if is_in_loop else line}' {tell}"
            pieces += [passed, f"{quiet(call)} && {quiet(':')}; " if tell or not is_in_loop else ""]
        return "".join(pieces) + script[done:]

    def read(self) -> Noted:
        """What has been noted since the last call. Secrets go to the watch at once."""
        began, line, reached_last = self.is_lost, None, False
        for record in dict.fromkeys(reversed(self._file.records())):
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
