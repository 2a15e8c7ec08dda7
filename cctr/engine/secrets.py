"""Learn the secrets that come into being while a case runs."""

import os
import re
from contextlib import suppress

from cctr.check.text import salvage
from cctr.check.verdict import Judgement
from cctr.directives.comparing import JSON
from cctr.directives.shells import ONE_SHELL, SOURCE
from cctr.drivers.script import read_watched
from cctr.engine.environment import read_text
from cctr.engine.task import CaseScope
from cctr.model.document import Capture
from cctr.model.observation import Cause, Observation, Refused
from cctr.redact import sounds_secret

_ASSIGNMENT = re.compile(r"(?a)\b([A-Za-z_]\w*):?=")


def secrets_of(task: CaseScope) -> "CaseSecrets | None":
    settings = task.case.settings
    is_possible = task.secret_names or SOURCE in settings or ONE_SHELL in settings
    return CaseSecrets(task) if is_possible else None


class CaseSecrets:
    """The secrets that a case may bring: captures, and variables that outlast its shell code."""

    def __init__(self, task: CaseScope) -> None:
        self._task = task
        case, declared = task.case, task.scope.suite.secrets
        self.captures = [p for p in case.block if isinstance(p, Capture) and p.name in declared]
        scripts = [case.text.command] if case.settings[ONE_SHELL] else []
        for path in case.settings[SOURCE]:
            # The shell says best what is wrong with the file.
            with suppress(Refused):
                scripts += [read_text(path)] if os.path.isfile(path) else []
        assigned = (name for script in scripts for name in _ASSIGNMENT.findall(script))
        self.variables = tuple({n: 0 for n in assigned if n in declared or sounds_secret(n)})
        task.watched = self.variables
        self.may_come = bool(self.captures or self.variables)

    def learn(self, observation: Observation, judgement: Judgement) -> bool:
        """Whether the output is safe to show once the secrets are hidden in it."""
        suite = self._task.scope.suite
        if self.variables:
            for variable in read_watched(self._task.scratch):
                suite.run.redactor.add_environment(variable, suite.secrets)
        if not self.captures:
            return True
        if observation.cut_short is Cause.LIMIT:
            return False
        return self._learn_captures(observation, judgement) or not observation.output

    def _learn_captures(self, observation: Observation, judgement: Judgement) -> bool:
        case, context, file = self._task.case, self._task.context, self._task.scope
        found = judgement.captures
        if not found and not case.settings[JSON]:
            try:
                found = salvage(case, observation, context)
            except Refused:
                return False
        for capture in self.captures:
            if capture.name in found:
                file.run.redactor.add(capture.name, found[capture.name].text or "")
        # In an output of another shape, a lone placeholder may have taken the wrong line.
        lines = set(map(str.strip, case.text.expected.split("\n")))
        is_sure = judgement.captures or not any(part.source in lines for part in self.captures)
        return bool(is_sure) and all(capture.name in found for capture in self.captures)
