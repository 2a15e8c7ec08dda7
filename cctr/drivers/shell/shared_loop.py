"""The program of a shared shell: a loop that reads a case from a socket, runs it and answers.

It is one line, so that the shell's line numbers are the author's. `set -e` is really on during a
case. Where it would end the shell, a trap turns it off and leaves the case instead.
"""

import shlex

from cctr.drivers.shell.dialects import BASH, ZSH, ZSH_END, Dialect, trap, zsh_error_trap
from cctr.drivers.shell.probes import Notes

# Only a case's own text gets standard error, so `set -x` traces nothing of the runner's.
_OPENING = (
    "exec {out}>&1 {err}>&2 2>/dev/null; __cctr_status= __cctr_follow= __cctr_sources=;"
    " __cctr_errors={err}; "
    r"__cctr_nl=$(printf '\n.'); __cctr_nl=${{__cctr_nl%.}}; "
)
# The answer goes out as early as it can, so that the runner works while the shell gets ready.
# Under `set -a` these variables would be exported. Under `set -u`, bash 3.2 dies of `${!:-0}`.
_LOOP = (
    "while {recover}__cctr_flags=$-; set +aeu; $__cctr_follow; case $__cctr_status in"
    ' ?*) {builtin} echo "${{__cctr_failed:-$__cctr_status}} $!" >&0;; esac;'
    " case $__cctr_flags in *a*) __cctr_a=-a;; *) __cctr_a=+a;; esac;"
    " case $__cctr_flags in *u*) __cctr_u=-u;; *) __cctr_u=+u;; esac;"
    " unset __cctr_flags __cctr_status __cctr_failed;"
    " __cctr_status= __cctr_failed= __cctr_sources=; {arm}"
    ' IFS= {builtin} read -r __cctr_case; do eval "$__cctr_case"; __cctr_status=1;'
    ' set "$__cctr_a" "$__cctr_u" {options};'
    # Sources are evaluated apart, so that their aliases hold from the command's first line on.
    ' case $__cctr_sources in ?*) eval "$__cctr_sources" {streams};; esac;'
    ' eval "$__cctr_script" {streams};'
    " __cctr_status=$?; done; __cctr_exits=1; {disarm}"
    # A case's EXIT trap runs as in a fresh shell. The status is 1 if a case has left the loop.
    " set {options}; exec </dev/null >&{out} 2>&{err}; case $__cctr_status in ?*) exit 1;; esac"
)
# Each function on the way out returns the status, which springs the trap again in its caller.
# Whatever `return` says in a trap, bash 3.2 gives the status of the command before it.
_BASH_UNWIND = (
    "case $BASH_SUBSHELL:$-:$__cctr_failed in 0:*e*:*|0:*:?*) __cctr_was=($?);"
    """ [[ -n $__cctr_failed || $BASH_COMMAND = 'eval "$__cctr_s'* ]] || NOTE;"""
    " __cctr_failed=${__cctr_failed:-$__cctr_was}; set +e;"
    " [[ -z ${FUNCNAME-} ]] || return $__cctr_failed; continue 9999;; esac"
)
# zsh forgets a `continue` as a function returns, and runs `always` blocks. So from the failure on,
# this trap comes before each command of the case, and skips it by turning `set -e` on.
_ZSH_SKIP = "if [[ $ZSH_EVAL_CONTEXT = *:eval:* ]]; then set -e; continue 9999; fi"
# In zsh, `continue` leaves functions too. Nothing leaves a sourced file, so there the shell ends.
_ZSH_UNWIND = (
    f"[[ $ZSH_EVAL_CONTEXT != *:file:* ]] || {ZSH_END};"
    " [[ $ZSH_EVAL_CONTEXT != *:eval:* ]] || NOTE; __cctr_failed=$__cctr_was; set +e +o localtraps;"
    f" {trap(_ZSH_SKIP, 'DEBUG')}continue 9999"
)
_ZSH_RECOVER = '[ -z "${__cctr_failed-}" ] || { trap - DEBUG; eval "${__cctr_refollow-}"; }; '
# Without an ERR trap, the shell can only be caught as it ends. A copy of it then goes on.
_RESUME = (
    '__cctr_status=$?; [ -z "${__cctr_exits-}" ] || exit $__cctr_status;'
    ' (trap "$__cctr_resume" EXIT; eval "$__cctr_loop"); exit $?'
)


def program(dialect: Dialect, notes: Notes, spare_file: str) -> str:
    out, err = dialect.spare_descriptors
    opening = _OPENING.format(out=out, err=err) + notes.functions()
    words = {"builtin": dialect.builtin, "options": dialect.options, "out": out, "err": err}
    words["streams"] = f"</dev/null >&{out} 2>&$__cctr_errors {out}>&- {err}>&-"
    if dialect.line == BASH.line:
        # The other shells expand aliases without being asked.
        opening += "shopt -s expand_aliases; "
    words["recover"] = _ZSH_RECOVER if dialect is ZSH else ""
    if dialect.line:
        unwind = (_ZSH_UNWIND if dialect is ZSH else _BASH_UNWIND).replace(
            "NOTE", notes.line_note(2)
        )
        arm = zsh_error_trap(unwind, spare_file) if dialect is ZSH else trap(unwind, "ERR")
        arm = dialect.spread_errors + arm
        return opening + _LOOP.format(**words, arm=arm, disarm="trap - ERR;")
    loop = _LOOP.format(**words, arm="", disarm="")
    return (
        f"{opening}__cctr_loop={shlex.quote(loop)}; __cctr_resume={shlex.quote(_RESUME)};"
        """ alias exit='__cctr_exits=1 exit'; trap "$__cctr_resume" EXIT; eval "$__cctr_loop" """
    )


def as_one_line(code: str) -> str:
    """For code that has its newlines in single quotes."""
    return code.replace("\n", """'"$__cctr_nl"'""") + "\n"
