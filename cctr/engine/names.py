"""The values that reach beyond one file: from setup to the tests, and from all to teardown."""

from cctr.directives.environment import ENV
from cctr.directives.services import PORT
from cctr.engine.emitter import Emitter
from cctr.model.document import names_of
from cctr.model.events import Captured
from cctr.model.plan import Binding, Case, Role, Suite


def names_for_step(case: Case) -> set[str]:
    """All that a step of teardown can make use of, even if it can run without."""
    in_variables = (name for variable in case.settings[ENV] for name in names_of(variable.value))
    return {*case.uses, *in_variables, *(port.name for port in case.settings[PORT])}


class SuiteNames:
    def __init__(self, suite: Suite, emit: Emitter) -> None:
        self._suite = suite.name
        self._emit = emit
        steps = suite.teardown.cases if suite.teardown else ()
        self._for_teardown = {name for step in steps for name in names_for_step(step)}
        self.used = self._for_teardown.union(*{case.uses for case in suite.cases()})
        self.of_setup: dict[str, Binding] = {}
        # The last value of each name that teardown uses.
        self.latest: dict[str, Binding] = {}
        # For each name without a value, the case that should have given it one and what it did.
        self.lost: dict[str, str] = {}

    def for_file(self, role: Role) -> dict[str, Binding]:
        if role is Role.TEST:
            return dict(self.of_setup)
        return self.of_setup if role is Role.SETUP else self.latest

    def remember(self, name: str, value: Binding) -> None:
        if name in self._for_teardown and self.latest.get(name) != value:
            self.latest[name] = value
            is_secret = self._emit.redactor.hide_within(value) != value
            self._emit.send_hidden(Captured(self._suite, name, None if is_secret else value))
