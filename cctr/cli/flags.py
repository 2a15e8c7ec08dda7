"""Every flag, in the groups that `--help` shows, and the values that a command line gives them."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import click
from click import Option

from cctr.cli import ConsoleFlags
from cctr.engine.options import Options
from cctr.model.limits import CASE_SECONDS, OUTPUT_BYTES, parse_duration, parse_size
from cctr.model.plan import Selection
from cctr.model.source import Invalid
from cctr.process.machine import DEFAULT_JOBS
from cctr.runner.invocation import Invocation, inspectors, tags_in
from cctr.syntax.literals import compile_regex

Modes = tuple[str, ...]
_RUNNING = ("run", "update", "watch", "hold")
_REPORTING = (*_RUNNING, "replay", "verify", "recover")
_ON_GITHUB = (*_REPORTING, "diff")


class Flag(Option):
    """An option, and what it asks for.

    `mode` names the module of `cctr.runner.modes` whose `main` is called, with the flag's value
    as a keyword. `report` names the module of `cctr.report.formats` that renders the flag's file.
    A mode that is a front end of its own has its `main` in `package`.
    `only_in` are the modes that the flag goes with.
    """

    def __init__(
        self,
        *names: str,
        mode: str = "",
        package: str = "",
        report: str = "",
        only_in: Modes = (),
        **more: Any,
    ) -> None:
        super().__init__(names, **more)
        self.mode = mode
        self.module = package or f"cctr.runner.modes.{mode}"
        self.report = report
        self.only_in = (mode,) if mode else only_in

    def is_given(self, value: object) -> bool:
        return bool(value) if self.is_flag or self.multiple else value is not None


def _read_by(parse: Callable[[Any], object], default: object = None) -> Callable[..., object]:
    """A click callback that parses a flag's value, and reports a bad one as wrong usage."""

    def callback(_context: click.Context, _parameter: click.Parameter, value: Any) -> object:
        try:
            return default if value is None else parse(value)
        except Invalid as invalid:
            raise click.BadParameter(
                "; ".join(filter(None, (invalid.message, invalid.hint)))
            ) from None

    return callback


def _pattern(text: str) -> str:
    compile_regex(text)
    return text


def _shard(text: str) -> str:
    found = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise Invalid(
            f"'{text}' is not a shard", hint="the second of five reads 2/5", code="bad-flag"
        )
    return f"{int(found[1])}/{int(found[2])}"


def _percent(text: str) -> float:
    found = re.fullmatch(r"([0-9]{1,3}(?:\.[0-9]+)?)%?", text)
    if not found or float(found[1]) > 100:
        raise Invalid(f"'{text}' is not a percentage from 0 to 100", code="bad-flag")
    return float(found[1])


_flag = partial(Flag, is_flag=True)


def _path(name: str, metavar: str, **more: Any) -> Flag:
    return Flag(name, type=click.Path(readable=False), metavar=metavar, **more)


def _report(name: str, help: str, only_in: Modes = _REPORTING) -> Flag:
    return _path(f"--{name}", "FILE", report=name, only_in=only_in, help=help)


