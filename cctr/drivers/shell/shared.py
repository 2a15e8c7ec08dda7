"""Run a file's commands in one shell, for `%one-shell`.

That shell runs a loop that reads a case from a socket, runs it and answers. The loop is one line,
so that the shell's line numbers are the author's. `set -e` is really on during a case. Where it
would end the shell, a trap turns it off and leaves the case instead.

Each case starts with `set -e` and `pipefail` on again. Other options, open descriptors and aliases
last, and a `%source` file is read once. A failure is caught by the ERR trap, or in `sh` by the
EXIT trap, so it ends the shell if a case replaces that trap. In zsh, so does a failure in a
sourced file. Since a case runs through `eval`, `set -x` prints `++`.
"""

import shlex
import socket
from collections.abc import Mapping
from contextlib import ExitStack
from itertools import count

from cctr.directives.families.environment import ENV
from cctr.directives.families.timing import TIMEOUT
from cctr.directives.resolver import GOVERNING
from cctr.drivers.output import clean
from cctr.drivers.protocol import Task
from cctr.drivers.shell.computed_secrets import texts_of
from cctr.drivers.shell.dialects import BASH, ZSH, ZSH_END, Dialect, trap, zsh_error_trap
from cctr.drivers.shell.launching import (
    Command,
    PrivateFiles,
    command_of,
    encode,
    launch_of,
    quote,
    source,
    split_values,
)
from cctr.drivers.shell.observer import Observer, ending
from cctr.drivers.shell.probes import BEGIN, TELL, Noted, Notes, has_trap, would_show_probes
from cctr.model.document import shape_of
from cctr.model.observation import Observation
from cctr.model.plan import Case
from cctr.model.settings import Settings
from cctr.model.source import Span, warning
from cctr.process.child import Child, Collected, Limits
from cctr.process.stopping import Leftovers
from cctr.syntax.shell import read

_EXIT_TRAP_SECONDS = 30.0
_SHOWN_LINES = 40
# With a socket for its input, bash takes itself for a remote shell and reads ~/.bashrc.
# With -s, zsh begins its messages with its name, and not with "(eval)".
_FLAGS = {"bash": ("--norc",), "zsh": ("-s",)}

# Only a case's own text gets standard error, so `set -x` traces nothing of the runner's.
_OPENING = (
    "exec {out}>&1 {err}>&2 2>/dev/null; __cctr_status= __cctr_follow= __cctr_sources=;"
    " __cctr_errors={err}; "
    r"__cctr_nl=$(printf '\n.'); __cctr_nl=${{__cctr_nl%.}}; "
)
# The answer goes out as early as it can, so that the runner works while the shell gets ready.
# Under `set -a` these variables would be exported. Under `set -u`, bash 3.2 dies of `${!:-0}`.
_LOOP = (
    "while {recover}case $- in *[au]*) __cctr_flags=$-;; esac; set +aeu;"
    ' case $__cctr_follow in ?*) "$__cctr_follow";; esac;'
    ' case $__cctr_status in ?*) {builtin} echo "${{__cctr_failed:-$__cctr_status}} $!" >&0;; esac;'
    " __cctr_on=-e; case $__cctr_flags in ?*) case $__cctr_flags in *a*) __cctr_on=-ea;; esac;"
    " case $__cctr_flags in *u*) __cctr_on=${{__cctr_on}}u;; esac;"
    " unset __cctr_flags __cctr_status __cctr_failed;; esac;"
    " __cctr_status= __cctr_failed= __cctr_sources=; {arm}"
    # Whatever IFS is, this takes at most the "; " off the line's end. To set IFS would be slow.
    ' {builtin} read -r __cctr_case; do eval "$__cctr_case"; __cctr_status=1;'
    ' set "$__cctr_on" {options};'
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
    'case $BASH_SUBSHELL:$-:$__cctr_failed in 0:*e*:*|0:*:?*) __cctr_was=("$?" "$_");'
    # The loop's own `eval` fails too, and `$_` tells it from a line of the script.
    ' [[ -n $__cctr_failed || ${__cctr_was[1]} = "$__cctr_script" ]] || NOTE;'
    " __cctr_failed=${__cctr_failed:-$__cctr_was}; set +e;"
    ' [[ -z ${FUNCNAME-} ]] || return "$__cctr_failed"; continue 9999;; esac'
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
    '__cctr_status=$?; [ -z "${__cctr_exits-}" ] || exit "$__cctr_status";'
    ' (trap "$__cctr_resume" EXIT; eval "$__cctr_loop"); exit "$?"'
)


