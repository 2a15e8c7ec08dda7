"""`--hold`: at a failed case, ask the person what to do while everything still stands.

`r` reads only the held case anew, so later cases run as they were when the run began. The shell of
`s` reads none of the user's start-up files, which could change the case's variables.
"""

import os
import re
import time

from cctr.authoring.update import Updater, inspect
from cctr.check.verdict import Judged, Remarks
from cctr.engine.case.stream import LineStream
from cctr.engine.options import HeldCase
from cctr.engine.scope.visible_names import names_for_step
from cctr.model import events
from cctr.model.limits import show_duration
from cctr.model.observation import Refused
from cctr.model.plan import Case, CaseInfo, File, Plan, Suite
from cctr.model.sequences import hunks
from cctr.model.source import Severity
from cctr.plan.build import build_plan
from cctr.plan.discover import STDIN
from cctr.process.interactive import can_source, run_shell
from cctr.report.summary import error_lines
from cctr.runner.invocation import Invocation, UsageError
from cctr.runner.planning import known_secrets, planned
from cctr.runner.session import Session, User

_CHOICES = {
    "run again": "run the case again, as its file now has it",
    "shell": "open a shell in the case's directory, with its environment and captures",
    "update": "take the output as expected, and run the case again",
    "continue": "count the failure and go on",
    "quit": "stop, and tear down",
}
# Linux takes 128 KiB in one variable, and a character may need four bytes.
_LONGEST_VALUE = 30_000


def main(invocation: Invocation, user: User, hold: float) -> int:
    if STDIN in invocation.selection.paths:
        raise UsageError("--hold reads its answers from standard input; give the cases as a file")
    options = invocation.options._replace(jobs=1)
    invocation = invocation._replace(options=options, in_name_order=True)
    session = Session(invocation, planned(invocation), user)
    dialogue = _Dialogue(session, user, hold)
    inspectors = (*options.inspectors, dialogue.remember)
    session.options = session.options._replace(holder=dialogue, inspectors=inspectors)
    return session.execute(dialogue)


class _Dialogue:
    """Asks at each failed case, and does what the answer says. It also subscribes to the run."""

    def __init__(self, session: Session, user: User, seconds: float) -> None:
        assert session.options.redactor
        self._redactor = session.options.redactor
        self._session = session
        self._user = user
        self._seconds = seconds
        self._wants_answers = True
        self._versions = _Versions(session.selection.paths)
        self._judged: Judged | None = None
        # The rules of `-u` depend on what has happened in the run.
        self._history: list[events.Event] = []

    def __call__(self, event: events.Event) -> None:
        if not isinstance(event, events.Output | events.Waiting | events.AttemptFailed):
            self._history.append(event)

    def remember(self, judged: Judged) -> None:
        self._judged = judged

    def is_asking(self) -> bool:
        return self._wants_answers and not self._session.control.signal

    def decide(self, held: HeldCase) -> Case | None:
        """The case to run next, or None if the failure stands."""
        try:
            while self.is_asking() and (answer := self._ask()) not in ("continue", None):
                try:
                    if answer == "shell":
                        self._open_shell(held)
                        continue
                    if answer == "update":
                        self._update(held)
                    return self._versions.to_run(self._replanned(), held.case)
                except Refused as refused:
                    self._say(str(refused))
        except OSError:
            # Nobody can answer once the terminal is gone.
            self._stop()
        return None

    def _ask(self) -> str | None:
        question = f"Held for {show_duration(self._seconds)}."
        try:
            answer = self._user.ask(question, _CHOICES, self._session.control, self._seconds)
        except TimeoutError:
            self._time_is_up()
            return None
        if answer == "quit":
            self._stop()
            return None
        self._wants_answers = answer is not None
        return answer

    def _time_is_up(self) -> None:
        self._stop()
        self._say(f"No answer for {show_duration(self._seconds)}, so the run stops and tears down.")

    def _stop(self) -> None:
        self._wants_answers = False
        self._session.control.halted = True

    def _say(self, text: str) -> None:
        self._user.tell(self._redactor.hide(text))

    def _replanned(self) -> Plan:
        plan = build_plan(self._session.selection.paths)
        known_secrets(plan, self._redactor)
        return plan

    def _last_attempt(self, case: Case) -> Judged | None:
        judged = self._judged
        return judged if judged and judged.case.info.key == case.info.key else None

    def _update(self, held: HeldCase) -> None:
        """Rewrite what the case expects by the rules of `-u`, or raise Refused with the reason."""
        plan, judged = self._replanned(), self._last_attempt(held.case)
        if not judged or held.case.info.debt:
            raise Refused("not updated: there is no output to take, or no block to put it in")
        case = self._versions.found_in(plan, held.case.info)
        if _wording(case) != _wording(judged.case):
            raise Refused("not updated: the case was edited since it ran; 'r' runs it again")
        remarks = inspect(judged) or Remarks()
        said: list[events.Event] = list(map(events.Problem, remarks.diagnostics))
        if remarks.revision:
            updater = Updater(plan)
            for event in self._history:
                updater(event)
            failures = [event.result for event in self._history if isinstance(event, events.Held)]
            updater(events.Proposed(remarks.revision._replace(case=case.info)))
            updater(events.CaseFinished(failures[-1]._replace(case=case.info)))
            updater.write(said.append, self._redactor.hide)
        paths = [event.path for event in said if isinstance(event, events.FileUpdated)]
        if not paths:
            reasons = [each.diagnostic.message for each in said if isinstance(each, events.Problem)]
            raise Refused("\n".join(reasons) or "not updated: its output is not why it failed")
        self._say(f"Updated {paths[0]}")
        # Without its cases, since the summary would take those for failures that were mended.
        if (update := events.FileUpdated(paths[0], ())) not in self._history:
            held.emit(update)

    def _open_shell(self, held: HeldCase) -> None:
        place, control = held.workplace(), self._session.control
        shell = os.environ.get("SHELL") or place.shell
        if place.sources and not can_source(shell):
            shell = place.shell
        values = dict(place.values)
        if judged := self._last_attempt(held.case):
            values |= {
                n: v.text for n, v in judged.judgement.captures.items() if v.text is not None
            }
        captures = {
            name: value
            for name, value in values.items()
            if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and name not in place.environment
            if len(value) <= _LONGEST_VALUE and not re.search("[\0\ud800-\udfff]", value)
        }
        if not os.path.isdir(place.directory):
            raise Refused(f"there is no shell to open: {place.directory} is gone")
        names = f", with {' '.join(f'${name}' for name in sorted(captures))}" if captures else ""
        self._say(f"A shell in {place.directory}{names}.")
        self._say(f"'exit' comes back here. It is ended after {show_duration(self._seconds)}.")
        deadline = time.monotonic() + self._seconds
        lines = LineStream(self._redactor, self._user.tell, control.interrupt, hold=False)
        try:
            run_shell(
                shell, place.directory, {**place.environment, **captures}, place.sources,
                lambda: time.monotonic() < deadline and not control.signal,
                lambda piece: lines.feed(0, piece),
            )  # fmt: skip
        except OSError as error:
            raise Refused(f"could not run {shell}: {error}") from None
        finally:
            lines.finish(is_cut=False, release=True)
        if time.monotonic() >= deadline:
            self._say("")
            self._time_is_up()


