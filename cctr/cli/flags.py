"""Every flag, in the groups that `--help` shows."""

import re
from collections.abc import Callable
from typing import Any

import click
from click import Option

from cctr.model.limits import CASE_SECONDS, OUTPUT_BYTES
from cctr.model.source import Invalid
from cctr.model.units import parse_duration, parse_size


def _read_by(parse: Callable[[Any], object], default: object = None) -> Callable[..., object]:
    def callback(_context: click.Context, _parameter: click.Parameter, value: Any) -> object:
        try:
            return default if value is None else parse(value)
        except Invalid as invalid:
            raise click.BadParameter(
                "; ".join(filter(None, (invalid.message, invalid.hint)))
            ) from None

    return callback


def _pattern(text: str) -> str:
    from cctr.syntax.literals import compile_regex

    compile_regex(text)
    return text


def _shard(text: str) -> str:
    found = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise Invalid(f"'{text}' is not a shard", hint="the second of five reads 2/5")
    return f"{int(found[1])}/{int(found[2])}"


def _tags(values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(tag for value in values for tag in re.findall(r"[^,\s]+", value))


def _flag(*names: str, help: str) -> Option:
    return Option(names, is_flag=True, help=help)


def _path(name: str, metavar: str, help: str, multiple: bool = False) -> Option:
    return Option(
        [name], type=click.Path(readable=False), metavar=metavar, multiple=multiple, help=help
    )


def _value(*names: str, metavar: str, help: str, **more: Any) -> Option:
    return Option(names, metavar=metavar, help=help, **more)


# fmt: off
GROUPS = {
    "Choosing cases": [
        _value("-p", "--pattern", metavar="REGEX", callback=_read_by(_pattern),
               help="Run the cases whose name or file stem matches, and those that they need."),
        _value("--tag", metavar="TAG", multiple=True, callback=_read_by(_tags),
               help="Run only cases with one of these tags."),
        _value("--skip-tag", metavar="TAG", multiple=True, callback=_read_by(_tags),
               help="Leave out cases with one of these tags."),
        _flag("--last-failed", help="Run only what failed the last time it ran."),
        _value("--shard", metavar="I/N", callback=_read_by(_shard),
               help="Run the I-th of N shares of the suites."),
        _path("--durations", "LOG", multiple=True,
              help="Balance shards, and start long suites first, by the times in this event log."),
    ],
    "Running": [
        _flag("-s", "--sequential", help="Run one suite at a time, in name order."),
        _value("-j", "--jobs", metavar="N", type=click.IntRange(min=1),
               help="Run N suites at once (the number of processors plus 4 unless given)."),
        _flag("-x", "--fail-fast", help="Stop at the first failure. Teardown still runs."),
        _flag("--strict", help="Make every warning a failure."),
        _value("--timeout", metavar="T", callback=_read_by(parse_duration, CASE_SECONDS),
               help="The time limit of a case without %timeout (30m unless given)."),
        _value("--max-output", metavar="SIZE", callback=_read_by(parse_size, OUTPUT_BYTES),
               help="The most that one case may print (64M unless given)."),
        _flag("--keep", help="Keep work directories and background processes."),
    ],
    "The console": [
        Option(["-v", "--verbose"], count=True,
               help="Print a line per case. -vv also streams output."),
        _flag("--no-color", help="Use no colour. Setting NO_COLOR does the same."),
        _value("--slowest", metavar="N", type=click.IntRange(min=1),
               help="List the N slowest cases."),
    ],
    "Writing cases": [
        _flag("-l", "--list", "list_cases", help="List cases and run nothing."),
        _flag("--check", help="List every error and warning, and run nothing."),
        _flag("--audit", help="Warn of passing cases that would also pass on wrong output."),
        _flag("-u", "--update", help="Rewrite expected output from the real output."),
        _flag("--review", help="Like -u, but show each change and ask."),
        _path("--init", "DIR", help="Make a small suite to learn from."),
        _value("--record", metavar="COMMAND",
               help="Append a case for COMMAND to the file given. The command really runs twice."),
        _flag("--watch", help="Run suites again when their files change."),
        _path("--watch-path", "PATH", multiple=True,
              help="Watch, and run everything again when PATH changes."),
    ],
    "Reports": [
        _path("--events", "FILE", help="Write the event log, as JSON Lines."),
        _path("--junit", "FILE", help="Write JUnit XML."),
        _path("--tap", "FILE", help="Write TAP."),
        _path("--markdown", "FILE", help="Write a job summary."),
        _path("--html", "FILE", help="Write one self-contained page."),
        _flag("--github", help="Print annotations for GitHub Actions."),
        _path("--artifacts", "DIR", help="Keep %artifact files and service logs."),
    ],
    "Working from event logs": [
        _path("--replay", "LOG", help="Rebuild the reports of a run, and exit as it did."),
        _path("--verify", "LOGS", multiple=True,
              help="Run nothing. Succeed only if these logs show every case of PATHS passing."),
        _path("--recover", "LOG", help="Run the teardowns that a killed run left undone."),
    ],
}
# fmt: on
