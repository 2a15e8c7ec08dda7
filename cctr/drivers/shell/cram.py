"""The driver of cram files: one `sh` reads all commands, with a mark printed before each."""

import os
import re
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress

from cctr.drivers.protocol import Task
from cctr.drivers.shell.observer import ending
from cctr.model.observation import Cause, Observation
from cctr.model.source import Diagnostic, Span, warning
from cctr.process.child import Child, Collected, Launch, Limits
from cctr.syntax.cram_lines import PROMPT, CramFile, CramRun, Printed, read_cram, shown

_SKIPPED = 80
_FIXED_VARIABLES = {
    "LANG": "C", "LC_ALL": "C", "LANGUAGE": "C", "TZ": "GMT", "COLUMNS": "80", "CDPATH": "",
    "GREP_OPTIONS": "",
}  # fmt: skip
_READS_THE_SCRIPT = "a command read the commands that follow it as its input; give it '< /dev/null'"


def observe(task: Task, limits: Limits) -> Observation:
    file = read_cram(task.case.parsed)
    launch, mark = _launch(task), f"CCTR{os.urandom(8).hex()}".encode()
    if limits.on_output:
        limits = limits._replace(on_output=_without_marks(limits.on_output, mark))
    stream, _, status, cut_short = _run(task, launch, _script(file, mark), limits)
    output = shown(re.sub(mark + rb".*\n?", b"", stream)).rstrip("\n")
    try:
        printed = tuple(_split(bytes(stream), mark, len(file.starts) + 1))
    except (ValueError, IndexError):
        printed = ()
    reached = max((piece.next_command or 0 for piece in printed), default=0)
    if cut_short:
        problem = ending("", status, cut_short, limits).problem
        problem += _where(file, reached) if printed else ""
        return Observation(output, cut_short=cut_short, problem=problem)
    if status == _SKIPPED:
        return Observation(output, skip_reason=f"it exited with {_SKIPPED}")
    if not printed:
        return Observation(output, cut_short=Cause.ERROR, problem=_READS_THE_SCRIPT)
    run = CramRun(printed, os.fsencode(launch.environment["TMPDIR"]))
    remarks = tuple(_unchecked(file, reached, status, task.case.info.file))
    return Observation(output, channels={"run": lambda _: run}, remarks=remarks)


def _launch(task: Task) -> Launch:
    """The shell, in a new directory that is named and placed as prysk's tests expect."""
    case = task.case
    folder, name = os.path.split(os.path.realpath(case.info.file))
    root = tempfile.mkdtemp(prefix="prysk-tests-", dir=task.scratch)
    work, temporary = os.path.join(root, os.path.basename(case.info.file)), f"{root}/tmp"
    os.mkdir(work)
    os.mkdir(temporary)
    shell = case.text.command
    environment = {
        **task.environment,
        **_FIXED_VARIABLES,
        "TESTDIR": folder,
        "TESTFILE": name,
        "TESTSHELL": shell,
        "PWD": work,
        **dict.fromkeys(("PRYSK_TEMP", "CRAMTMP"), root),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), temporary),
    }
    return Launch(shell, [shell, "-"], work, environment)


def _script(file: CramFile, mark: bytes) -> bytes:
    """The script of all commands. Each mark takes one line, so line numbers are those of cram."""
    lines = []
    for number in range(len(file.starts) + 1):
        lines += [line[len(PROMPT) :] for line in file.command(number)]
        lines.append(b"echo %s %d $?" % (mark, number + 1))
    return b"\n".join([*lines, b""])


def _run(task: Task, launch: Launch, script: bytes, limits: Limits) -> Collected:
    reader, writer = os.pipe()

    def feed() -> None:
        with suppress(OSError), open(writer, "wb") as pipe:
            pipe.write(script)

    try:
        threading.Thread(target=feed, daemon=True).start()
        child = Child(launch, task.leftovers, reader, is_merged=True)
    finally:
        os.close(reader)
    try:
        return child.collect(limits, to_the_end=True)
    except BaseException:
        child.stop(limits._replace(on_output=None))
        raise
    finally:
        child.close()


def _split(stream: bytes, mark: bytes, last: int) -> Iterator[Printed]:
    """What each command printed. Raises ValueError or IndexError at a mark that is not ours."""
    # Cram drops the last byte, so what an EXIT trap prints reads as if it had no line end.
    *pieces, rest = re.split(mark + rb"([^\r\n]*)(?:\r\n?|\n|\Z)", stream[:-1])
    for output, words in zip(pieces[::2], map(bytes.split, pieces[1::2]), strict=True):
        if not 0 < int(words[0]) <= last:
            raise ValueError(words[0])
        yield Printed(output, int(words[1]), int(words[0]))
    yield Printed(rest)


def _where(file: CramFile, number: int) -> str:
    if number > len(file.starts):
        return ", after the last command: cram waits for all that hold its output open"
    return f", in the command at line {file.starts[number - 1] + 1}" if number else ""


def _unchecked(file: CramFile, reached: int, status: int | None, path: str) -> Iterator[Diagnostic]:
    """Diagnostics for silent commands that ended the shell or never ran, which cram passes."""
    hint = "'exit', 'exec' and a failure under 'set -e' end it; to give a status, write (exit 1)"
    if reached < len(file.starts):
        message = "the shell never came to this command"
        yield warning("not-run", message, Span(path, file.starts[reached] + 1), hint)
    elif reached == len(file.starts) and status:
        message = f"the shell ended in this command with status {status}, which cram does not check"
        yield warning("nonzero-exit", message, Span(path, file.starts[-1] + 1), hint)


def _without_marks(
    on_output: Callable[[int, bytes], None], mark: bytes
) -> Callable[[int, bytes], None]:
    """Pass on whole lines, so that no mark is cut in two."""
    held = bytearray()

    def feed(stream: int, piece: bytes) -> None:
        lines, end, rest = piece.rpartition(b"\n")
        if end:
            on_output(stream, re.sub(mark + rb".*\n", b"", bytes(held) + lines + end))
            held.clear()
        held.extend(rest)

    return feed
