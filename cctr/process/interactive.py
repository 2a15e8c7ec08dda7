"""Open a shell that the person types into, and end it and all its jobs at a deadline."""

import os
import shlex
import signal
import subprocess
import termios
import tty
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from tempfile import TemporaryDirectory

from cctr.process.child import Launch, poll, start
from cctr.process.pty import Pty
from cctr.process.stopping import Leftovers, stop_session

_STDIN = 0
_TURN_SECONDS = 0.01
_READ_SIZE = 1 << 16
# The shells that can be given a start-up file, and the options that make them read no other.
_OPTIONS = {"bash": '--rcfile "$ENV" -i', "zsh": "-d -i", "sh": "-i", "dash": "-i", "ksh": "-i"}
# Without the user's own settings, the shell would cut their history file to its default size.
_SETTINGS = "set +eu; HISTFILE=/dev/null; PS1='(held) $ '\n"


def can_source(shell: str) -> bool:
    return os.path.basename(shell) in _OPTIONS


def run_shell(
    shell: str,
    directory: str,
    environment: Mapping[str, str],
    sources: Iterable[str],
    goes_on: Callable[[], bool],
    on_piped_output: Callable[[bytes], None],
) -> None:
    """Run the shell until it ends or `goes_on` is false.

    The user's own start-up files are not read, since they could replace the environment. Without
    a terminal, the shell takes lines of standard input and `on_piped_output` gets what it prints.
    """
    with TemporaryDirectory(prefix="cctr-hold-") as folder:
        start_up = os.path.join(folder, ".zshrc")
        with open(start_up, "w", encoding="utf-8", errors="surrogateescape") as file:
            file.writelines(f". {shlex.quote(os.path.abspath(path))}\n" for path in sources)
            file.write(f"unset ENV ZDOTDIR; {_SETTINGS}")
        command = f"exec {shlex.quote(shell)} {_OPTIONS.get(os.path.basename(shell), '')}"
        terminal = {name: os.environ[name] for name in ("TERM",) if name in os.environ}
        variables = {**terminal, **environment, "ENV": start_up, "ZDOTDIR": folder}
        launch = Launch("/bin/sh", ["sh", "-c", command], directory, variables)
        if os.isatty(_STDIN):
            _on_terminal(launch, goes_on)
        else:
            _on_pipes(launch, goes_on, on_piped_output)


def _on_terminal(launch: Launch, goes_on: Callable[[], bool]) -> None:
    """Run the shell on a terminal of its own, so its jobs can be found and it alone gets Ctrl-C."""
    with ExitStack() as undo:
        screen = undo.enter_context(open(os.ttyname(_STDIN), "wb"))

        def show(piece: bytes) -> None:
            screen.write(piece)
            screen.flush()

        leftovers = Leftovers()
        undo.callback(leftovers.stop)
        undo.callback(_restore, termios.tcgetattr(_STDIN))
        size = os.get_terminal_size(_STDIN)
        terminal = Pty(launch, (size.columns, size.lines), leftovers, show)
        undo.callback(terminal.close)
        undo.callback(terminal.stop, signal.SIGHUP)
        tty.setraw(_STDIN, termios.TCSANOW)
        while terminal.status() is None and goes_on():
            if poll([_STDIN], 0):
                if not (keys := os.read(_STDIN, _READ_SIZE)):
                    return
                terminal.untyped += keys
            if size != (size := os.get_terminal_size(_STDIN)):
                terminal.resize(size.columns, size.lines)
            terminal.exchange(_TURN_SECONDS)


def _restore(modes: list[object]) -> None:
    # The terminal may be gone.
    with suppress(termios.error):
        termios.tcsetattr(_STDIN, termios.TCSADRAIN, modes)  # type: ignore[arg-type]


def _on_pipes(launch: Launch, goes_on: Callable[[], bool], show: Callable[[bytes], None]) -> None:
    with start(launch, _STDIN, subprocess.PIPE, subprocess.STDOUT) as process:
        assert process.stdout
        output = process.stdout.fileno()

        def pass_on(seconds: float) -> bool:
            piece = os.read(output, _READ_SIZE) if poll([output], seconds) else b""
            show(piece)
            return process.poll() is None

        try:
            while pass_on(_TURN_SECONDS) and goes_on():
                pass
        finally:
            stop_session(process.pid, signal.SIGHUP, pass_on)
        pass_on(0)