def observe(task: Task, limits: Limits) -> Observation:
    command = command_of(task, task.case.command)
    shell = task.file.resource(
        (SharedShell, command.shell), lambda: SharedShell(task), SharedShell.finish
    )
    case, observer = task.case, Observer(task.case, limits)
    seen = observer.of_streams(*shell.run(task, command, limits, observer.is_merged))
    if not shell.ended_by:
        return seen
    message = (
        f"the shared shell ended in '{shell.ended_by.info.name}', so this case got a new one,"
        " without the earlier directory, variables and functions"
    )
    return seen._replace(remarks=(warning("new-shell", message, case.info.span, shell.advice),))


def _runs(case: Case, builtin: str) -> bool:
    return builtin in case.text.command and bool(read(shape_of(case.command)).calls_of(builtin))


def _advice(case: Case, collected: Collected) -> str:
    """A hint at why this case ended the shell, which the next case shows."""
    if collected.cut_short:
        return "cctr stops the whole shell when it has to stop a case, as at a timeout"
    if (collected.status or 0) >= 0 and _runs(case, "exit"):
        return "to end a case with a status, write (exit 1) in brackets"
    return "exit, exec, a signal and an error of the shell's own, such as wrong syntax, end it"


class SharedShell:
    """A file's shell, which is started anew if a case ends it.

    `ended_by` is that case, during each attempt of the case after it.
    """

    def __init__(self, task: Task) -> None:
        # The case to blame if an EXIT trap fails.
        self._trapper = task
        self.advice = ""
        self._session: ShellProcess | None = None
        self._latest: Case | None = None
        self._has_ended = False
        self.ended_by: Case | None = None
        # The exit status of the latest case, and that of the case before it.
        self._status = self._status_before = 0

    def run(
        self, task: Task, command: Command, limits: Limits, is_merged: bool
    ) -> tuple[Collected, Noted]:
        case = task.case
        if _runs(case, "trap"):
            self._trapper = task
        if self._session and not self._session.is_alive():
            self._close()
        if self._latest and self._latest.info != case.info:
            self.ended_by = self._latest if self._has_ended else None
            self._has_ended, self._status_before = False, self._status
        elif self._has_ended:
            self.ended_by = self.ended_by or case
        self._latest = case
        self._session = self._session or ShellProcess(case, command, task.leftovers)
        # A transcript shows a session at a terminal, where `$?` tells of the command before.
        before = self._status_before if case.text.is_transcript else 0
        ran = self._session.run(case, command, limits, is_merged, before)
        self._status = ran[0].status or 0
        if not (self._session.has_answered or self._session.is_alive()):
            self.advice = _advice(case, ran[0])
            self._close()
        return ran

    def finish(self) -> None:
        """End the shell with its file, and let it run its EXIT trap."""
        if not self._session:
            return
        limits = self._trapper.limits(self._trapper.case.settings[TIMEOUT])
        limits = limits._replace(seconds=min(limits.seconds, _EXIT_TRAP_SECONDS))
        try:
            ended = self._session.end(limits)
        finally:
            self._close()
        if ended and (ended.status or ended.cut_short) and not limits.alarm.is_set:
            output = clean(ended.stdout) + clean(ended.stderr)
            seen = ending(output, ended.status, ended.cut_short, limits)
            how = seen.problem or f"exit status {seen.exit_status}"
            lines = self._trapper.redact(output).splitlines()[-_SHOWN_LINES:]
            self._trapper.fail(
                f"the EXIT trap of the shared shell failed at the end of the file: {how}",
                "\n".join(f"| {line}" for line in lines),
            )

    def _close(self) -> None:
        if self._session:
            session, self._session, self._has_ended = self._session, None, True
            session.close()


