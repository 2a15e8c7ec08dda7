"""Make an observation of what a shell wrote, how it ended and what it noted."""

import signal
import time
from collections.abc import Callable

from cctr.directives.families.comparing import JSON, OUTPUT
from cctr.directives.families.shells import ONE_SHELL, SHELL, SOURCE, TERMINAL
from cctr.directives.families.verdicts import EXIT
from cctr.drivers.output import clean, decoded, problem, skip_reason, spelt_out, visible
from cctr.drivers.shell.probes import Noted, Traps
from cctr.model.document import shape_of
from cctr.model.observation import Cause, Channels, Exhibit, Observation, Refused
from cctr.model.plan import Case
from cctr.model.source import Diagnostic, Severity, Span
from cctr.process.child import Collected, Limits
from cctr.process.stopping import signal_name
from cctr.syntax.shell import Script, Statement, read

# A shell's statuses for a program that it cannot start, and for one that it cannot find.
NOT_RUNNABLE = (126, 127)
_STREAMS = {"stdout": "Standard output", "stderr": "Standard error"}
# No program chooses the status by which a shell tells of one of these.
_CRASHES = (signal.SIGILL, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGSEGV)


def ending(output: str, status: int | None, cause: Cause | None, limits: Limits) -> Observation:
    """The observation of how a command ended: by a status, a signal (negative) or a `cause`."""
    if cause:
        return Observation(output, None, cause, problem(cause, limits))
    if status is not None and status < 0:
        killed = f"killed by {signal_name(-status)}"
        return Observation(output, None, Cause.SIGNAL, killed, signal=-status)
    return Observation(output, status)


def past_sources(seen: Observation, noted: Noted) -> Observation:
    """The observation, made an error if the shell ended in a `%source` file, even by `exit 0`."""
    if noted.began or seen.cut_short:
        return seen
    message = (
        f"the shell exited {seen.exit_status} before the command began,"
        " in a %source file or on a syntax error"
    )
    return seen._replace(
        exit_status=None, cut_short=Cause.ERROR, problem=message, has_started=False
    )


class Observer:
    """The maker of one attempt's observation. Its clock starts when it is made."""

    def __init__(self, case: Case, limits: Limits) -> None:
        self._case = case
        self._limits = limits
        self._form = case.settings[OUTPUT]
        self.is_merged = case.action is TERMINAL or self._form.source == "interleaved"
        if self.is_merged and (asked := sorted(case.channels.intersection(_STREAMS))):
            where = "on a terminal" if case.action is TERMINAL else "under %output interleaved"
            raise Refused(f"a constraint reads '{asked[0]}', but {where} the two streams are one")
        self._started = time.monotonic()

    def may_trap(self) -> Traps:
        """Where traps are allowed. If any failure would pass, none may hide a death by a signal."""
        wanted = self._case.settings[EXIT]
        if isinstance(wanted, str):
            return Traps.NONE if wanted == "any" else Traps.BEFORE_LAST
        return Traps.ALL

    def of_streams(self, collected: Collected, noted: Noted) -> Observation:
        """The observation of both streams. It empties them, so that a large one is held once."""
        source, status, guard = self._form.source, collected.status, self._guard(collected)
        # JSON is compared as it was written.
        is_written = bool(self._case.settings[JSON])
        as_text = spelt_out if self._form.is_raw else decoded if is_written else clean
        texts = {
            "stdout": _taken(collected.stdout, as_text),
            "stderr": _taken(collected.stderr, as_text),
        }
        streams: Channels
        if source in _STREAMS:
            output, (name, other) = texts.pop(source), texts.popitem()
            streams = {source: lambda seen: seen.output, name: lambda _: _final(other)}
        else:
            size, name, other = len(texts["stdout"]), "", ""
            output = texts.pop("stdout") + texts.pop("stderr")
            streams = {
                "stdout": lambda seen: _final(seen.written[:size]),
                "stderr": lambda seen: _final(seen.written[size:]),
            }
        output = output.rstrip("\n")
        seen = self.of_text(output, status, collected.cut_short, noted, streams)
        if is_written and (shown := _final(output)) != output:
            seen = seen._replace(output=shown, styled=output)
        if other:
            seen = seen._replace(exhibits=lambda: [Exhibit(_STREAMS[name], _final(other))])
        return seen._replace(skip_reason=guard) if guard else seen

    def _guard(self, collected: Collected) -> str | None:
        """The reason of a `SKIP:` line, if that is all the output and is on standard error."""
        stdout, stderr, status, cause = collected
        said, other = (stdout, stderr) if self.is_merged else (stderr, stdout)
        if cause or (status or 0) <= 0 or b"SKIP" not in said or clean(other):
            return None
        return skip_reason(clean(said))

    def of_text(
        self,
        output: str,
        status: int | None,
        cause: Cause | None,
        noted: Noted,
        streams: Channels,
    ) -> Observation:
        seen = past_sources(ending(output, status, cause, self._limits), noted)
        if self._case.channels:
            seconds = round(time.monotonic() - self._started, 3)
            timing = _no_seconds if status is None and not cause else lambda _: seconds
            channels = {**streams, "exit_status": _exit_status, "seconds": timing}
            seen = seen._replace(channels=channels)
        if noted.lost_secrets:
            seen = seen._replace(is_withheld=True)
        return self._explained(seen, seen.exit_status, noted) if seen.exit_status else seen

    def _explained(self, seen: Observation, status: int, noted: Noted) -> Observation:
        text, settings, line = self._case.text, self._case.settings, noted.line
        lines = text.command.count("\n") + 1
        if line == lines and status - 128 in _CRASHES and settings[EXIT] is None:
            return seen._replace(
                exit_status=None,
                cut_short=Cause.SIGNAL,
                problem=f"killed by {signal_name(status - 128)}",
                signal=status - 128,
            )
        if not line or not 1 < lines >= line:
            return seen
        place = Span(self._case.info.file, text.command_line + line - 1)
        message = f"the command stopped at {place.path}:{place.line} with exit status {status}"
        may_be_early = not noted.reached_last and settings[EXIT] != "any"
        return seen._replace(
            causes=(Diagnostic(Severity.NOTE, "stopped", message, place),),
            stopped_early=place if may_be_early and is_early(self._case, line) else None,
        )


