"""The registry of directives. Validation, spelling hints and the reference page come from it."""

from collections.abc import Callable
from enum import Enum
from typing import Any, NamedTuple

from cctr.syntax import arguments as read


class Reach(Enum):
    """Where a directive may stand. The value says so in the reference page."""

    CASE = "case"
    FILE = "case, file"
    SUITE = "case, file, suite"
    NO_CASE = "file, suite"


class Values(Enum):
    """What becomes of a `<<reference>>` among the arguments."""

    NONE = "there can be none"
    CELL = "a table cell is put in, and the arguments are read then"
    TEXT = "its value is put in, and the arguments are read then"
    DATA = "the arguments are read first, and the value stays data"


class Entry(NamedTuple):
    """`field` is the setting that it fills, and `adds` whether it adds to that or replaces it."""

    section: str
    forms: tuple[str, ...]
    help: str
    field: str
    parse: Callable[[read.Arguments], Any]
    reach: Reach = Reach.SUITE
    values: Values = Values.TEXT
    adds: bool = False


# fmt: off
REGISTRY = {
    "skip": Entry(
        "Classic", ("%skip", "%skip(REASON)", "%skip(REASON) if: COMMAND"),
        "Skip. With `if:`, only when the command exits 0.",
        "skips", read.skip, Reach.FILE, Values.DATA, adds=True),
    "require": Entry(
        "Classic", ("%require",),
        "If the case fails, skip the rest of its file.",
        "require", read.flag, Reach.FILE, Values.NONE),
    "platform": Entry(
        "Classic", ("%platform linux, macos",),
        "Skip on any other system. There are also `unix` and `windows`.",
        "platforms", read.platforms, Reach.FILE, Values.CELL),
    "shell": Entry(
        "Classic", ("%shell sh",),
        "Run the command in `bash` (the default), `sh`, `zsh`, `powershell` or `cmd`.",
        "shell", read.shell, Reach.FILE, Values.CELL),
    "exit": Entry(
        "Verdicts", ("%exit 3", "%exit nonzero", "%exit any"),
        "The exit status that the command must have.",
        "exit", read.exit_status),
    "silent": Entry(
        "Verdicts", ("%silent",),
        "The command must print nothing.",
        "silent", read.flag, values=Values.NONE),
    "timeout": Entry(
        "Verdicts", ("%timeout 30s",),
        "How long one attempt may take.",
        "timeout", read.duration),
    "xfail": Entry(
        "Verdicts", ("%xfail(REASON)",),
        "Mark a known bug. A failure is expected, and a pass fails the run.",
        "xfail", read.xfail),
    "wait": Entry(
        "Time", ("%wait 2m", "%wait 2m every 1s"),
        "Repeat the command until the case passes or the time is up. A late pass is a plain pass.",
        "wait", read.wait),
    "abort": Entry(
        "Time", ("%abort if: COMMAND",),
        "End a `%wait` as failed once this command exits 0.",
        "abort", read.condition, values=Values.DATA),
    "retry": Entry(
        "Time", ("%retry 2", "%retry 2 on timeout"),
        "Allow that many more attempts. A late pass is reported as flaky.",
        "retry", read.retry),
    "needs": Entry(
        "Environment", ("%needs jq, $API_TOKEN",),
        "Programs and non-empty variables without which the scope is blocked.",
        "needs", read.needs, adds=True),
    "env": Entry(
        "Environment", ("%env NAME=value",),
        "Set a variable. Quotes around the whole value are dropped, and nothing is expanded.",
        "env", read.env, values=Values.DATA, adds=True),
    "env-file": Entry(
        "Environment", ("%env-file .dev.vars",),
        "Load a dotenv file that lies beside the corpus file. The caller's variables win.",
        "env_files", read.path, adds=True),
    "isolate": Entry(
        "Environment", ("%isolate", "%isolate keep AWS_PROFILE"),
        "Hide the caller's environment and home directory, but for the variables named.",
        "isolate", read.isolate),
    "source": Entry(
        "Environment", ("%source lib.sh",),
        "Source a file that lies beside the corpus file, before the command.",
        "sources", read.path, adds=True),
    "one-shell": Entry(
        "Environment", ("%one-shell",),
        "Run a file's cases in one shell, which keeps its directory, variables and functions.",
        "one_shell", read.flag, Reach.NO_CASE, Values.NONE),
    "secret": Entry(
        "Environment", ("%secret API_TOKEN, token",),
        "Hide the values of these variables or captures in all that cctr prints or stores.",
        "secrets", read.names, values=Values.CELL, adds=True),
    "tag": Entry(
        "Environment", ("%tag slow, cloud",),
        "Label cases for `--tag` and `--skip-tag`.",
        "tags", read.words, values=Values.CELL, adds=True),
    "artifact": Entry(
        "Environment", ("%artifact logs/*.log",),
        "Files of the work directory that `--artifacts` keeps.",
        "artifacts", read.patterns, adds=True),
    "service": Entry(
        "Services", ("%service NAME",),
        "Leave the command running. The case passes when the service is ready.",
        "service", read.service, Reach.CASE, Values.NONE),
    "port": Entry(
        "Services", ("%port NAME",),
        "Define a name for a free port that nothing else in the run gets.",
        "ports", read.ports, values=Values.NONE, adds=True),
    "ready": Entry(
        "Services",
        ("%ready URL", "%ready tcp PORT", "%ready log /REGEX/", "%ready if: COMMAND",
         "%ready URL within 2m"),
        "How to tell that the service is ready. Each form takes `within`; the default is 60s.",
        "ready", read.ready, Reach.CASE, Values.DATA),
    "restart": Entry(
        "Services", ("%restart NAME", "%restart NAME SIGKILL"),
        "Before the command, stop the service, start it again and wait until it is ready.",
        "actions", read.restart, Reach.CASE, Values.CELL, adds=True),
    "stop": Entry(
        "Services", ("%stop NAME", "%stop NAME SIGKILL"),
        "Before the command, stop the service.",
        "actions", read.stop, Reach.CASE, Values.CELL, adds=True),
    "http": Entry(
        "HTTP and JSON", ("%http",),
        "The command is an HTTP request, and the output is the status and the body.",
        "http", read.flag, values=Values.NONE),
    "json": Entry(
        "HTTP and JSON", ("%json", "%json subset"),
        "Compare as JSON. With `subset`, objects may have further keys.",
        "json", read.json, values=Values.NONE),
    "each": Entry(
        "Tables", ("%each", "%each plans.csv"),
        "Make one case from each row of the table below, or of a CSV file.",
        "", read.each, Reach.CASE, Values.NONE),
    "grid": Entry(
        "Tables", ("%grid status by role: ROOT, ADMIN",),
        "Make one case from each cell of these columns.",
        "", read.grid, Reach.CASE, Values.NONE),
    "pty": Entry(
        "Terminals", ("%pty", "%pty 120x40"),
        "Run the command on a pseudo-terminal, of 80 by 24 unless given.",
        "pty", read.pty),
    "answer": Entry(
        "Terminals", ('%answer "PROMPT" "TEXT"', '%answer /REGEX/ "TEXT"'),
        "Wait for the prompt, then type a line.",
        "dialog", read.answer, Reach.CASE, Values.DATA, adds=True),
    "press": Entry(
        "Terminals", ('%press "PROMPT" down enter',),
        "Wait for the prompt, then press keys: `enter`, `tab`, `esc`, `space`, `backspace`, "
        "`up`, `down`, `left`, `right`, `ctrl-a` to `ctrl-z`, or single characters.",
        "dialog", read.press, Reach.CASE, Values.DATA, adds=True),
}
# fmt: on
