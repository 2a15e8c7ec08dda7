"""`--record`: run a command twice as the last case of a file, and write that case."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime

from cctr.authoring.audit import audit
from cctr.authoring.recording import Appender, Occasion, generalise, in_like_order
from cctr.authoring.update.revise_text import temporary_directories
from cctr.authoring.update.updater import replace_file
from cctr.check.verdict import Judged, judge, why_not_to_expect, why_too_early
from cctr.directives.families.comparing import UNORDERED
from cctr.directives.families.environment import SECRET
from cctr.directives.families.timing import RETRY, WAIT
from cctr.directives.families.verdicts import EXIT, EXPLICIT, SILENT, XFAIL
from cctr.engine.run import run_plan
from cctr.model.events import Subscriber
from cctr.model.limits import MIB, show_size
from cctr.model.observation import Refused
from cctr.model.plan import Case, Plan, Role, Suite
from cctr.model.result import Status
from cctr.model.source import Severity
from cctr.plan.build import plan_suite
from cctr.plan.discover import Found
from cctr.plan.slips.explicit import UNCHECKED
from cctr.process.control import Control
from cctr.report.classic import StuckNotice
from cctr.report.failure import failure_lines
from cctr.report.left_behind import left_behind_lines
from cctr.report.run_record import Run
from cctr.report.summary import error_lines
from cctr.report.wording import located
from cctr.runner.guards import keeping_a_journal, owning_the_process
from cctr.runner.invocation import Invocation, UsageError
from cctr.runner.planning import known_secrets
from cctr.runner.session import User
from cctr.sources import is_corpus_name
from cctr.syntax.decoding import Unreadable, decode
from cctr.syntax.placeholders import references

_SHOWN_LINES = 40


def main(invocation: Invocation, user: User, record: str) -> int:
    (path, *others), control = invocation.selection.paths, Control()
    if others or path == "." or not record.strip():
        raise UsageError("--record takes a command and one file: cctr --record 'ls' c/t.txt")
    if not (is_corpus_name(os.path.basename(path)) or path.endswith(".md")):
        raise UsageError(
            "the file's name must end in .txt, .cctr or .md, and not begin with '_' or '.'"
        )
    try:
        with owning_the_process(control):
            user.say(_Recorder(invocation, record, control).record(user))
    except (Refused, Unreadable, OSError) as error:
        cause = f"{path}: {error.strerror}" if isinstance(error, OSError) else error
        user.say(f"Nothing was recorded: {cause}", err=True)
        return 128 + control.signal if control.signal else 1
    return 0


class _Recorder:
    """The recording of one command as a new case at the end of a file."""

    def __init__(self, invocation: Invocation, command: str, control: Control) -> None:
        self.invocation = invocation
        self.control = control
        directory, name = os.path.split(invocation.selection.paths[0])
        directory = os.path.realpath(directory) if ".." in directory else os.path.abspath(directory)
        self.found = Found(os.path.basename(directory), directory)
        self.found.files[name] = True
        self.path = self.found.path(name)
        self.old = _content(self.path)
        self.appender = Appender(self.old or b"", self.path, command)
        draft = {self.path: self.appender.appended(self.appender.case())}
        planned = plan_suite(self.found, draft)[0].files
        self.is_explicit = any(case.settings[EXPLICIT] for f in planned for case in f.cases[-1:])
        if self.is_explicit:
            self.appender = Appender(self.old or b"", self.path, command, is_explicit=True)

    def record(self, user: User) -> str:
        suite = self.planned(self.appender.appended(self.appender.case()), is_draft=True)
        if suite.files[0].cases[-1].settings[XFAIL]:
            raise Refused(f"%xfail governs {self.path}, so a case that passes would fail there")
        first = try_out(suite, self.invocation, self.control, user)
        # The second run must not see the same time of day as the first.
        self.control.interrupt.sleep(1 - time.time() % 1)
        second = try_out(suite, self.invocation, self.control, user)
        text = self.written(suite, first, second)
        content = self.appender.appended(text)
        case = self.planned(content).files[0].cases[-1]
        for trial in (first, second):
            if trial.hide(text) != text:
                raise Refused("the command holds a secret; pass it in a variable")
            if misses := judge(case, trial.observation, trial.context).misses:
                cause = misses[0].explain(trial.hide).message or "the outputs differ too much"
                raise Refused(f"the new case would not pass: {cause}")
        _write(self.path, self.old, content)
        return _summary(case, text, second)

    def planned(self, content: bytes, is_draft: bool = False) -> Suite:
        """The suite with this text in the file. A draft lacks the block that is yet to come."""
        suite, problems = plan_suite(self.found, {self.path: content})
        problems = [found for found in problems if not (is_draft and found.code == UNCHECKED)]
        if errors := [found for found in problems if found.severity is Severity.ERROR]:
            lines = error_lines(list(map(known_secrets(Plan((suite,), ())).hide_within, errors)))
            raise Refused("\n".join(["the suite would not parse", *lines]))
        return suite

    def written(self, suite: Suite, first: Judged, second: Judged) -> str:
        """The text of a case that both runs would pass."""
        one, other = first.observation, second.observation
        endings = one.ending, other.ending
        if endings[0] != endings[1]:
            raise Refused(
                f"the status was {endings[0]} the first time, and {endings[1]} the second"
            )
        settings, directives = suite.files[0].cases[-1].settings, []
        if one.exit_status is not None and one.exit_status != (settings[EXIT] or 0):
            directives.append(f"%exit {one.exit_status}")
        if not (one.output or other.output or settings[SILENT]):
            directives.append("%silent")
        outputs = one.output, _as_if_in(first, second)
        # Only a case with a block inherits the way to compare.
        with_block = self.planned(self.appender.appended(self.appender.case(block="0")))
        is_unordered = with_block.files[0].cases[-1].settings[UNORDERED]
        is_shuffled = outputs[0] != outputs[1] and len(set(in_like_order(*outputs))) == 1
        if is_shuffled and not is_unordered:
            directives.append("%unordered")
        if is_shuffled or is_unordered:
            outputs = in_like_order(*outputs)
        today = (datetime.now().date(), datetime.now(UTC).date())
        occasion = Occasion(
            self.appender.command, today, first.context.environment, self.is_explicit
        )
        block = generalise(*outputs, _names(suite), occasion)
        return self.appender.case(directives, block)


def _as_if_in(first: Judged, second: Judged) -> str:
    """The output of the second run, with the temporary directories of the first."""
    paths = {name: path for path, name in temporary_directories(first.context.environment).items()}
    output = second.observation.output
    for path, name in temporary_directories(second.context.environment).items():
        output = output.replace(path, paths.get(name, path))
    return output


def _content(path: str) -> bytes | None:
    if not os.path.exists(path):
        return None
    if not os.path.isfile(path):
        raise Refused(f"{path} is not a regular file")
    with open(path, "rb") as file:
        return file.read()


def _names(suite: Suite) -> Iterator[str]:
    """Names that mean something in the suite, or would begin to once a case captured them."""
    for file in suite.all_files():
        yield from (found.name for found in references(decode(file.content, file.path)))
    for case in suite.cases():
        yield from (*case.defines, *case.uses, *case.settings[SECRET], *case.constants)


def _write(path: str, old: bytes | None, new: bytes) -> None:
    with ExitStack() as undo:
        if old is None:
            real = os.path.realpath(path)
            os.makedirs(os.path.dirname(real), exist_ok=True)
            open(real, "xb").close()
            undo.callback(os.unlink, real)
        replace_file(path, old or b"", new)
        undo.pop_all()


def _summary(case: Case, text: str, trial: Judged) -> str:
    lines = text.splitlines()
    if len(lines) > _SHOWN_LINES:
        lines[_SHOWN_LINES:] = [f"… and {len(lines) - _SHOWN_LINES} more lines"]
    findings, _ = audit(case, trial.observation, trial.context, (), trial.hide)
    lines += (f"\nWarning: {located(f)}" for f in findings if f.severity is Severity.WARNING)
    return "\n".join([f"Recorded at {case.info.file}:{case.info.line}", "", *lines])


_LONGEST_OUTPUT = MIB


def try_out(suite: Suite, invocation: Invocation, control: Control, user: User) -> Judged:
    """Run a suite of one file, and return what its last case did. Raises Refused if unfit."""
    *earlier, last = suite.files[0].cases
    once = last._replace(settings=last.settings.without(WAIT, RETRY))
    file = suite.files[0]._replace(cases=(*earlier, once))
    trials = []

    def witness(judged: Judged) -> None:
        if judged.case.info.key == last.info.key:
            context = judged.context._replace(bindings=dict(judged.context.bindings))
            trials.append(judged._replace(context=context))

    run = Run()
    subscribers: list[Subscriber] = [run, StuckNotice(lambda line: user.say(line, err=True))]
    plan = Plan((suite._replace(files=(file,)),), ())
    options = invocation.options._replace(
        inspectors=(witness,), redactor=known_secrets(plan), strict=False, fail_fast=False
    )
    journaling = keeping_a_journal(plan, (), options, lambda text: user.say(f"Note: {text}", True))
    with journaling as (options, journal):
        run_plan(plan, invocation.selection, options, [*journal, *subscribers], control)
    for line in left_behind_lines(run, verbose=False):
        user.say(str(line), err=True)
    if control.signal:
        raise Refused(f"interrupted by {control.signal.name}")
    _require_sound(run, last, bool(trials))
    _require_recordable(trials[0])
    return trials[0]


def _require_sound(run: Run, last: Case, has_run: bool) -> None:
    """Raise Refused if setup or teardown failed, or the new case did not run."""
    if errors := run.diagnostics(Severity.ERROR):
        raise Refused(located(errors[0]))
    for result in run.results():
        matters = result.case.role is not Role.TEST or not has_run
        if result.status is Status.FAILED and matters:
            raise Refused("\n".join([f"{result.case.label} failed", *failure_lines(result)]))
        if result.case.key == last.info.key and not has_run:
            raise Refused(f"the case was {result.status}: {result.reason or 'by %skip'}")


def _require_recordable(trial: Judged) -> None:
    seen, hide = trial.observation, trial.hide
    status = seen.exit_status
    last_line = hide(seen.output).rpartition("\n")[2][-300:]
    if seen.cut_short:
        raise Refused(hide(seen.problem))
    if status in (126, 127):
        raise Refused(f"the command could not run (exit status {status}): {last_line}")
    if fault := why_not_to_expect(status or 0) or why_too_early(seen):
        raise Refused(f"the command exited {status}: {fault}")
    if seen.skip_reason:
        raise Refused(f"the command skipped itself: {last_line}")
    if seen.is_server_error:
        raise Refused(f"the server answered with an error: {last_line}")
    if trial.is_withheld or hide(seen.output) != seen.output:
        raise Refused("the output holds a secret")
    if len(seen.output) > _LONGEST_OUTPUT:
        limit = show_size(_LONGEST_OUTPUT)
        raise Refused(f"the output is past the limit of {limit} for a recorded case")