def _wording(case: Case) -> tuple[object, ...]:
    """What is written in a case, without the places where it stands."""
    text = case.text
    directives = [(directive.name, directive.arguments) for directive in text.directives]
    return text.command, text.expected, directives, [c.text for c in text.constraints], case.row


class _Versions:
    """Finds the cases of a run again after their files have been edited."""

    def __init__(self, paths: tuple[str, ...]) -> None:
        # Also the cases that were not selected, since a case is known by its neighbours.
        self._first = build_plan(paths)

    def found_in(self, plan: Plan, info: CaseInfo) -> Case:
        """The case as a later plan has it. If it has none, Refused says why."""
        before, after = _file_of(info, self._first)[1], _file_of(info, plan)[1]
        old, new = ([case.info.name for case in file.cases] for file in (before, after))
        number = _place_among(new, old, info.number)
        if number is None:
            raise Refused(f"{info.file} has no case '{old[info.number]}' any more")
        return after.cases[number]

    def to_run(self, plan: Plan, case: Case) -> Case:
        """The case as a later plan has it, under the identity that it has in the run."""
        info = case.info
        suite, file = _file_of(info, self._first)
        old, new = file.cases[info.number], self.found_in(plan, info)
        if info.debt:
            return _edited_debt(case, old, new)
        if lost := (old.defines - new.defines) & _needed_in(suite):
            raise Refused(f"the case no longer gives '{min(lost)}' a value, which the run needs")
        # Its name in the run has the values of ports.
        name = info.name if new.info.name == old.info.name else new.info.name
        return new._replace(info=info._replace(line=new.info.line, name=name))


def _file_of(case: CaseInfo, plan: Plan) -> tuple[Suite, File]:
    for suite in plan.with_shared().suites:
        for file in suite.all_files():
            if file.path == case.file:
                return suite, file
    errors = [found for found in plan.diagnostics if found.severity is Severity.ERROR]
    raise Refused("\n".join(error_lines(errors)) or f"{case.file} holds no case any more")


def _needed_in(suite: Suite) -> set[str]:
    steps = (step for case in suite.cases() for step in (case, *case.debts))
    return set().union(*map(names_for_step, steps))


def _place_among(new: list[str], old: list[str], index: int) -> int | None:
    """Where `old[index]` is now: the only one of its name, or what stands in its place."""
    if old.count(old[index]) == 1 == new.count(old[index]):
        return new.index(old[index])
    shift = 0
    for was, now in hunks(old, new):
        if was.start <= index < was.stop and len(old[was]) != len(new[now]):
            return None
        if was.stop <= index:
            shift = now.stop - was.stop
    return index + shift


def _edited_debt(step: Case, old: Case, new: Case) -> Case:
    """The step of a `%defer` keeps the values that it was owed with."""
    earlier = {debt.text.command for debt in old.debts}
    same = [debt for debt in new.debts if debt.text.command == step.text.command]
    reworded = [debt for debt in new.debts if debt.text.command not in earlier]
    if not same and len(reworded) != 1:
        raise Refused(f"there is no telling which %defer of '{new.info.name}' is this one now")
    edited = (same or reworded)[0]
    info = step.info._replace(line=edited.info.line)
    return edited._replace(info=info, row=step.row, cells=step.cells)
