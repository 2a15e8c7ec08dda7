"""Run a command in a fresh shell."""

from cctr.drivers.output import observe
from cctr.drivers.script import Command, PrivateFiles, fresh_shell
from cctr.model.observation import Observation
from cctr.process.child import Child, Limits
from cctr.process.groups import Leftovers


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
    return observe(collected, limits)
