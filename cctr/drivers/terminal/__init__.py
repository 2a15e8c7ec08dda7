"""The driver of commands on a pseudo-terminal."""

from cctr.directives.families.comparing import OUTPUT
from cctr.drivers.protocol import Task
from cctr.drivers.terminal.transcript import OnTerminal
from cctr.model.observation import Observation
from cctr.process.child import Limits


def observe(task: Task, limits: Limits) -> Observation:
    if task.case.settings[OUTPUT].source != "screen":
        return OnTerminal(task, limits).observe()
    from cctr.drivers.terminal.on_screen import OnScreen

    return OnScreen(task, limits).observe()