class ShellProcess:
    """One process of a shared shell, and the socket to it."""

    def __init__(self, case: Case, command: Command, leftovers: Leftovers) -> None:
        # Whether the last case ended with the shell's answer, and thus with the shell alive.
        self.has_answered = False
        self._cases = 0
        self._last_job = b""
        self._has_new_job = self._is_followed = self._tells_always = self._is_merged = False
        self._variables = SharedVariables(command.environment, case.settings)
        self._sourced: set[str] = set()
        self._dialect = command.dialect()
        self._files, self._case_files = PrivateFiles(command.scratch), PrivateFiles(command.scratch)
        with ExitStack() as undo:
            self._notes = Notes(self._dialect, command.watch)
            undo.callback(self._notes.close)
            flags = _FLAGS.get(command.shell, ())
            arguments = [*flags, "-c", _program(self._dialect, self._notes, self._files.new_path())]
            launch = launch_of(command, arguments, (self._notes.fd,))
            self._line, theirs = socket.socketpair()
            undo.callback(self._line.close)
            with theirs:
                self._child = Child(launch, leftovers, theirs.fileno())
            undo.pop_all()

    def is_alive(self) -> bool:
        return self._child.process.poll() is None

    def run(
        self, case: Case, command: Command, limits: Limits, is_merged: bool, status: int = 0
    ) -> tuple[Collected, Noted]:
        """Run one command in the shell. `status` is the value of `$?` as it begins."""
        sources = command.sources and tuple(p for p in command.sources if p not in self._sourced)
        code = self._code(case, command, sources, status)
        if is_merged != self._is_merged:
            out, err = self._dialect.spare_descriptors
            code += f"__cctr_errors={out if is_merged else err}; "
            self._is_merged = is_merged
        try:
            # A shell reads its standard input a byte at a time.
            text = encode(_as_one_line(self._case_files.sourcing(code) or code))
            self._send(self._new_pipes() + text if self._has_new_job else text, limits)
            collected = self._collect(limits)
        finally:
            self._case_files.remove()
        _, line, _, reached_last = noted = self._notes.read()
        if noted.began:
            self._sourced.update(sources)
        lost_secrets = self._is_followed and self._notes.is_lost
        return collected, Noted(noted.began or not sources, line, lost_secrets, reached_last)

    def _send(self, text: bytes, limits: Limits) -> None:
        """Send text to the shell. If it is gone or stuck, collecting its output will tell."""
        try:
            sent = self._line.send(text, socket.MSG_DONTWAIT)
            if sent < len(text):
                self._line.settimeout(limits.seconds)
                self._line.sendall(text[sent:])
        except OSError:
            return

    def _code(self, case: Case, command: Command, sources: tuple[str, ...], status: int) -> str:
        # A function that one case defines must keep its values when a later case has others.
        self._cases += 1
        assignments, script = split_values(command, f"__cctr_{self._cases}_")
        # A refusal must come before anything is taken as sent.
        encode(assignments + quote(script))
        code = self._variables.change_to(command.environment, case.settings) + assignments
        texts = [*texts_of(sources), script] if sources else [script]
        if command.watch and command.watch.look_over(*texts) and not self._is_followed:
            self._is_followed = True
            following = self._notes.following(list(map(read, texts)))
            code += f"{following}__cctr_refollow={quote(following)}; "
        if self._is_followed and not self._notes.may_follow(
            [read(t) for t in texts if "trap" in t]
        ):
            self._tells_always = True
            code += "trap - DEBUG; __cctr_refollow= __cctr_follow=__cctr_tell; "
        if self._is_followed and not self._tells_always:
            # To look at all variables after each case is slow, and needless under our DEBUG trap.
            has_own = any("DEBUG" in text and has_trap(read(text), "DEBUG") for text in texts)
            self._tells_always = has_own or not self._dialect.follow
            code += "__cctr_follow=__cctr_tell; " * self._tells_always
        if self._dialect.spread_errors and "ERR" in script and has_trap(read(script), "ERR"):
            # Ours is meant to spread to functions, but the one that replaces it is not.
            code += "set +E; "
        if command.is_to_fail and "\n" in script and not would_show_probes(read(script)):
            script = self._notes.with_last_noted(script) or script
        script = self._notes.marked(script, self._is_followed)
        if status > 0 and read(script).expands("?"):
            script = f"(exit {status}) 2>/dev/null && :; {script}"
        if sources:
            tell = TELL if self._is_followed and not self._dialect.follow else ""
            code += f"__cctr_sources={quote(''.join(map(source, sources)) + BEGIN + tell)}; "
        # With a space in front, `eval` takes no script for an option.
        return f"{code}__cctr_script={quote(f' {script}')}; "

    def _new_pipes(self) -> bytes:
        """Code that gives the shell new pipes. Background jobs of earlier cases keep the old."""
        stdout, stderr = self._case_files.new_path(), self._case_files.new_path()
        try:
            self._child.listen_to(stdout, stderr)
        except OSError:
            # On a full disk, to run matters more.
            return b""
        out, err = self._dialect.spare_descriptors
        # bash 3.2 undoes an `exec` that replaces an open descriptor above 9.
        closing = f"exec {out}>&- {err}>&-"
        return encode(f"{closing}; exec {out}>{quote(stdout)} {err}>{quote(stderr)}; ")

    def _collect(self, limits: Limits) -> Collected:
        self.has_answered = False
        collected = self._child.collect(limits, until=self._line.fileno())
        if collected.status is not None or collected.cut_short:
            return collected
        try:
            answer = self._line.recv(64)
        except OSError:
            answer = b""
        if not answer:
            # The shell has closed its end, so it is about to exit, or has become another program.
            return collected.followed_by(self._child.collect(limits))
        status, _, job = answer.strip().partition(b" ")
        # Before its first job, zsh says 0.
        self._has_new_job, self._last_job = job not in (self._last_job, b"0"), job
        if self._has_new_job:
            collected = collected.followed_by(self._child.linger(limits))
        self.has_answered = not collected.cut_short
        return Collected(collected.stdout, collected.stderr, int(status), collected.cut_short)

    def end(self, limits: Limits) -> Collected | None:
        """Let the shell exit. The result is what it wrote then, or None if it had ended before."""
        was_alive = self.is_alive()
        self._line.close()
        collected = self._child.collect(limits) if was_alive else None
        self._notes.read()
        return collected

    def close(self) -> None:
        self._line.close()
        self._child.close()
        self._notes.close()
        self._files.remove()


