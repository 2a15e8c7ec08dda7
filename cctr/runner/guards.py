"""The settings of this process that a run depends on: signals and garbage collection."""

import gc
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from cctr.process.control import Control
from cctr.runner.invocation import UsageError


def is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def owning_the_process(control: Control) -> Iterator[None]:
    """All guards, for a process that does nothing but run."""
    # The plan lives as long as the run, so the collector need never look through it.
    gc.freeze()
    gc.enable()
    with handling_signals(control), keeping_exit_statuses():
        yield


@contextmanager
def handling_signals(control: Control) -> Iterator[None]:
    """Turn signals into requests to stop. Under `nohup`, SIGHUP stays ignored."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    with ExitStack() as undo:
        for number in numbers:
            undo.callback(signal.signal, number, signal.signal(number, control.request_stop))
        blocked = signal.pthread_sigmask(signal.SIG_UNBLOCK, numbers)
        undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, blocked)
        yield


@contextmanager
def interrupted_by_sigterm() -> Iterator[None]:
    """Let SIGTERM raise KeyboardInterrupt, as Ctrl-C does."""
    with ExitStack() as undo:
        if is_main_thread() and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            undo.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)
        yield


@contextmanager
def keeping_exit_statuses() -> Iterator[None]:
    """Where SIGCHLD is ignored, or its handler reaps, every command seems to have exited 0."""
    handler = signal.getsignal(signal.SIGCHLD)
    with ExitStack() as undo:
        if handler is not signal.SIG_DFL:
            if handler is None or not is_main_thread():
                raise UsageError(
                    "this program ignores or handles SIGCHLD, so exit statuses would be lost;"
                    " run cctr on the main thread, or as a command"
                )
            # The host's own children may end meanwhile.
            undo.callback(signal.raise_signal, signal.SIGCHLD)
            undo.callback(signal.signal, signal.SIGCHLD, handler)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        yield
