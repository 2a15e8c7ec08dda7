"""Try a case once, or again and again for `%wait` and `%retry`, and keep the evidence.

What is kept of an attempt loses its secrets first, and is then cut to size.
"""

import os
import signal
import time
from collections.abc import Iterator
from importlib import import_module
from typing import NamedTuple, Protocol, cast

from cctr.check.context import Miss, miss
from cctr.check.verdict import Judgement, judge, salvaged
from cctr.directives.families.services import ORDERS, Order
from cctr.directives.families.timing import ABORT, RETRY, TIMEOUT, WAIT, Wait
from cctr.directives.resolver import EXAMINERS
from cctr.drivers.protocol import Service
from cctr.engine.case.debts import Owing
from cctr.engine.case.new_secrets import learn_cuts, learn_tokens, learning_tokens, secrets_of
from cctr.engine.case.stream import LineStream
from cctr.engine.case.task import CaseScope
from cctr.engine.scope import SuiteScope
from cctr.model.coverage import Call
from cctr.model.document import Capture, source_of
from cctr.model.events import AttemptFailed, Output
from cctr.model.limits import counted, show_duration
from cctr.model.observation import Cause, Data, Exhibit, Observation, Refused
from cctr.model.plan import Role, Suite
from cctr.model.result import Attempt, Failure, ServiceLog
from cctr.model.source import Diagnostic, Span
from cctr.process.child import Limits
from cctr.process.control import Pacing
from cctr.process.workspace import work_directory

BRIEF = 2000
FULL = 20_000
_WITHHELD = (
    "the output is not shown, since the secret that it should hold was not found in it",
    "to see it, run again with --hold 30m, and try it in the shell that this offers",
)


class JudgedAttempt(NamedTuple):
    """One attempt at a case and its judgement, before secrets are hidden in it.

    An attempt, with its secrets. `log_marks` has the size of each service's log before it.
    `withheld` is set if the output may hold a secret that could not be made out, and `hopeless` if
    the case cannot run as it is written.
    """

    number: int
    seconds: float
    observation: Observation
    judgement: Judgement
    log_marks: dict[Service, int]
    withheld: bool = False
    hopeless: bool = False
    calls: tuple[Call, ...] = ()
    # The place to blame for a refusal.
    blame: Span | None = None
    is_unjudged: bool = False

    @property
    def could_not_run(self) -> bool:
        """Whether the program was never tested, as when a command or a variable is missing."""
        seen = self.observation
        if self.hopeless or not seen.has_started:
            return True
        causes = {miss.cause for miss in self.judgement.misses}
        return (seen.exit_status in (126, 127) and Cause.EXIT in causes) or self.is_unjudged

    @property
    def is_final(self) -> bool:
        """Whether another try could not change the outcome."""
        seen = self.observation
        gave_up = self.hopeless or bool(seen.skip_reason) or seen.cut_short is Cause.INTERRUPT
        # A good answer later does not make up for one that broke the contract.
        has_drifted = any(miss.cause is Cause.CONTRACT for miss in self.judgement.misses)
        return gave_up or not self.judgement.misses or (has_drifted and not seen.is_server_error)


def evidence_of(tried: JudgedAttempt, task: CaseScope, length: int = FULL) -> Attempt:
    """The attempt as reports get it: without secrets, and with each text cut to `length`."""
    observation, misses = tried.observation, tried.judgement.misses
    attempt = Attempt(tried.number, tried.seconds, observation.exit_status)
    if not misses:
        return attempt
    redactor = task.scope.run.redactor
    failures = tuple(
        Failure(found.cause, "the output does not match", details=_WITHHELD)
        if tried.withheld and found.cause is Cause.TEXT
        else _without_values(found.explain(redactor.hide), tried.withheld)
        for found in misses
    )
    if tried.blame:
        failures = (failures[0]._replace(span=tried.blame), *failures[1:])
    failures += tuple(
        Failure(Cause.EXIT, found.message, details=tuple(found.hint.splitlines()))
        for found in observation.causes
    )
    logs = tuple(
        ServiceLog(service.name, redactor.excerpt(text, length, is_cut=True))
        for service in task.scope.services
        if service.starter is not task and (text := _log_of(service, tried, task))
    )
    shown = "" if tried.withheld else observation.output
    output = redactor.excerpt(shown, length, is_cut=bool(observation.cut_short))
    exhibits = tuple(
        Exhibit(title, redactor.excerpt(text, length, is_cut=bool(observation.cut_short)))
        for title, text in (() if tried.withheld else observation.exhibits())
    )
    return attempt._replace(
        failures=failures, output=output, logs=logs, references=_references(task), exhibits=exhibits
    )


