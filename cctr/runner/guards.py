"""The settings of this process that a run depends on: signals, the collector, the journal."""

import gc
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext

from cctr.cache import journal_directory
from cctr.engine.options import Options
from cctr.model.events import Subscriber
from cctr.model.plan import Plan
from cctr.process.control import Control
from cctr.runner.invocation import UsageError


def is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def owning_the_process(control: Control) -> Iterator[None]:
    """Set up signals and the garbage collector for a process that does nothing but run."""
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
def keeping_steps_interruptible() -> Iterator[None]:
    """If this process ignores SIGINT, as a background job does, keep commands from inheriting that.

    Otherwise a step that times out could not be asked to save its state.
    """
    with ExitStack() as undo:
        if is_main_thread() and signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
            signal.signal(signal.SIGINT, lambda *_: None)
            undo.callback(signal.signal, signal.SIGINT, signal.SIG_IGN)
        yield


@contextmanager
def keeping_exit_statuses() -> Iterator[None]:
    """Restore the default for SIGCHLD. Otherwise every command could seem to have exited 0."""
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


@contextmanager
def keeping_a_journal(
    plan: Plan, paths: Iterable[str], options: Options, note: Callable[[str], object]
) -> Iterator[tuple[Options, list[Subscriber]]]:
    """Keep a journal if the plan has teardown, and give the options and subscriber for that.

    It first gives `note` what earlier runs have left of the same suites.
    """
    may_owe, directory = any(s.may_owe for s in plan.with_shared().suites), journal_directory()
    if not (may_owe or (os.access(f"{directory}/", os.R_OK) and os.listdir(directory))):
        yield options, []
        return
    from cctr.recovery.journal import Journal, notes_on_earlier_runs

    def complain(error: OSError) -> None:
        cause = f"no journal can be kept in {directory}: {error.strerror or error}"
        note(cause if options.log else f"{cause}\nWithout --events, this run cannot be recovered.")

    for text in notes_on_earlier_runs(plan, paths):
        note(text)
    try:
        journal = Journal(plan, options.log, complain) if may_owe else None
    except OSError as error:
        journal = None
        complain(error)
    with closing(journal) if journal else nullcontext():
        yield (
            options._replace(journal=journal.path if journal else None),
            [journal] if journal else [],
        )
