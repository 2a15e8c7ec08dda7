"""The services of a suite: who owns each, whether they live, and their end."""

import time
from collections.abc import Callable, Iterator
from itertools import count

from cctr.drivers.protocol import Service
from cctr.model.source import Span
from cctr.process.lifetime import Lifetime
from cctr.redact import Redactor

# A service that the last command brought down may take this long to be gone.
_DYING_SECONDS = 0.1
_LOG_LENGTH = 2000


class Services:
    def __init__(self, redactor: Redactor, error: Callable[[str, str, Span, str], None]) -> None:
        self._redactor = redactor
        self._error = error
        self._all: list[Service] = []
        self._logs: dict[str, Iterator[int]] = {}

    def __iter__(self) -> Iterator[Service]:
        return iter(self._all)

    def add(self, service: Service) -> None:
        self._all.append(service)

    def named(self, name: str) -> list[Service]:
        return [service for service in self._all if service.name == name]

    def log_path(self, directory: str, name: str) -> str:
        number = next(self._logs.setdefault(name, count(1)))
        return f"{directory}/{name}-{number}.log" if number > 1 else f"{directory}/{name}.log"

    def report_faults(self) -> None:
        for service in self._all:
            if not service.starter:
                continue
            for message, hint in service.complaints():
                self._error("service", message, service.starter.case.info.span, hint)
            if fault := service.fault():
                service.stop()
                log = self._redactor.excerpt(service.logged(), _LOG_LENGTH, is_cut=True)
                hint = f"its log:\n{log}" if log else "its log is empty"
                message = f"the service '{service.name}' {fault}"
                self._error("service", message, service.starter.case.info.span, hint)

    def report_last_faults(self) -> None:
        """Once a service has been told to stop, nobody can tell that it was dying anyway."""
        time.sleep(_DYING_SECONDS)
        self.report_faults()

    def stop(self, file: Lifetime | None = None) -> None:
        """Stop those that one file started, or all, the newest first."""
        owned = [s for s in self._all if s.starter and file in (None, s.starter.file)]
        if any(service.is_running for service in owned):
            self.report_last_faults()
        for service in reversed(owned):
            service.stop()
