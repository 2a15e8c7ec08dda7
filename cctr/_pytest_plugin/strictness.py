"""Under `--cctr-strict`, fail a session that checked nothing, as the command does."""

import pytest

from cctr.model.plan import Role
from cctr.model.result import Status
from cctr.model.tally import Tally

_MESSAGE = "no cctr case was checked, since they were skipped (--cctr-strict)"


class Strictness:
    """It reads pytest's reports, which are all that the controller of xdist gets to see."""

    def __init__(self) -> None:
        self._tally = Tally()
        self._has_failed = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for role, status in getattr(report, "cctr_outcomes", ()):
            self._tally.statuses[Status(status)] += 1
            if Role(role) is Role.TEST:
                self._tally.test_statuses.add(Status(status))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.exitstatus == pytest.ExitCode.OK and self._tally.skipped_everything():
            session.exitstatus, self._has_failed = pytest.ExitCode.TESTS_FAILED, True

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if self._has_failed:
            terminalreporter.write_line(f"ERROR: {_MESSAGE}", red=True)