# A variable's name, the runner's value for it, and the place of the `%env` that gave that.
_Origin = tuple[str, str | None, Span | None]

# bash lists it as `declare -x NAME=`, and the others as `export NAME=`.
_PUT_ASIDE = (
    '{kept}=${{{name}-}}; case $__cctr_exported in *" {name}="*) {kept}_how=export;;'
    " *) {kept}_how=${{{name}+plain}};; esac; "
)
_BRING_BACK = (
    "case ${kept}_how in export) export {name}; {name}=${kept};;"
    " plain) unset {name}; {name}=${kept};; *) unset {name};; esac; "
)


class SharedVariables:
    """Gives the shell each case's variables, and gives it back its own afterwards.

    Only what differs from the last case's is touched, so that what a command exported stays.
    """

    def __init__(self, environment: Mapping[str, str], settings: Settings) -> None:
        self._environment = environment
        self._places = _places(settings)
        self._kept: dict[_Origin, str] = {}
        self._numbers = count()

    def change_to(self, environment: Mapping[str, str], settings: Settings) -> str:
        """The code that makes the change."""
        if environment is self._environment:
            return ""
        given = _places(settings)
        code, kept = "", dict[_Origin, str]()
        for name in {*self._environment, *environment}:
            old = _origin(name, self._environment, self._places)
            new = _origin(name, environment, given)
            if old == new or not (name.isascii() and name.isidentifier()):
                continue
            kept[old] = self._kept.get(old) or f"__cctr_kept_{next(self._numbers)}"
            code += _PUT_ASIDE.format(name=name, kept=kept[old])
            if new in self._kept:
                code += _BRING_BACK.format(name=name, kept=self._kept[new])
            elif name in environment:
                code += f"export {name}={quote(environment[name])}; "
            else:
                code += f"unset {name}; "
        # A refusal must come before anything is taken as sent.
        encode(code)
        self._kept |= kept
        self._environment, self._places = environment, given
        return code and f"__cctr_exported=$(export -p); {code}"


def _places(settings: Settings) -> dict[str, Span]:
    places = (directive.span for directive in settings[GOVERNING] if directive.name == "env")
    return dict(zip((variable.name for variable in settings[ENV]), places, strict=False))


def _origin(name: str, environment: Mapping[str, str], given: Mapping[str, Span]) -> _Origin:
    return name, environment.get(name), given.get(name)


def _program(dialect: Dialect, notes: Notes, spare_file: str) -> str:
    out, err = dialect.spare_descriptors
    opening = _OPENING.format(out=out, err=err) + notes.functions()
    words = {"builtin": dialect.builtin, "options": dialect.options, "out": out, "err": err}
    words["streams"] = f'</dev/null >&{out} 2>&"$__cctr_errors" {out}>&- {err}>&-'
    if dialect.line == BASH.line:
        # The other shells expand aliases without being asked.
        opening += "shopt -s expand_aliases; "
    words["recover"] = _ZSH_RECOVER if dialect is ZSH else ""
    if dialect.line:
        unwind = _ZSH_UNWIND if dialect is ZSH else _BASH_UNWIND
        unwind = unwind.replace("NOTE", notes.line_note(2))
        arm = zsh_error_trap(unwind, spare_file) if dialect is ZSH else trap(unwind, "ERR")
        arm = dialect.spread_errors + arm
        return opening + _LOOP.format(**words, arm=arm, disarm="trap - ERR;")
    loop = _LOOP.format(**words, arm="", disarm="")
    return (
        f"{opening}__cctr_loop={shlex.quote(loop)}; __cctr_resume={shlex.quote(_RESUME)};"
        """ alias exit='__cctr_exits=1 exit'; trap "$__cctr_resume" EXIT; eval "$__cctr_loop" """
    )


def _as_one_line(code: str) -> str:
    """The code as one line for the loop to read. Its newlines must all be in single quotes."""
    return code.replace("\n", """'"$__cctr_nl"'""") + "\n"
