"""`--init`: write a small suite to learn from."""

import os
import shlex

from jinja2 import Environment, PackageLoader, StrictUndefined

from cctr.model.observation import Refused
from cctr.runner.invocation import Invocation, UsageError
from cctr.runner.session import User

_SUFFIX = ".jinja"
_NEXT_STEPS = "next-steps"


def main(invocation: Invocation, user: User, init: str) -> int:
    if not (directory := init) or invocation.selection.paths != (".",):
        raise UsageError("--init takes one directory, as in: cctr --init contracts")
    files = _rendered(directory)
    next_steps = files.pop(_NEXT_STEPS)
    paths = {os.path.join(directory, name): text for name, text in files.items()}
    # An existing fixture may be a link to the user's own program, so nothing is added to it.
    for path in filter(os.path.lexists, (*paths, os.path.join(directory, "fixture"))):
        raise Refused(f"{path} exists, so nothing was written; name a new directory")
    for path, text in paths.items():
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "x", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise Refused(f"cannot write {path}: {error.strerror}") from None
        user.say(f"Created {path}")
    user.say(next_steps.removesuffix("\n"))
    return 0


def _rendered(directory: str) -> dict[str, str]:
    # A corpus has its own use for jinja's usual braces.
    templates = Environment(
        loader=PackageLoader("cctr.runner.modes", "starter"),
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
