"""The driver of shell commands, in a fresh shell or in the one that a file shares."""

from cctr.directives.families.shells import ONE_SHELL, SHELL
from cctr.drivers.output import clean
from cctr.drivers.protocol import Task
from cctr.drivers.shell.fresh import FreshShell
from cctr.drivers.shell.launching import Command, command_of
from cctr.drivers.shell.observer import Observer, ending, past_sources
from cctr.drivers.shell.probes import Noted, Traps
from cctr.model.document import Template
from cctr.model.observation import Cause, Observation, Refused
from cctr.model.source import warning
from cctr.process.child import Child, Collected, Limits
from cctr.process.stopping import Leftovers

_CMD_WARNING = "cmd.exe does not support multi-line commands; only the first line will execute"


def observe(task: Task, limits: Limits) -> Observation:
    case = task.case
    if case.settings[ONE_SHELL]:
        from cctr.drivers.shell import shared

        return shared.observe(task, limits)
    if case.settings[SHELL] != "cmd" or "\n" not in case.text.command:
        return _observe_fresh(task, limits)
    try:
        seen = _observe_fresh(task, limits)
    except Refused as refused:
        seen = Observation(cut_short=Cause.ERROR, problem=str(refused), has_started=False)
    return seen._replace(remarks=(warning("cmd", _CMD_WARNING, case.info.span),))


def _observe_fresh(task: Task, limits: Limits) -> Observation:
    command, observer = command_of(task, task.case.command), Observer(task.case, limits)
    may_trap, is_merged = observer.may_trap(), observer.is_merged
    return observer.of_streams(
        *run_in_fresh_shell(command, limits, task.leftovers, may_trap, is_merged)
    )


def run_condition(task: Task, condition: Template, limits: Limits) -> Observation:
    collected, noted = run_in_fresh_shell(command_of(task, condition), limits, task.leftovers)
    stdout, stderr, status, cause = collected
    output = "" if noted.lost_secrets else (clean(stdout) + clean(stderr)).rstrip("\n")
    return past_sources(ending(output, status, cause, limits), noted)


def run_in_fresh_shell(
    command: Command,
    limits: Limits,
    leftovers: Leftovers,
    may_trap: Traps = Traps.NONE,
    is_merged: bool = False,
) -> tuple[Collected, Noted]:
    with FreshShell(command, may_trap) as shell:
        child = Child(shell.launch(), leftovers, is_merged=is_merged)
        try:
            return child.collect(limits), shell.noted()
        except BaseException:
            child.stop(limits._replace(on_output=None))
            raise
        finally:
            child.close()