def _taken(buffer: bytearray, as_text: Callable[[bytearray], str]) -> str:
    text = as_text(buffer) if buffer else ""
    buffer.clear()
    return text


def _final(text: str) -> str:
    return visible(text).rstrip("\n")


def _no_seconds(_: Observation) -> float:
    raise Refused("'seconds' has no value, since the program was still running")


def _exit_status(seen: Observation) -> int:
    if seen.exit_status is None:
        raise Refused("'exit_status' has no value, since the program was still running")
    return seen.exit_status


def is_early(case: Case, line: int) -> bool:
    """Whether `set -e` stopped the command before its last statement, given the line it noted."""
    script, settings = read(shape_of(case.command)), case.settings
    *above, failed = script.text.split("\n")[:line]
    start = sum(len(text) + 1 for text in above)
    below = start + len(failed) + 1
    unreached = [each for each in script.statements if each.start >= below]
    if not unreached or (settings[EXIT] and _is_tripwire(script, unreached)):
        return False
    exits = [call.start for call in script.calls_of("exit", "exec")]
    if settings[SHELL] == "sh":
        # It notes each statement as it begins, and so cannot tell an `exit` from a failure.
        end = max((each.end for each in script.statements if each.start < below), default=0)
        if settings[SOURCE] or any(offset < end for offset in exits):
            return False
    # `(exit 1)` is how a case leaves a shared shell alive.
    in_brackets = (at for at in exits if script.text[:at].rstrip().endswith("("))
    return not (settings[ONE_SHELL] and any(start <= at < below for at in in_brackets))


def _is_tripwire(script: Script, statements: list[Statement]) -> bool:
    """Whether the statements are plain `echo`s, which only show that the command stopped."""
    texts = [script.text[each.start : each.end] for each in statements]
    if len(texts) > 1 and texts[-1] in ("exit", "exit 0"):
        texts.pop()
    return all(map(_is_plain_echo, texts))


def _is_plain_echo(text: str) -> bool:
    """Whether the statement is one `echo` with its arguments, and no operator."""
    calls = read(text).calls
    if [(call.name, call.start) for call in calls] != [("echo", 0)]:
        return False
    return text.split() == " ".join(["echo", *(word.text for word in calls[0].arguments)]).split()
