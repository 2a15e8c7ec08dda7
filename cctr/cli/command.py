"""The `cctr` command. Modes are flags, because any word may be the name of a directory."""

import os
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click

from cctr._version import VERSION
from cctr.cli.flags import FLAGS, GROUPS, CommandLine
from cctr.cli.person import Person
from cctr.directives.registry import FAMILIES
from cctr.model.observation import Refused
from cctr.runner.invocation import UsageError

_ABOUT = """Run the contract tests in PATHS: directories, files, FILE:LINE, FILE:1-42, or - for
standard input. A Markdown file runs if it is named. The default is the current directory."""
_EXAMPLES = [
    ("cctr corpus/ --strict", "Gate a release."),
    ("cctr corpus/e2e -s -v", "One suite at a time, a line per case."),
    ("cctr corpus/api/rbac.txt:42", "The case at that line."),
    ("cctr README.md", "Test a document's examples."),
    ("cctr corpus/ --diff main", "See what a branch does to the gate."),
    ("cctr --init contracts", "Start from an example."),
    ("cctr --record 'date' c/t.txt", "Write a case from a command."),
]
_EXIT_CODES = [
    ("0", "Every selected case passed or was skipped."),
    ("1", "Something failed or did not parse, or nothing was found."),
    ("2", "Wrong usage, or nothing failed but something was blocked."),
    ("130, 143", "Interrupted by SIGINT or SIGTERM, after teardown."),
]


class _Command(click.Command):
    """A click command whose help shows flags in groups, directives, examples and exit codes."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        others = [parameter for parameter in self.get_params(ctx) if parameter not in FLAGS]
        sections: dict[str, Sequence[click.Parameter]] = {**GROUPS, "Other": others}
        for title, options in sections.items():
            records = (
                option.get_help_record(ctx)
                for option in options
                if isinstance(option, click.Option)
            )
            with formatter.section(title):
                formatter.write_dl([record for record in records if record], col_max=22)
        directives = [
            (title, " ".join(f"%{entry.name}" for entry in family))
            for title, family in FAMILIES.items()
            if family
        ]
        for title, rows in (
            ("Directives", directives),
            ("Examples", _EXAMPLES),
            ("Exit codes", _EXIT_CODES),
        ):
            with formatter.section(title):
                formatter.write_dl(rows)


def _mode(values: dict[str, Any]) -> str:
    """The mode that the flags ask for. Flags that do not go with it are wrong usage."""
    given = [flag for flag in FLAGS if flag.is_given(values[str(flag.name)])]
    # In a clash, it is -u that is out of place.
    modes = sorted((flag for flag in given if flag.mode), key=lambda flag: flag.mode == "update")
    for flag in given if modes else ():
        if flag.only_in and modes[0].mode not in flag.only_in:
            raise click.UsageError(f"{flag.opts[-1]} does not go with {modes[0].opts[-1]}")
    return modes[0].mode if modes else "run"


@click.command(
    "cctr",
    cls=_Command,
    help=_ABOUT,
    params=list(FLAGS),
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(VERSION, "-V", "--version", message="%(prog)s %(version)s")
@click.argument("paths", nargs=-1, type=click.Path(readable=False, allow_dash=True))
@click.pass_context
def command(context: click.Context, /, **values: Any) -> None:
    try:
        os.getcwd()
    except OSError as error:
        raise click.ClickException(f"the current directory is gone: {error.strerror}") from None
    try:
        arguments, mode = CommandLine(**values), _mode(values)
        flags = [flag for flag in FLAGS if flag.mode == mode]
        own = {str(flag.name): values[str(flag.name)] for flag in flags}
        main = import_module(flags[0].module if flags else "cctr.runner.modes").main
        context.exit(main(arguments.invocation, Person(arguments), **own))
    except UsageError as error:
        raise click.UsageError(str(error)) from None
    except Refused as error:
        raise click.ClickException(str(error)) from None
