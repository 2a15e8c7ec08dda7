"""Learn the secrets that a case captures or binds, and the credentials in a response's JSON.

They are learned before the output is shown. A page's token, the words of an error and a value that
the case itself spells out are not taken for secrets.
"""

from collections.abc import Callable

from cctr.check.verdict import Judgement, salvaged
from cctr.drivers.shell.computed_secrets import may_set_secret
from cctr.engine.case.task import CaseScope
from cctr.model.document import Capture
from cctr.model.observation import Cause, Observation


def secrets_of(task: CaseScope) -> "CaseSecrets | None":
    is_possible = task.secret_names or task.scope.run.options.stream
    return CaseSecrets(task) if is_possible else None


def learn_cuts(task: CaseScope, observation: Observation, judgement: Judgement) -> None:
    """Hide the parts of a secret that placeholders took, which would not be found alone."""
    case, redactor = task.case, task.scope.run.redactor
    if redactor.reach and (names := {p.name for p in case.block if isinstance(p, Capture)}):
        # Cleanup shows even what was captured from an output that does not match.
        found = salvaged(case, observation, task.context, judgement)
        values = (value.text for name, value in found.captures.items() if name in names)
        redactor.add_cuts(observation.output, filter(None, values))


class CaseSecrets:
    """The secret captures and `let`s of a case. Its driver learns the shell's variables."""

    def __init__(self, task: CaseScope) -> None:
        self._task = task
        case, declared = task.case, task.secret_names
        self._captures = [p for p in case.block if isinstance(p, Capture) and p.name in declared]
        self._lets = {line.binds for line in case.text.constraints if line.binds in declared}
        self._names = self._lets | {capture.name for capture in self._captures}
        # Streamed output is held back if it may show a secret before that is known.
        self.may_come = task.scope.run.options.stream and (may_set_secret(task) or self._names)

    def learn(self, observation: Observation, judgement: Judgement) -> bool:
        """Learn the secrets of an attempt, and say whether its output is now safe to show."""
        if not self._names:
            return True
        if observation.cut_short is Cause.LIMIT:
            return False
        return self._learn_values(observation, judgement) or observation.is_empty

    def _learn_values(self, observation: Observation, judgement: Judgement) -> bool:
        case = self._task.case
        found = salvaged(case, observation, self._task.context, judgement)
        values = {name: list(found.members.get(name, {}).values()) for name in self._names}
        for name, members in values.items():
            members += [found.captures[name]] if name in found.captures else []
            for value in members:
                self._task.scope.run.redactor.add(name, value.text or "", in_part=True)
        # In an output of another shape, a lone placeholder may have taken the wrong line.
        lines = set(map(str.strip, case.text.expected.split("\n")))
        is_doubtful = any(
            part.source in lines and part.name not in judgement.captures for part in self._captures
        )
        return not is_doubtful and all(values.values()) and self._lets.isdisjoint(found.unbound)


OnOutput = Callable[[int, bytes], None]


def learn_tokens(task: CaseScope, beginning: str, lines: str) -> None:
    """Hide the credentials in some lines of an output that has this beginning."""
    text, declared = task.case.text, task.secret_names
    for name, value in task.case.action.credentials_in(beginning, lines, declared):
        # What the case spells out is test data, and its failure should show it.
        if name in declared or not (value in text.command or value in text.expected):
            task.scope.run.redactor.add(name, value, in_part=name in declared)


def learning_tokens(task: CaseScope, feed: OnOutput) -> OnOutput:
    """`feed`, wrapped so that the credentials in each line are learned before it is shown."""
    beginning, unfinished = "", bytearray()

    def learn_and_feed(stream: int, piece: bytes) -> None:
        nonlocal beginning
        lines, newline, rest = piece.rpartition(b"\n")
        if newline:
            text = (unfinished + lines).decode(errors="backslashreplace")
            beginning = beginning or text
            learn_tokens(task, beginning, text)
            unfinished.clear()
        unfinished.extend(rest)
        feed(stream, piece)

    return learn_and_feed
