"""Learn the secrets that come into being while a case runs."""

from cctr.check.text import salvage
from cctr.check.verdict import Judgement
from cctr.directives.comparing import JSON
from cctr.drivers.watch import may_set_secret
from cctr.engine.task import CaseScope
from cctr.model.document import Capture
from cctr.model.observation import Cause, Observation, Refused


def secrets_of(task: CaseScope) -> "CaseSecrets | None":
    is_possible = task.secret_names or task.scope.run.options.stream
    return CaseSecrets(task) if is_possible else None


class CaseSecrets:
    """The secrets that a case may bring. Its driver learns those of shell variables itself."""

    def __init__(self, task: CaseScope) -> None:
        self._task = task
        declared = task.secret_names
        self.captures = [
            p for p in task.case.block if isinstance(p, Capture) and p.name in declared
        ]
        # Streamed output is held back if it may show a secret before that is known.
        self.may_come = task.scope.run.options.stream and (may_set_secret(task) or self.captures)

    def learn(self, observation: Observation, judgement: Judgement) -> bool:
        """Whether the output is safe to show once the secrets are hidden in it."""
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
