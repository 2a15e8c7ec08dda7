"""The services that a scope has started: their faults, their logs and their end."""

import threading
import time
from collections.abc import Callable, Iterator
from itertools import count

from cctr.drivers.protocol import Service
from cctr.model.source import Span
from cctr.redact import Redactor

# A service that the last command brought down may take this long to be gone.
_DYING_SECONDS = 0.1
_LOG_LENGTH = 2000


class Services:
    """The services that one scope owns. Its cases also see those of the `outer` scopes."""

    def __init__(
        self,
        redactor: Redactor,
        error: Callable[[str, str, Span, str], None],
        outer: "Services | None" = None,
    ) -> None:
        self._redactor = redactor
        self._error = error
        self._outer = outer
        self.own: list[Service] = []
        self._logs: dict[str, Iterator[int]] = {}
        self._lock = threading.Lock()

    def __iter__(self) -> Iterator[Service]:
        return iter([*self._outer, *self.own] if self._outer else self.own)

    def named(self, name: str) -> list[Service]:
        return [service for service in self if service.name == name]

    def log_path(self, directory: str, name: str) -> str:
        number = next(self._logs.setdefault(name, count(1)))
        return f"{directory}/{name}-{number}.log" if number > 1 else f"{directory}/{name}.log"

    def report_faults(self) -> None:
        if self._outer:
            self._outer.report_faults()
        for service in self.own:
            with self._lock:
                self._report(service)

    def _report(self, service: Service) -> None:
        if not service.starter:
            return
        span = service.starter.case.info.span
        for message, hint in service.complaints():
            self._error("service", message, span, hint)
        if fault := service.fault():
            service.stop()
            log = self._redactor.excerpt(service.logged(), _LOG_LENGTH, is_cut=True)
            hint = f"its log:\n{log}" if log else "its log is empty"
            self._error("service", f"the service '{service.name}' {fault}", span, hint)

    def report_last_faults(self) -> None:
        """Report faults after a short wait, since stopping a dying service would hide its death."""
        time.sleep(_DYING_SECONDS)
        self.report_faults()

    def stop(self) -> None:
        """Stop the services, the newest first. Those of a killed run are left to recovery."""
        started = [service for service in self.own if service.starter]
        if any(service.is_running for service in started):
            self.report_last_faults()
        for service in reversed(started):
            service.stop()
