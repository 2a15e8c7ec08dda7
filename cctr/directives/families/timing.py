"""Directives about how long and how often a case is tried."""

from typing import NamedTuple

from cctr.directives.entry import Arguments, Entry, Values, checks, excuses
from cctr.model.document import Template
from cctr.model.limits import parse_duration

TITLE = "Time"


class Wait(NamedTuple):
    """A `%wait`: how long to go on, and the pause between attempts if one is given."""

    seconds: float
    every: float | None


class Retry(NamedTuple):
    """A `%retry`: how many more attempts there may be, and after which failures."""

    times: int
    only_on_timeout: bool


def _wait(arguments: Arguments) -> Wait:
    limit, every = arguments.read(r"(.+?)(?:\s+every\s+(.+))?").groups()
    return Wait(parse_duration(limit), parse_duration(every) if every else None)


def _retry(arguments: Arguments) -> Retry:
    times, on_timeout = arguments.read(r"([0-9]{1,6})(\s+on\s+timeout)?").groups()
    return Retry(int(times), bool(on_timeout))


# fmt: off
TIMEOUT = Entry[float | None](
    ("%timeout 30s",),
    "How long one attempt may take.",
    lambda arguments: parse_duration(arguments.read(r".+")[0]), None, effect=checks,
    is_laxer=lambda old, new: new > old)
WAIT = Entry[Wait | None](
    ("%wait 2m", "%wait 2m every 1s"),
    "Repeat the command until the case passes or the time is up. A late pass is a plain pass.",
    _wait, None, applies=lambda action: action.ends, effect=excuses,
    is_laxer=lambda old, new: new.seconds > old.seconds)
ABORT = Entry[Template | None](
    ("%abort if: COMMAND",),
    "End a `%wait` as failed once this command exits 0.",
    lambda arguments: arguments.script(arguments.read(r"if:\s*(\S.*)")[1]), None,
    values=Values.SCRIPT, needs=("wait",), effect=checks)
RETRY = Entry[Retry | None](
    ("%retry 2", "%retry 2 on timeout"),
    "Allow that many more attempts. A late pass is reported as flaky.",
    _retry, None, effect=excuses,
    is_laxer=lambda old, new: new.times > old.times or new.only_on_timeout < old.only_on_timeout)
