"""The pieces of shell code that the runner adds to a command, for each kind of shell.

Each piece is one line, so that the shell's line numbers stay the author's. Each runs with its
standard error closed off, so that `set -x` traces none of it.

bash 3.2 does not restore `PIPESTATUS` after a trap. So each trap for bash is a `case` that runs no
command unless it has work to do.
"""

import os
import shlex
import string
import sys
from functools import cache
from typing import NamedTuple

_ALL_NAMES = " ".join(f"${{!{first}*}}" for first in f"{string.ascii_letters}_")


class Dialect(NamedTuple):
    """The code for one kind of shell. `Notes` fills in FD, NAME, SECRET, SETTER and DEPTH."""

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
    # Has it called after each command that may have set one. Empty without a DEBUG trap.
    follow: str
    # Has it called when the shell ends.
    at_exit: str
    # In an ERR trap, the line of the script that is running. Empty without an ERR trap.
    line: str = ""
    # Where a shared shell keeps its two streams. Scripts like 3 to 6, and 9 for locks.
    spare_descriptors: tuple[int, int] = (7, 8)
    # One more assignment before a program, which leaves the program's environment as it is.
    idle_prefix: str = "NAME=$NAME"


def quiet(code: str) -> str:
    return f"{{ {code}; }} 2>/dev/null"


def trap(code: str, condition: str) -> str:
    return f"trap {shlex.quote(quiet(code))} {condition}; "


# Ends the shell by `set -e`. From a function's EXIT trap, a plain `exit` would lose its status.
ZSH_END = "{ (exit $__cctr_was); exit $__cctr_was; }"
# Adds the handler to the EXIT trap of the running function, which only a listing in a file shows.
_ZSH_AT_RETURN = (
    'trap >|FILE; __cctr_own=(${(z)"$(<FILE)"}); __cctr_i=(${__cctr_own[(I)EXIT]});'
    ' __cctr_own=("${functions[TRAPEXIT]:-${(Q)__cctr_own[__cctr_i[1] - !!__cctr_i[1]]-}}");'
    " [[ $__cctr_own = *__cctr_handler* ]] || trap"
    """ '{ __cctr_left=($?); (exit $__cctr_left) } 2>/dev/null && :; '"$__cctr_own"$'\\n'"""
    """'{ (exit $__cctr_left) } 2>/dev/null && :; '"$__cctr_handler" EXIT"""
)


def zsh_error_trap(code: str, spare_file: str) -> str:
    """Has the code run where `set -e` would end the shell, with the status in `__cctr_was`.

    Once an ERR trap has run in a function that has `set -e` off for itself, as by `emulate -L zsh`,
    zsh overlooks that function's status. So the trap runs again when the function returns.
    """
    handler = quiet(
        '__cctr_was=("$?"); if [[ $__cctr_was = 0 ]]; then :;'
        f" elif [[ $- = *e* && $ZSH_SUBSHELL = 0 ]]; then {code};"
        f" elif [[ $- = *e* ]]; then [[ -z ${{__cctr_left-}} ]] || {ZSH_END};"
        " elif [[ -o localoptions && $ZSH_EVAL_CONTEXT = *:shfunc:* ]]; then"
        f" {_ZSH_AT_RETURN.replace('FILE', shlex.quote(spare_file))}; fi"
    )
    return f'__cctr_handler=({shlex.quote(handler)}); trap "$__cctr_handler" ERR; '


_NOTE = r"""__cctr_note() { builtin printf '%s\0' "$@" >&FD || :; }; """

# Before version 5.1, bash counts the lines of `-c` from 0.
# An array is not exported under `set -a`. As the last argument, `$_` keeps its value.
BASH = Dialect(
    options="-e -o pipefail",
    spread_errors='set -E; __cctr_top=("$LINENO"); ',
    spread_steps="set -T; ",
    builtin="builtin",
    note=_NOTE,
    tell=f"__cctr_tell() {{ local IFS=' ' __cctr_n; for __cctr_n in {_ALL_NAMES}; do"
    ' case $__cctr_n in SECRET) __cctr_note "$__cctr_n=${!__cctr_n-}";; esac; done; }; ',
    follow='__cctr_due=(0); __cctr_step() { __cctr_due=(0); __cctr_tell; return "$1"; }; '
    + trap(
        # No part of a pipeline sets a variable of this shell, so the look can wait after one.
        "case ${__cctr_due-}:${#PIPESTATUS[@]} in 1:[01])"
        ' __cctr_step "${PIPESTATUS-0}" "$_" && : "$_";; esac;'
        " case $BASH_COMMAND in SETTER) case $((__cctr_due[0] = 1)) in esac;; esac",
        "DEBUG",
    ),
    at_exit=trap("__cctr_tell", "EXIT"),
    # bash 3.2 evaluates a subscript even in the branch that is not taken, and dies of a -1.
    line="$((1 - __cctr_top + (${#BASH_LINENO[@]}"
    " ? BASH_LINENO[${#BASH_LINENO[@]} - !!${#BASH_LINENO[@]}] : LINENO)))",
    spare_descriptors=(22, 23),
    # In bash 3.2, only a substitution sees the assignments before it. bash overwrites `_` anyway.
    idle_prefix="_=",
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
    """The dialect of a shell. On macOS and some Linux systems, `sh` is bash under another name."""
    if shell != "sh":
        return BASH if shell == "bash" else ZSH
    is_bash = sys.platform == "darwin" or os.path.realpath(program).endswith("/bash")
    return BASH._replace(options=SH.options) if is_bash else SH
