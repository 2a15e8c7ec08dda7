"""Try a case once, or again and again for `%wait` and `%retry`."""

import time
from typing import NamedTuple

from cctr.check.context import miss, shorten
from cctr.check.references import fill
from cctr.check.text import salvage
from cctr.check.verdict import Judgement, judge
from cctr.engine.observe import observe
from cctr.engine.prepare import Prepared
from cctr.model.document import Capture
from cctr.model.events import AttemptFailed, Output
from cctr.model.observation import Cause, Data, Observation, Refused
from cctr.model.result import Attempt, Failure, ServiceLog
from cctr.model.settings import Wait
from cctr.model.units import counted, show_duration

_EARLIER_OUTPUT = 2000
_WITHHELD = "the output is not shown, since the secret that it should hold was not found in it"


class Try(NamedTuple):
    """`withheld` is set if the output may hold a secret that could not be made out."""

    number: int
    seconds: float
    observation: Observation
    judgement: Judgement
    withheld: bool = False

    @property
    def is_final(self) -> bool:
        """Whether another try could not change the outcome."""
        seen = self.observation
        return (
            not self.judgement.misses or bool(seen.skip_reason) or seen.cut_short is Cause.INTERRUPT
        )


class Attempts:
    def __init__(self, prepared: Prepared) -> None:
        self.prepared = prepared
        self.case, self.context, self.file = prepared
        self.count = 0
        self.retries = 0
        self.log_marks: dict[str, int] = {}
        suite = self.file.suite
        self.secret_captures = suite.secrets and [
            part.name
            for part in self.case.block
            if isinstance(part, Capture) and part.name in suite.secrets
        ]

    def run(self) -> Try:
        settings = self.case.settings
        while True:
            tried = self.waited(settings.wait) if settings.wait else self.once(settings.timeout)
            retry = settings.retry
            if not retry or tried.is_final or self.retries == retry.times or self.file.must_stop():
                return tried
            if retry.only_on_timeout and all(
                m.cause is not Cause.TIMEOUT for m in tried.judgement.misses
            ):
                return tried
            self.retries += 1
            self.tell_of(tried)

    def waited(self, wait: Wait) -> Try:
        from cctr.engine.pacing import Pacing

        settings, first = self.case.settings, self.count
        pacing = Pacing(self.file, self.case.info, self.awaited(), wait.seconds, wait.every)
        timeout = settings.timeout or self.file.run.options.timeout
        previous = None
        while True:
            tried = self.once(min(timeout, max(pacing.left(), 0.001)))
            if tried.is_final:
                return tried
            made = counted(self.count - first, "attempt")
            if (
                settings.abort
                and pacing.left() > 0
                and self.prepared.holds(settings.abort, pacing.left())
            ):
                ending = miss(Cause.ERROR, f"gave up after {made}: the %abort condition holds")
            elif pacing.pause():
                self.tell_of(previous := tried)
                continue
            elif self.file.must_stop():
                ending = miss(Cause.INTERRUPT, f"stopped waiting after {made}")
            else:
                ending = miss(
                    Cause.TIMEOUT, f"still failing after {show_duration(wait.seconds)} and {made}"
                )
                # An attempt that the deadline cut short says less than the one before it.
                if previous and tried.observation.cut_short is Cause.TIMEOUT:
                    tried = previous._replace(number=tried.number)
            judgement = tried.judgement._replace(misses=(ending, *tried.judgement.misses))
            return tried._replace(judgement=judgement)

    def awaited(self) -> str:
        text = self.case.text
        wish = [
            *text.expected.split("\n")[:1],
            *(constraint.text for constraint in text.constraints),
        ]
        lone = len(self.case.block) == 1 and isinstance(self.case.block[0], Capture)
        words = ", ".join(filter(None, wish[lone and len(wish) > 1 :]))
        return shorten(self.file.run.redactor.hide(words), 120) or "the command to succeed"

    def once(self, timeout: float | None) -> Try:
        run, suite = self.file.run, self.file.suite
        limits, stream = self.file.limits(timeout), None
        if run.options.stream:
            from cctr.engine.stream import LineStream

            info, hold = self.case.info, bool(self.secret_captures)
            stream = LineStream(run.redactor, lambda text: run.emit(Output(info, text)), hold)
            limits = limits._replace(on_output=stream.feed)
        self.count += 1
        self.log_marks = {service.log: service.log_size() for service, _ in suite.services}
        started = time.monotonic()
        try:
            observation = self.act() or observe(self.prepared, limits)
        except Refused as refused:
            observation = Observation(cut_short=Cause.ERROR, problem=str(refused))
        except (OSError, ValueError) as error:
            observation = Observation(cut_short=Cause.ERROR, problem=f"could not start: {error}")
        seconds = time.monotonic() - started
        judgement = judge(self.case, observation, self.context)
        withheld = not self.learn_secrets(observation, judgement) if self.secret_captures else False
        if judgement.misses:
            for name, value in judgement.captures.items():
                if value.text and value.text.strip():
                    suite.remember(name, value)
        if stream and not withheld:
            stream.finish()
        return Try(self.count, seconds, observation, judgement, withheld)

    def act(self) -> Observation | None:
        """Services are stopped or restarted once, however many attempts follow."""
        if self.count > 1 or not self.case.settings.actions:
            return None
        from cctr.engine.services import act

        return next(
            filter(None, (act(action, self.prepared) for action in self.case.settings.actions)),
            None,
        )

    def learn_secrets(self, observation: Observation, judgement: Judgement) -> bool:
        """Whether every secret that the block captures was found."""
        found = judgement.captures
        if not found and not self.case.settings.json:
            try:
                found = salvage(self.case, observation, self.context)
            except Refused:
                return False
        for name in self.secret_captures:
            if name in found:
                self.file.run.redactor.add(name, found[name].text or "")
        # In an output of another shape, a lone placeholder may have taken the wrong line.
        is_sure = bool(judgement.captures) or not any(
            isinstance(part, Capture)
            and part.name in self.secret_captures
            and part.source in map(str.strip, self.case.text.expected.split("\n"))
            for part in self.case.block
        )
        return not observation.output or (is_sure and found.keys() >= set(self.secret_captures))

    def tell_of(self, tried: Try) -> None:
        self.file.run.emit(AttemptFailed(self.case.info, self.record(tried, _EARLIER_OUTPUT)))

    def record(self, tried: Try, length: int = 20_000) -> Attempt:
        number, seconds, observation, judgement, withheld = tried
        if not judgement.misses:
            return Attempt(number, seconds, observation.exit_status)
        hide = self.file.run.redactor.hide
        failures = tuple(
            Failure(found.cause, "the output does not match", details=(_WITHHELD,))
            if withheld and found.cause is Cause.TEXT
            else found.explain(hide)
            for found in judgement.misses
        )
        logs = tuple(
            ServiceLog(service.name, shorten(hide(text), length))
            for service, starter in self.file.suite.services
            if starter is not self.prepared
            and (text := service.logged(self.log_marks.get(service.log, 0)))
        )
        output = "" if withheld else shorten(hide(observation.output), length)
        return Attempt(
            number, seconds, observation.exit_status, failures, output, logs, self.references()
        )

    def references(self) -> tuple[tuple[str, str], ...]:
        try:
            values = [
                part for part in fill(self.case.command, self.context) if isinstance(part, Data)
            ]
        except Refused:
            return ()
        hide = self.file.run.redactor.hide
        return tuple({v.source: shorten(hide(v.text), _EARLIER_OUTPUT) for v in values}.items())
