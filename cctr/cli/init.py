"""`--init`: make a small suite to learn from."""

import os
import shlex

import click
from jinja2 import Environment, PackageLoader, StrictUndefined

from cctr.cli.arguments import Arguments

_SUFFIX = ".jinja"
_NEXT_STEPS = "next-steps"


def main(arguments: Arguments) -> int:
    directory = arguments.init
    if not directory or arguments.paths:
        raise click.UsageError("--init takes one directory, as in: cctr --init contracts")
    files = _rendered(directory)
    next_steps = files.pop(_NEXT_STEPS)
    paths = {os.path.join(directory, name): text for name, text in files.items()}
    if obstacle := _obstacle(directory, list(paths)):
        raise click.ClickException(f"{obstacle}, so nothing was written; name a new directory")
    for path, text in paths.items():
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "x", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise click.ClickException(f"cannot write {path}: {error.strerror}") from None
        click.echo(f"Created {path}")
    click.echo(next_steps, nl=False)
    return 0


def _rendered(directory: str) -> dict[str, str]:
    # A corpus has its own use for jinja's usual braces.
    templates = Environment(
        loader=PackageLoader("cctr.cli", "starter"),
        variable_start_string="[[",
        variable_end_string="]]",
        keep_trailing_newline=True,
        undefined=StrictUndefined,
    )
    # The path goes into comments and commands, and must stay one word on one line in both.
    path = " ".join(os.path.normpath(directory).splitlines())
    path = shlex.quote(f"./{path}" if path.startswith("-") else path)
    return {
        name.removesuffix(_SUFFIX): templates.get_template(name).render(
            directory=path.encode(errors="replace").decode()
        )
        for name in templates.list_templates([_SUFFIX[1:]])
    }


def _obstacle(directory: str, paths: list[str]) -> str:
    """An existing fixture may be a link to the user's own program, so nothing is added to it."""
    for path in (*paths, os.path.join(directory, "fixture")):
        if os.path.lexists(path):
            return f"{path} exists"
    return ""
