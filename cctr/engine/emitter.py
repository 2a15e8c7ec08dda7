"""The one way out of the engine: it hides the secrets in events, and counts their verdicts."""

import errno
import signal
import threading
from collections.abc import Iterable

from cctr.model.events import CaseFinished, Event, Problem, Subscriber
from cctr.model.plan import Binding
from cctr.model.source import Diagnostic, Severity, Span
from cctr.model.tally import Tally
from cctr.process.control import Control
from cctr.redact import Redactor


class Emitter:
    """A function that sends each event to all subscribers, with its secrets hidden.

    A subscriber that fails is dropped, since teardown must run whatever becomes of a report.
    """

    def __init__(
        self, subscribers: Iterable[Subscriber], control: Control, redactor: Redactor | None = None
    ) -> None:
        self.redactor = redactor or Redactor()
        self.tally = Tally()
        self.lost_subscriber = False
        self._subscribers = list(subscribers)
        self._control = control
        self._lock = threading.RLock()

    def __call__(self, event: Event) -> None:
        self.send_hidden(self.redactor.hide_within(event))

    def unless_secret(self, value: Binding) -> Binding | None:
        """The value, or None if it holds a secret. Half hidden, it would name something else."""
        return value if self.redactor.hide_within(value) == value else None

    def send_hidden(self, event: Event) -> None:
        """Send an event whose secrets are hidden already."""
        with self._lock:
            if isinstance(event, CaseFinished | Problem):
                self.tally.add(event)
            failures = []
            for subscriber in self._subscribers:
                try:
                    subscriber(event)
                except Exception as error:
                    failures.append(error)
                    self._subscribers = [s for s in self._subscribers if s is not subscriber]
            for failure in failures:
                self._report(failure)

    def _report(self, error: Exception) -> None:
        self.lost_subscriber = True
        if (
            isinstance(error, OSError)
            and error.errno in (errno.EPIPE, errno.EIO)
            and not error.filename
        ):
            self._control.request_stop(signal.SIGPIPE)
            return
        cause = f"a report could not be written: {error or type(error).__name__}"
        self(Problem(Diagnostic(Severity.ERROR, "report", cause, Span(""))))