# fmt: off
GROUPS = {
    "Choosing cases": [
        Flag("-p", "--pattern", metavar="REGEX", callback=_read_by(_pattern),
             help="Run the cases whose name or file stem matches, and those that they need."),
        Flag("--tag", metavar="TAG", multiple=True, callback=_read_by(tags_in),
             help="Run only cases with one of these tags."),
        Flag("--skip-tag", metavar="TAG", multiple=True, callback=_read_by(tags_in),
             help="Leave out cases with one of these tags."),
        Flag("--against", metavar="REF", only_in=("run", "listing", "verify", "recover"),
             help="Run the contracts as they were at a git revision, against today's program."),
        _flag("--last-failed", help="Run only what failed the last time it ran."),
        Flag("--shard", metavar="I/N", callback=_read_by(_shard),
             help="Run the I-th of N shares of the suites and independent files."),
        _path("--durations", "LOG", multiple=True,
              help="Balance shards, and start long suites first, by the times in this event log."),
    ],
    "Running": [
        _flag("-s", "--sequential", help="Run one thing at a time, and suites in name order."),
        Flag("-j", "--jobs", metavar="N", type=click.IntRange(min=1),
             help="Run N suites, or %independent files and cases, at once"
             " (the number of processors plus 4 unless given)."),
        _flag("-x", "--fail-fast", help="Stop at the first failure. Teardown still runs."),
        _flag("--strict", help="Make every warning a failure."),
        Flag("--timeout", metavar="T", callback=_read_by(parse_duration, CASE_SECONDS),
             help="The time limit of a case without %timeout (30m unless given)."),
        Flag("--max-output", metavar="SIZE", callback=_read_by(parse_size, OUTPUT_BYTES),
             help="The most that one case may print (64M unless given)."),
        Flag("--min-coverage", metavar="PERCENT", callback=_read_by(_percent),
             only_in=(*_RUNNING, "replay", "verify"),
             help="Fail unless passing cases call this share of the operations of %openapi."),
        Flag("--hold", metavar="T", mode="hold", callback=_read_by(parse_duration),
             help="At a failure, leave everything standing and ask what to do."
             " Tear down if no answer comes for T. Implies --sequential."),
        _flag("--keep", help="Keep work directories and background processes."),
    ],
    "The console": [
        Flag("-v", "--verbose", count=True,
             help="Print a line per case. -vv also streams output."),
        _flag("--no-color", help="Use no colour. Setting NO_COLOR does the same."),
        Flag("--slowest", metavar="N", type=click.IntRange(min=1),
             help="List the N slowest cases."),
    ],
    "Writing cases": [
        _flag("-l", "--list", mode="listing", help="List cases and run nothing."),
        _flag("--check", mode="check", help="List every error and warning, and run nothing."),
        Flag("--diff", metavar="REF", mode="diff",
             help="Say what is weakened, changed and added since a git revision, and run nothing."),
        _flag("--audit", only_in=_RUNNING,
              help="Warn of passing cases that would also pass on wrong output."),
        _flag("-u", "--update", mode="update",
              help="Rewrite expected output from the real output."),
        _flag("--review", mode="update", help="Like -u, but show each change and ask."),
        _flag("--lsp", mode="lsp", package="cctr._lsp",
              help="Be an editor's language server, on standard input and output."),
        _path("--init", "DIR", mode="init", help="Make a small suite to learn from."),
        Flag("--record", metavar="COMMAND", mode="record",
             help="Append a case for COMMAND to the file given. The command really runs twice."),
        _flag("--watch", mode="watch", help="Run suites again when their files change."),
        _path("--watch-path", "PATH", multiple=True, mode="watch",
              help="Watch, and run everything again when PATH changes."),
    ],
    "Reports": [
        _path("--events", "FILE", only_in=_RUNNING, help="Write the event log, as JSON Lines."),
        _report("junit", help="Write JUnit XML."),
        _report("tap", help="Write TAP."),
        _report("markdown", help="Write a job summary.", only_in=_ON_GITHUB),
        _report("html", help="Write one self-contained page."),
        _flag("--github", only_in=_ON_GITHUB, help="Print annotations for GitHub Actions."),
        _path("--artifacts", "DIR", only_in=_REPORTING,
              help="Keep %artifact files and service logs."),
    ],
    "Working from event logs": [
        _path("--replay", "LOG", mode="replay",
              help="Rebuild the reports of a run, and exit as it did."),
        _path("--verify", "LOGS", multiple=True, mode="verify",
              help="Run nothing. Succeed only if these logs show every case of PATHS passing."),
        _path("--recover", "[LOG]", mode="recover", is_flag=False, flag_value="",
              help="Run the steps of teardown that earlier runs, or that of this log, still owe."),
    ],
}
# fmt: on
FLAGS = [flag for flags in GROUPS.values() for flag in flags]


class CommandLine(ConsoleFlags):
    """A parsed command line: the paths, and the value of each flag under its name."""

    @property
    def invocation(self) -> Invocation:
        paths = self.paths or (".",)
        options = Options(
            jobs=1 if self.sequential else self.jobs or DEFAULT_JOBS,
            fail_fast=self.fail_fast,
            keep=self.keep,
            strict=self.strict,
            timeout=self.timeout,
            max_output=self.max_output,
            stream=self.verbose > 1,
            artifacts=self.artifacts,
            inspectors=inspectors(audit=self.audit, update=self.update or self.review),
        )
        reports = {flag.report: getattr(self, flag.report) for flag in FLAGS if flag.report}
        return Invocation(
            Selection(
                paths,
                self.pattern,
                self.tag,
                self.skip_tag,
                self.shard,
                self.last_failed,
                self.against,
            ),
            options,
            self.durations,
            {name: path for name, path in reports.items() if path is not None},
            self.events,
            self.github,
            self.min_coverage,
            in_name_order=self.sequential,
        )
