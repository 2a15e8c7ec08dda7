"""The program of a shared shell: a loop that reads a case from a socket, runs it and answers.

It is one line, so that the shell's line numbers are the author's. `set -e` is really on during a
case. Where it would end the shell, a trap turns it off and leaves the case instead.
"""

import shlex

from cctr.drivers.dialects import ZSH, Dialect, trap
from cctr.drivers.notes import Notes

# Only a case's own text gets standard error, so `set -x` traces nothing of the runner's.
_OPENING = (
    "exec 8>&1 9>&2 2>/dev/null; __cctr_status=; __cctr_follow=; "
    r"__cctr_nl=$(printf '\n.'); __cctr_nl=${__cctr_nl%.}; "
)
# Under `set -a` these variables would be exported. Under `set -u`, bash 3.2 dies of `${!:-0}`.
_LOOP = (
    "while case $- in *a*) set +a; __cctr_a=-a;; *) __cctr_a=+a;; esac;"
    " case $- in *u*) __cctr_u=-u;; *) __cctr_u=+u;; esac; set +eu; $__cctr_follow;"
    ' [ -z "$__cctr_status" ] || {builtin} echo "${{__cctr_failed:-$__cctr_status}} $!" >&0;'
    " unset __cctr_status __cctr_failed; __cctr_status= __cctr_failed=;"
    " IFS= {builtin} read -r __cctr_case; do"
    ' eval "$__cctr_case"; __cctr_status=1; {arm} set "$__cctr_a" "$__cctr_u" {options};'
    ' eval "$__cctr_script" </dev/null >&8 2>&$__cctr_errors 8>&- 9>&-; __cctr_status=$?;'
    " done; __cctr_exits=1; exit 1"
)
# Each function on the way out returns the status, which springs the trap again in its caller.
_BASH_UNWIND = (
    "__cctr_was=($?); if [[ $BASH_SUBSHELL = 0 && ( $- = *e* || -n $__cctr_failed ) ]]; then"
    """ [[ -n $__cctr_failed || $BASH_COMMAND = 'eval "$__cctr_script"'* ]] || NOTE;"""
    " __cctr_failed=$__cctr_was; set +e;"
    " if [[ -n ${FUNCNAME-} ]]; then return $__cctr_failed; fi; continue 9999; fi"
)
# In zsh, `continue` leaves functions too. Nothing leaves a sourced file, so there the shell ends.
_ZSH_UNWIND = (
    "__cctr_was=($?); if [[ $ZSH_SUBSHELL = 0 && $- = *e* && $ZSH_EVAL_CONTEXT != *:file:* ]]; then"
    " [[ $ZSH_EVAL_CONTEXT != *:eval:* ]] || NOTE;"
    " __cctr_failed=$__cctr_was; set +e; continue 9999; fi"
)
# Without an ERR trap, the shell can only be caught as it ends. A copy of it then goes on.
_RESUME = (
    '__cctr_status=$?; [ -z "${__cctr_exits-}" ] || exit $__cctr_status;'
    ' (trap "$__cctr_resume" EXIT; eval "$__cctr_loop"); exit $?'
)


def program(dialect: Dialect, notes: Notes) -> str:
    opening = _OPENING + notes.functions()
    words = {"builtin": dialect.builtin, "options": dialect.options}
    if dialect.line:
        unwind = (_ZSH_UNWIND if dialect is ZSH else _BASH_UNWIND).replace(
            "NOTE", notes.line_note(2)
        )
        return opening + _LOOP.format(**words, arm=dialect.spread_errors + trap(unwind, "ERR"))
    loop = _LOOP.format(**words, arm="")
    return (
        f"{opening}__cctr_loop={shlex.quote(loop)}; __cctr_resume={shlex.quote(_RESUME)};"
        """ alias exit='__cctr_exits=1 exit'; trap "$__cctr_resume" EXIT; eval "$__cctr_loop" """
    )


def as_one_line(code: str) -> str:
    """For code that has its newlines in single quotes."""
    return code.replace("\n", """'"$__cctr_nl"'""") + "\n"