def _log_of(service: Service, tried: JudgedAttempt, task: CaseScope) -> str:
    """What a service logged during the attempt, or else before it if a constraint reads it."""
    lately = service.logged(tried.log_marks.get(service, 0))
    read = (name for line in task.case.text.constraints for name, _ in line.names)
    if lately or service.name not in read:
        return lately
    earlier = service.logged()
    return earlier and f"[nothing during this case; before it:]\n{earlier}"


def _without_values(failure: Failure, withheld: bool) -> Failure:
    """The failure without its quotes from the output, if that may hold an unknown secret."""
    is_quoting = withheld and failure.cause in (Cause.CONTRACT, Cause.CONSTRAINT)
    return failure._replace(variables=(), details=_WITHHELD, breaches=()) if is_quoting else failure


def _references(task: CaseScope) -> tuple[tuple[str, str], ...]:
    try:
        parts = task.fill(task.case.command)
    except Refused:
        return ()
    values = {part.source: part.text for part in parts if isinstance(part, Data)}
    return tuple(
        (name, task.scope.run.redactor.excerpt(text, BRIEF)) for name, text in values.items()
    )


class Examined(NamedTuple):
    """What an examiner found. `is_hopeless` if the case cannot be judged as it is written."""

    misses: tuple[Miss, ...] = ()
    calls: tuple[Call, ...] = ()
    is_hopeless: bool = False


class Examiner(Protocol):
    """A module of this package that judges each attempt further, and may use the network.

    A directive's entry names it.
    """

    def check(self, suite: Suite) -> Iterator[Diagnostic]:
        """The faults that it can find without running anything, for `--check`."""

    def begin(self, suite: SuiteScope) -> None:
        """Called as a suite starts in which some case has this examiner."""

    def examine(self, task: CaseScope, observation: Observation) -> Examined: ...


def examiner(name: str) -> Examiner:
    return cast(Examiner, import_module(f"cctr.engine.case.{name}"))


# How long the main thread may take to notice a signal.
_NOTICE_SECONDS = 0.5


