"""The shell code by which a command tells the runner what only its shell knows.

Each piece is one line, so that the shell's line numbers stay the author's. Each runs with its
standard error closed off, so that `set -x` traces none of it.
"""

import os
import re
import shlex
import string
import sys
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from cctr.drivers.shell.watch import Watch
from cctr.process.memory_file import MemoryFile
from cctr.syntax.shell import read, statements, walk

_ALL_NAMES = " ".join(f"${{!{first}*}}" for first in f"{string.ascii_letters}_")


class Dialect(NamedTuple):
    """In these, FD, SECRET, SETTER and DEPTH stand for what `Notes` puts in."""

    options: str
    # What must come before the ERR trap and the DEBUG trap, so that functions inherit them.
    spread_errors: str
    spread_steps: str
    # The word that reaches a builtin even if a function has its name.
    builtin: str
    # Defines `__cctr_note RECORD...`.
    note: str
    # Defines `__cctr_tell`, which notes each secret variable.
    tell: str
    # Has it called after each command that may have set one.
    follow: str
    # Has it called when the shell ends.
    at_exit: str
    # In an ERR trap, the line of the script that is running, even from within a function.
    line: str = ""
    # Where a shared shell keeps its two streams. Scripts like 3 to 6, and 9 for locks.
    spare_descriptors: tuple[int, int] = (7, 8)


def quiet(code: str) -> str:
    return f"{{ {code}; }} 2>/dev/null"


def trap(code: str, condition: str) -> str:
    return f"trap {shlex.quote(quiet(code))} {condition}; "


# Ends the shell by `set -e`. From a function's EXIT trap, a plain `exit` would lose its status.
ZSH_END = "{ (exit $__cctr_was); exit $__cctr_was; }"


def zsh_error_trap(code: str, spare_file: str) -> str:
    """Has the code run where `set -e` would end the shell, with the status in `__cctr_was`.

    Once an ERR trap has run in a function that has `set -e` off for itself, as by `emulate -L zsh`,
    zsh overlooks that function's status. So it runs again as its EXIT trap, if it has none.
    """
    file = shlex.quote(spare_file)
    handler = quiet(
        "__cctr_was=($?); if [[ $__cctr_was = 0 || $ZSH_SUBSHELL != 0 ]]; then :;"
        f" elif [[ $- = *e* ]]; then {code};"
        f" elif [[ -o localoptions && $ZSH_EVAL_CONTEXT = *:shfunc:* ]] && trap >|{file} &&"
        rf""" [[ $(<{file})$'\n' != *$' EXIT\n'* ]]; then trap "$__cctr_handler" EXIT; fi"""
    )
    return f'__cctr_handler=({shlex.quote(handler)}); trap "$__cctr_handler" ERR; '


_NOTE = r"""__cctr_note() { builtin printf '%s\0' "$@" >&FD || :; }; """

# Before version 5.1, bash counts the lines of `-c` from 0.
# An array is not exported under `set -a`. As the last argument, `$_` keeps its value.
BASH = Dialect(
    options="-e -o pipefail",
    spread_errors="set -E; __cctr_top=($LINENO); ",
    spread_steps="set -T; ",
    builtin="builtin",
    note=_NOTE,
    tell=f"__cctr_tell() {{ local IFS=' ' __cctr_n; for __cctr_n in {_ALL_NAMES}; do"
    ' case $__cctr_n in SECRET) __cctr_note "$__cctr_n=${!__cctr_n-}";; esac; done; }; ',
    follow="__cctr_due=(0); __cctr_step() { [[ ${__cctr_due-} = 0 ]] || __cctr_tell;"
    " case $BASH_COMMAND in SETTER) __cctr_due=(1);; *) __cctr_due=(0);; esac; }; "
    + trap('__cctr_step "$_"', "DEBUG"),
    at_exit=trap("__cctr_tell", "EXIT"),
    line="$((1 - __cctr_top +"
    " (${#BASH_LINENO[@]} ? BASH_LINENO[${#BASH_LINENO[@]} - 1] : LINENO)))",
    spare_descriptors=(22, 23),
)
ZSH = Dialect(
    options="-e -o pipefail",
    spread_errors="",
    spread_steps="",
    builtin="builtin",
    note=_NOTE,
    tell="__cctr_tell() { emulate -L zsh; local __cctr_n; for __cctr_n in ${(k)parameters}; do"
    ' case $__cctr_n in SECRET) __cctr_note "$__cctr_n=${(P)__cctr_n}";; esac; done; }; ',
    follow='__cctr_due=(0); __cctr_step() { [[ "${__cctr_due-}" = 0 ]] || __cctr_tell;'
    " case $ZSH_DEBUG_CMD in SETTER) __cctr_due=(1);; *) __cctr_due=(0);; esac; }; "
    + trap('__cctr_step "$_"', "DEBUG"),
    at_exit=f"__cctr_end() {{ {quiet('__cctr_tell')}; }}; zshexit_functions+=(__cctr_end); ",
    line="${${functrace[-DEPTH]:-$LINENO}##*:}",
)
# It has no trap for a command or an error, and no descriptor above 9.
SH = Dialect(
    options="-e",
    spread_errors="",
    spread_steps="",
    builtin="command",
    note=r"""__cctr_note() { command printf '%s\0' "$@" >>/dev/fd/FD || :; }; """,
    tell="__cctr_tell() { set | while IFS== command read -r __cctr_n __cctr_v; do"
    " case $__cctr_n in *[!A-Za-z0-9_]*) ;; SECRET)"
    r' eval "__cctr_note \"$__cctr_n=\${$__cctr_n-}\"";; esac; done; }; ',
    follow="",
    at_exit=trap("__cctr_tell", "EXIT"),
)


@cache
def dialect_of(shell: str, program: str) -> Dialect:
    """On macOS and some Linux systems, `sh` is bash under another name."""
    if shell != "sh":
        return BASH if shell == "bash" else ZSH
    is_bash = sys.platform == "darwin" or os.path.realpath(program).endswith("/bash")
    return BASH._replace(options=SH.options) if is_bash else SH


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
        prefixes = (word for call in read(script).calls for word in call.prefixes)
        for end, name in sorted((w.end, w.text.partition("=")[0]) for w in prefixes)[::-1]:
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
