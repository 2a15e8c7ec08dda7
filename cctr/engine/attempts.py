"""Try a case once, or again and again for `%wait` and `%retry`."""

import time
from typing import TYPE_CHECKING

from cctr.check.context import Miss, miss
from cctr.check.verdict import Judgement, judge
from cctr.engine.evidence import BRIEF, Try, excerpt, record
from cctr.engine.observe import observe
from cctr.engine.prepare import Prepared
from cctr.model.document import Capture
from cctr.model.events import AttemptFailed, Output
from cctr.model.observation import Cause, Observation, Refused
from cctr.model.plan import Role
from cctr.model.settings import Wait
from cctr.model.units import counted, show_duration
from cctr.process.child import Limits
from cctr.process.workspace import work_directory

if TYPE_CHECKING:
    from cctr.engine.pacing import Pacing
    from cctr.engine.secrets import CaseSecrets

# How long the main thread may take to notice a signal.
_NOTICE_SECONDS = 0.5


class Attempts:
    def __init__(self, prepared: Prepared) -> None:
        self.prepared = prepared
        self.case, self.context, self.file = prepared
        self.count = 0
        self.retries = 0
        self.secrets: CaseSecrets | None = None
        settings = self.case.settings
        may_assign = settings.sources or (settings.one_shell and "=" in self.case.text.command)
        if may_assign or self.file.suite.secrets:
            from cctr.engine import secrets

            self.secrets = secrets.CaseSecrets(prepared)

    def run(self) -> Try:
        settings = self.case.settings
        if settings.actions and (failed := self._act()):
            return failed
        while True:
            tried = self._waited(settings.wait) if settings.wait else self._once(settings.timeout)
            if not settings.retry or not self._may_retry(tried, *settings.retry):
                return tried
            self.retries += 1
            self._tell_of(tried)

    def _may_retry(self, tried: Try, times: int, only_on_timeout: bool) -> bool:
        if tried.is_final or self.retries == times or self.file.must_stop():
            return False
        return not only_on_timeout or any(m.cause is Cause.TIMEOUT for m in tried.judgement.misses)

    def _act(self) -> Try | None:
        """Services are stopped or restarted once. If that fails, so does the case."""
        from cctr.engine.services import act

        marks, started = self._log_marks(), time.monotonic()
        for action in self.case.settings.actions:
            if seen := act(action, self.prepared):
                # What the service said is shown as its log, and is no output of this case's.
                seen = seen._replace(output="")
                judgement = Judgement((miss(seen.cut_short or Cause.ERROR, seen.problem),), {})
                return Try(1, time.monotonic() - started, seen, judgement, marks)
        return None

    def _waited(self, wait: Wait) -> Try:
        from cctr.engine.pacing import Pacing

        timeout = self.file.limits(self.case.settings.timeout).seconds
        earlier, previous = self.count, None
        with Pacing(self.file, self.case.info, self._awaited(), wait.seconds, wait.every) as pacing:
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

    def _aborted(self, pacing: "Pacing", made: str) -> Miss | None:
        condition = self.case.settings.abort
        if not condition or (left := pacing.left()) <= 0:
            return None
        seen = self.prepared.try_condition(condition, left)
        if seen.exit_status != 0:
            return None
        written = "".join(part if isinstance(part, str) else part.source for part in condition)
        said = excerpt(self.file.run.redactor, seen.output, BRIEF).splitlines()
        message = f"gave up after {made}: the %abort condition holds"
        return miss(Cause.ERROR, message, f"Condition: {written}", *(f"| {line}" for line in said))

    def _paused(self, pacing: "Pacing", wait: Wait, made: str) -> Miss | None:
        if pacing.pause():
            return None
        if self.file.must_stop():
            return miss(Cause.INTERRUPT, f"stopped waiting after {made}")
        return miss(Cause.TIMEOUT, f"still failing after {show_duration(wait.seconds)} and {made}")

    def _awaited(self) -> str:
        text, block = self.case.text, self.case.block
        wishes = [constraint.text for constraint in text.constraints]
        takes_anything = len(block) == 1 and isinstance(block[0], Capture)
        if not (wishes and takes_anything):
            wishes.insert(0, text.expected.partition("\n")[0])
        words = ", ".join(filter(None, wishes))
        success = "a 2xx status" if self.case.request else "the command to succeed"
        return excerpt(self.file.run.redactor, words, 120) or success

    def _once(self, timeout: float | None) -> Try:
        file = self.file
        limits = file.limits(timeout)
        is_exposed = file.role is Role.TEARDOWN and not file.run.control.signal
        tried = self._streamed(limits) if file.run.options.stream else self._judged(limits)
        if is_exposed and self._was_hit_by_interrupt(tried.observation):
            return self._once(timeout)
        return tried

    def _was_hit_by_interrupt(self, seen: Observation) -> bool:
        """Ctrl-C also reaches a shell that is being started and has no session of its own yet."""
        control = self.file.run.control
        if seen.cut_short is not Cause.SIGNAL or seen.output:
            return False
        control.interrupt.sleep(_NOTICE_SECONDS)
        return control.signal is not None and seen.problem.endswith(control.signal.name)

    def _streamed(self, limits: Limits) -> Try:
        from cctr.engine.stream import LineStream

        run, info, secrets = self.file.run, self.case.info, self.secrets
        hold = bool(secrets and (secrets.captures or secrets.variables))
        stream = LineStream(run.redactor, lambda t: run.emit(Output(info, t)), limits.alarm, hold)
        tried = None
        try:
            tried = self._judged(limits._replace(on_output=stream.feed))
        finally:
            is_cut = not tried or bool(tried.observation.cut_short)
            stream.finish(is_cut, release=tried is not None and not tried.withheld)
        return tried

    def _judged(self, limits: Limits) -> Try:
        self.count += 1
        secrets, hopeless = self.secrets, False
        marks, started = self._log_marks(), time.monotonic()
        try:
            seen = observe(self.prepared, limits, secrets.variables if secrets else ())
        except Refused as refused:
            seen, hopeless = Observation(cut_short=Cause.ERROR, problem=str(refused)), True
        except (OSError, ValueError) as error:
            seen = Observation(cut_short=Cause.ERROR, problem=self._why_not_started(error))
        seconds = time.monotonic() - started
        judgement = judge(self.case, seen, self.context)
        withheld = secrets is not None and not secrets.learn(seen, judgement)
        if judgement.misses:
            for name, value in judgement.captures.items():
                if value.text and value.text.strip():
                    self.file.suite.remember(name, value)
        return Try(self.count, seconds, seen, judgement, marks, withheld, hopeless)

    def _why_not_started(self, error: Exception) -> str:
        work = work_directory(self.file.suite.scratch)
        if isinstance(error, FileNotFoundError) and work in str(error):
            return "could not start: an earlier command removed the work directory"
        return f"could not start: {error}"

    def _log_marks(self) -> dict[str, int]:
        return {service.log: service.log_size() for service, _ in self.file.suite.services}

    def _tell_of(self, tried: Try) -> None:
        self.file.run.emit(AttemptFailed(self.case.info, record(tried, self.prepared, BRIEF)))
