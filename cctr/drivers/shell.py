"""The driver of shell commands, in a fresh shell or in the one that a file shares."""

from cctr.directives.shells import ONE_SHELL
from cctr.drivers import output
from cctr.drivers.protocol import Task
from cctr.drivers.script import Command, PrivateFiles, command_of, fresh_shell, past_sources
from cctr.model.document import Template
from cctr.model.observation import Observation
from cctr.model.source import warning
from cctr.process.child import Child, Limits
from cctr.process.groups import Leftovers

_CMD_WARNING = "cmd.exe does not support multi-line commands; only the first line will execute"


def observe(task: Task, limits: Limits) -> Observation:
    case = task.case
    command = command_of(task, case.command, task.watched)
    if case.settings[ONE_SHELL]:
        from cctr.drivers.shared_shell import observe_shared

        return observe_shared(task, command, limits)
    seen = past_sources(command, lambda: run_in_fresh_shell(command, limits, task.leftovers))
    if command.shell == "cmd" and "\n" in case.text.command:
        return seen._replace(remarks=(warning("cmd", _CMD_WARNING, case.info.span),))
    return seen


def run_condition(task: Task, condition: Template, limits: Limits) -> Observation:
    command = command_of(task, condition)
    return past_sources(command, lambda: run_in_fresh_shell(command, limits, task.leftovers))


def run_in_fresh_shell(command: Command, limits: Limits, leftovers: Leftovers) -> Observation:
    with PrivateFiles(command.scratch) as files:
        child = Child(fresh_shell(command, files), leftovers)
        try:
            collected = child.collect(limits)
        except BaseException:
            child.stop(limits._replace(on_output=None))
            raise
        finally:
            child.close()
    return output.observe(collected, limits)