class Attempts:
    """The attempts at one case, which go on as long as `%wait` and `%retry` allow."""

    def __init__(self, task: CaseScope, made_before: int = 0) -> None:
        self.task, self.case, self.file = task, task.case, task.scope
        self.count = made_before
        self.retries = 0
        self.secrets = secrets_of(task)
        self.owing = Owing(task) if self.case.debts else None

    def run(self) -> JudgedAttempt:
        settings = self.case.settings
        if ORDERS in settings and (failed := self._obey(settings[ORDERS])):
            return failed
        if self.owing:
            self.owing.note(None)
        wait, retry = settings[WAIT], settings[RETRY]
        # What a service logged at an earlier attempt may be why the last one failed.
        marks = self._log_marks() if wait or retry else None
        while True:
            tried = self._waited(wait) if wait else self._once(settings[TIMEOUT])
            if not retry or not self._may_retry(tried, *retry):
                return tried._replace(log_marks=marks) if marks else tried
            self.retries += 1
            self._tell_of(tried)

    def _may_retry(self, tried: JudgedAttempt, times: int, only_on_timeout: bool) -> bool:
        if tried.is_final or self.retries == times or self.file.must_stop():
            return False
        return not only_on_timeout or any(m.cause is Cause.TIMEOUT for m in tried.judgement.misses)

    def _obey(self, orders: tuple[Order, ...]) -> JudgedAttempt | None:
        """Carry out `%stop` and `%restart`. The result is a failed attempt if a restart fails."""
        services, marks, started = self.file.services, self._log_marks(), time.monotonic()
        for order in orders:
            services.report_last_faults()
            if not (namesakes := services.named(order.service)):
                raise Refused(f"the service '{order.service}' is not one that this run started")
            namesakes[-1].stop(signal.Signals[order.signal])
            if order.restart and (seen := namesakes[-1].start(self.task)).cut_short:
                # What the service said is shown as its log, and is no output of this case's.
                seen = seen._replace(output="")
                judgement = Judgement((miss(seen.cut_short or Cause.ERROR, seen.problem),), {})
                return JudgedAttempt(1, time.monotonic() - started, seen, judgement, marks)
        return None

    def _waited(self, wait: Wait) -> JudgedAttempt:
        timeout = self.file.limits(self.case.settings[TIMEOUT]).seconds
        earlier, previous = self.count, None
        with self.task.pacing(self._awaited(), wait.seconds, every=wait.every) as pacing:
            while True:
                tried = self._once(min(timeout, max(pacing.left(), 0.001)))
                if tried.is_final:
                    return tried
                made = counted(self.count - earlier, "attempt")
                ending = self._aborted(pacing, made) or self._paused(pacing, wait, made)
                if ending:
                    break
                self._tell_of(previous := tried)
        # An attempt that the deadline cut short says less than the one before it.
        if previous and ending.cause is Cause.TIMEOUT is tried.observation.cut_short:
            tried = previous._replace(number=tried.number)
        judgement = tried.judgement._replace(misses=(ending, *tried.judgement.misses))
        return tried._replace(judgement=judgement)

    def _aborted(self, pacing: Pacing, made: str) -> Miss | None:
        """The failure to end the wait with, if the `%abort` condition holds."""
        condition = self.case.settings[ABORT]
        if not condition or (left := pacing.left()) <= 0:
            return None
        seen = self.task.try_condition(condition, left)
        if seen.exit_status != 0:
            return None
        written = source_of(condition)
        said = self.file.run.redactor.excerpt(seen.output, BRIEF).splitlines()
        message = f"gave up after {made}: the %abort condition holds"
        return miss(Cause.ERROR, message, f"Condition: {written}", *(f"| {line}" for line in said))

    def _paused(self, pacing: Pacing, wait: Wait, made: str) -> Miss | None:
        """Pause before the next attempt, and return a failure if there can be none."""
        if pacing.pause():
            return None
        if self.file.must_stop():
            return miss(Cause.INTERRUPT, f"stopped waiting after {made}")
        return miss(Cause.TIMEOUT, f"still failing after {show_duration(wait.seconds)} and {made}")

    def _awaited(self) -> str:
        """What the case is waiting for, in a few words."""
        text, block = self.case.text, self.case.block
        wishes = [constraint.text for constraint in text.constraints]
        takes_anything = len(block) == 1 and isinstance(block[0], Capture)
        if not (wishes and takes_anything):
            wishes.insert(0, text.expected.partition("\n")[0])
        words = ", ".join(filter(None, wishes))
        return self.file.run.redactor.excerpt(words, 120) or self.case.action.success

    def _once(self, timeout: float | None) -> JudgedAttempt:
        file = self.file
        limits = self.task.limits(timeout)
        is_exposed = file.role is Role.TEARDOWN and not file.run.control.signal
        tried = self._streamed(limits) if file.run.options.stream else self._judged(limits)
        if is_exposed and self._was_hit_by_interrupt(tried.observation):
            return self._once(timeout)
        return tried

    def _was_hit_by_interrupt(self, seen: Observation) -> bool:
        """Whether Ctrl-C killed the shell as it started, before it had a session of its own."""
        control = self.file.run.control
        if seen.cut_short is not Cause.SIGNAL or seen.output:
            return False
        control.interrupt.sleep(_NOTICE_SECONDS)
        return control.signal == seen.signal

    def _streamed(self, limits: Limits) -> JudgedAttempt:
        run, info, secrets = self.file.run, self.case.info, self.secrets
        hold = bool(secrets and secrets.may_come)
        stream = LineStream(run.redactor, lambda t: run.emit(Output(info, t)), limits.alarm, hold)
        feed = learning_tokens(self.task, stream.feed)
        tried = None
        try:
            tried = self._judged(limits._replace(on_output=feed))
        finally:
            is_cut = not tried or bool(tried.observation.cut_short)
            stream.finish(is_cut, release=tried is not None and not tried.withheld)
        return tried

    def _judged(self, limits: Limits) -> JudgedAttempt:
        self.count += 1
        task, marks, started = self.task, self._log_marks(), time.monotonic()
        blame, examined = None, Examined()
        try:
            if self.count > 1:
                task.refresh()
            seen = task.observe(limits)
        except Refused as refused:
            seen, blame = _not_started(str(refused)), refused.span
            examined = Examined(is_hopeless=True)
        except (OSError, ValueError) as error:
            seen = _not_started(self._why_not_started(error))
        seconds = time.monotonic() - started
        if self.case.text.constraints:
            task.refresh()
        judgement = judge(self.case, seen, task.context)
        for name in self.case.settings[EXAMINERS] if seen.has_started else ():
            examined = examiner(name).examine(task, seen)
            judgement = judgement._replace(misses=judgement.misses + examined.misses)
        is_unjudged = not seen.cut_short and any(m.cause is Cause.ERROR for m in judgement.misses)
        withheld = bool(self.secrets and not self.secrets.learn(seen, judgement))
        options = self.file.run.options
        # A response that nobody will see is not searched, since that takes time.
        if judgement.misses or options.stream or options.inspectors:
            learn_tokens(task, seen.output, seen.output)
        learn_cuts(task, seen, judgement)
        self._keep_values(seen, judgement)
        return JudgedAttempt(
            self.count,
            seconds,
            seen,
            judgement,
            log_marks=marks,
            withheld=withheld or seen.is_withheld,
            hopeless=examined.is_hopeless,
            calls=examined.calls,
            blame=blame,
            is_unjudged=is_unjudged,
        )

    def go_on_with(self, seen: Observation, mended: Judgement) -> None:
        """Take the captures of a block that `-u` has revised, as those of any other."""
        if self.secrets:
            self.secrets.learn(seen, mended)
        learn_cuts(self.task, seen, mended)
        self._keep_values(seen, mended)

    def _keep_values(self, seen: Observation, judgement: Judgement) -> None:
        """Keep what an attempt captured for teardown, which needs it even after a failure."""
        case, file = self.case, self.file
        for name, value in judgement.captures.items() if judgement.misses else ():
            if value.text and value.text.strip():
                file.suite.for_teardown.remember(name, value, file.rank(case))
                if file.role is Role.TEARDOWN:
                    file.names.bind(name, value)
        for name, members in judgement.members.items():
            file.remember(case, name, members)
        if self.owing:
            self.owing.note(salvaged(case, seen, self.task.context, judgement))

    def _why_not_started(self, error: Exception) -> str:
        if not os.path.isdir(work_directory(self.task.scratch)):
            return "could not start: an earlier command removed the work directory"
        return f"could not start: {error}"

    def _log_marks(self) -> dict[Service, int]:
        return {service: service.log_size() for service in self.file.services}

    def _tell_of(self, tried: JudgedAttempt) -> None:
        self.file.run.emit(AttemptFailed(self.case.info, evidence_of(tried, self.task, BRIEF)))


def _not_started(problem: str) -> Observation:
    return Observation(cut_short=Cause.ERROR, problem=problem, has_started=False)
