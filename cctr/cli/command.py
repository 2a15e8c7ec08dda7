"""The `cctr` command. Modes are flags, because any word may be the name of a directory."""

import os
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click

from cctr._version import VERSION
from cctr.cli.arguments import Arguments
from cctr.cli.flags import GROUPS

_ABOUT = """Run the contract tests in PATHS: directories, files, FILE:LINE, or - for standard input.
The default is the current directory."""
_EXAMPLES = [
    ("cctr corpus/ --strict", "Gate a release."),
    ("cctr corpus/e2e -s -v", "One suite at a time, a line per case."),
    ("cctr corpus/api/rbac.txt:42", "The case at that line."),
    ("cctr --init contracts", "Start from an example."),
    ("cctr --record 'date' c/t.txt", "Write a case from a command."),
]
_EXIT_CODES = [
    ("0", "Every selected case passed or was skipped."),
    ("1", "Something failed or did not parse, or nothing was found."),
    ("2", "Wrong usage, or nothing failed but something was blocked."),
    ("130, 143", "Interrupted by SIGINT or SIGTERM, after teardown."),
]

# Each mode is the `main` of a module in this package, imported only if it is asked for.
_MODES = {
    "list_cases": "listing",
    "check": "check",
    "init": "init",
    "record": "record",
    "replay": "replay",
    "verify": "verify",
    "recover": "recover",
    "watch": "watch",
}
_REPORTS = ("junit", "tap", "markdown", "html", "github")
_ONLY_IN = {
    **dict.fromkeys(("update", "review"), ("run",)),
    **dict.fromkeys(("audit", "events"), ("run", "watch")),
    **dict.fromkeys((*_REPORTS, "artifacts"), ("run", "watch", "replay", "verify", "recover")),
}


class _Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        grouped = [option for options in GROUPS.values() for option in options]
        others = [parameter for parameter in self.get_params(ctx) if parameter not in grouped]
        sections: dict[str, Sequence[click.Parameter]] = {**GROUPS, "Other": others}
        for title, options in sections.items():
            records = (
                option.get_help_record(ctx)
                for option in options
                if isinstance(option, click.Option)
            )
            with formatter.section(title):
                formatter.write_dl([record for record in records if record], col_max=22)
        for title, rows in (("Examples", _EXAMPLES), ("Exit codes", _EXIT_CODES)):
            with formatter.section(title):
                formatter.write_dl(rows)


def _spelling(name: str) -> str:
    return "--" + name.removesuffix("_cases").replace("_", "-")


def _mode(values: dict[str, Any]) -> str:
    given = {name for name, value in values.items() if value or value == ""}
    modes = [
        name for name in _MODES if name in given or (name == "watch" and "watch_path" in given)
    ]
    mode = modes[0] if modes else "run"
    clashes = modes[1:] + [
        name for name in _ONLY_IN if name in given and mode not in _ONLY_IN[name]
    ]
    if clashes:
        raise click.UsageError(f"{_spelling(clashes[0])} does not go with {_spelling(mode)}")
    return _MODES.get(mode, "session")


@click.command(
    "cctr",
    cls=_Command,
    help=_ABOUT,
    params=[option for options in GROUPS.values() for option in options],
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
    context.exit(import_module(f"cctr.cli.{_mode(values)}").main(Arguments(**values)))
