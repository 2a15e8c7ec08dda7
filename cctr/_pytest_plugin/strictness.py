"""Under `--cctr-strict`, fail a session that checked nothing, as the command does."""

import pytest

from cctr.model.plan import Role
from cctr.model.result import Status
from cctr.model.tally import Tally

_ONLY_LISTING = ("collectonly", "setuponly", "setupplan", "showfixtures", "show_fixtures_per_test")


class Strictness:
    """It reads pytest's reports, which are all that the controller of xdist gets to see."""

    def __init__(self) -> None:
        self._tally = Tally()
        self._cause = ""

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for role, status in getattr(report, "cctr_outcomes", ()):
            self._tally.statuses[Status(status)] += 1
            if Role(role) is Role.TEST:
                self._tally.test_statuses.add(Status(status))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        is_listing = any(session.config.getoption(name, False) for name in _ONLY_LISTING)
        if session.exitstatus != pytest.ExitCode.OK or is_listing:
            return
        if not self._tally.statuses:
            self._cause = "none was collected or selected"
        elif self._tally.skipped_everything():
            self._cause = "they were skipped"
        if self._cause:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if self._cause:
            message = f"ERROR: no cctr case was checked, since {self._cause} (--cctr-strict)"
            terminalreporter.write_line(message, red=True)
