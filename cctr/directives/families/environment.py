"""Directives about what a command sees, and what is kept of it."""

import re
from typing import NamedTuple

from cctr.directives.entry import NAME, VARIABLE, Arguments, Content, Entry, Values, paths
from cctr.model.document import Template
from cctr.model.plan import Suite
from cctr.model.source import Invalid

TITLE = "Environment"


class Variable(NamedTuple):
    """A variable that `%env` sets."""

    name: str
    value: Template


def _variable(arguments: Arguments) -> tuple[Variable, ...]:
    name, value = arguments.read(rf"({VARIABLE})\s*=\s*(.*)").groups()
    quoted = re.fullmatch(r"\"([^\"]*)\"|'([^']*)'", value)
    return (Variable(name, arguments.template(value[1:-1] if quoted else value)),)


def _is_read_by(assignment: str, command: str) -> bool:
    """Whether the command expands the variable of this `NAME=value`."""
    name = re.escape(assignment.partition("=")[0].strip())
    return bool(re.search(rf"\$\{{?{name}\b", command))


def _names(arguments: Arguments) -> tuple[str, ...]:
    return tuple(item.removeprefix("$") for item in arguments.items(rf"\$?{NAME}"))


def _kept(arguments: Arguments) -> tuple[str, ...]:
    kept = arguments.read(r"(?:keep\s+(.+))?")[1]
    return _names(arguments._replace(text=kept)) if kept else ()


def _patterns(arguments: Arguments) -> tuple[str, ...]:
    found = tuple(item.strip('"') for item in re.findall(r'"[^"]+"|[^,\s]+', arguments.text))
    if not found:
        raise Invalid("", code="bad-arguments")
    if any(item.startswith("/") or ".." in item.split("/") for item in found):
        raise Invalid("an artifact must be inside the work directory", code="bad-arguments")
    return found


def declared_secrets(suite: Suite) -> tuple[str, ...]:
    """The names that any `%secret` of the suite lists, which are secret in all of it."""
    lists = {case.settings[SECRET] for case in suite.cases()}
    lists.add(declared_secrets(suite.outer) if suite.outer else ())
    lists.update(file.settings[SECRET] for file in suite.all_files())
    return tuple(sorted({name for names in lists for name in names}))


# fmt: off
ENV = Entry[tuple[Variable, ...]](
    ("%env NAME=value",),
    "Set a variable. Quotes around the whole value are dropped, and nothing is expanded.",
    _variable, (), values=Values.DATA, adds=True, for_cleanup=True, is_needed_by=_is_read_by)
ENV_FILE = Entry[tuple[str, ...]](
    ("%env-file .dev.vars",),
    "Load a dotenv file that lies beside the corpus file. The caller's variables win.",
    paths, (), adds=True, for_cleanup=True)
ISOLATE = Entry[tuple[str, ...] | None](
    ("%isolate", "%isolate keep AWS_PROFILE"),
    "Hide the caller's environment and home directory, but for the variables named.",
    _kept, None, for_cleanup=True)
SECRET = Entry[tuple[str, ...]](
    ("%secret API_TOKEN, token",),
    "Hide the values of these variables or captures in all that cctr prints or stores.",
    _names, (), values=Values.CELL, content=Content.SECRETS, adds=True, for_cleanup=True)
ARTIFACT = Entry[tuple[str, ...]](
    ("%artifact logs/*.log",),
    "Files of the work directory that `--artifacts` keeps.",
    _patterns, (), adds=True)
