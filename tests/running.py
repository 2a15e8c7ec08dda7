"""Helpers for tests of how cases run: verdicts by name, and processes that outlive a run."""

import os
import re
import resource
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from harness import Outcome, alive, eventually
from hypothesis import HealthCheck, Phase, settings

IS_SOAK = os.environ.get("CCTR_SOAK") == "1"
SHELLS = [shell for shell in ("bash", "sh", "zsh") if shutil.which(shell)]
# In bash 3.2, which macOS has, `set -e` passes over a subshell, `[[ ]]` and `(( ))`.
IS_OLD_BASH = subprocess.getoutput("bash -c 'echo $BASH_VERSINFO'") == "3"
# It never ends by itself, and has a grandchild of the runner's whose id is in $HERE/pid.
HANG = 'sleep 600 & echo $! > "$HERE/pid.new"; mv "$HERE/pid.new" "$HERE/pid"; wait'
CLEAN_UP = '===\nclean up\n===\necho done >> "$HERE/cleaned"\n---\n'

_LINE = re.compile(r"(?m)^([✓✗⊘↺]) \S+/\S+: (.*?)(?: \d+\.\d\ds)?(?: \((.*)\))?$")
_MARKS = {"✓": "passed", "✗": "failed", "⊘": "skipped", "↺": "updated"}
_REMARKS = ("flaky", "failed as expected", "blocked", "not run", "interrupted")


def examples(quick, soak):
    return settings(
        max_examples=soak if IS_SOAK else quick,
        derandomize=True,
        database=None,
        deadline=None,
        # Each example starts processes, so only a soak has time to shrink a failing one.
        phases=list(Phase) if IS_SOAK else [Phase.explicit, Phase.generate],
        suppress_health_check=list(HealthCheck),
    )


def verdicts(outcome):
    """The verdict of each case by its name, from a run with -v."""
    progress = re.split(r"(?m)^(?:Failures|Interrupted|Updated):$", outcome.out)[0]
    return {
        name: next(filter(remark.startswith, _REMARKS), _MARKS[mark])
        for mark, name, remark in _LINE.findall(progress)
    }


def failure(outcome, name):
    """What the summary says of one case."""
    pattern = rf"(?ms)^\n✗ \S+/\S+: {re.escape(name)}\n(.*?)(?=^\n(?:✗ |Summary: |[A-Z][\w ]+:$))"
    found = re.search(pattern, outcome.out)
    assert found, outcome.out
    return found[1]


def assert_passes(outcome, count):
    assert outcome.code == 0, outcome.text
    assert f"All {count} tests passed" in outcome.out, outcome.text


def await_file(path):
    eventually(path.exists)


def assert_gone(pid_file):
    pids = pid_file.read_text().split()
    assert pids
    assert not list(filter(alive, pids))


def memory_cap(mib):
    """Options for `Project.run`. Address space that is merely reserved does not count."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (mib << 20, mib << 20))}


def finish(process):
    try:
        out, err = process.communicate(timeout=120)
    finally:
        process.kill()
    assert "Traceback" not in err, err
    return Outcome(process.returncode, out, err)


def note(*words):
    """A command that adds a line to the journal."""
    return f'echo {" ".join(words)} >> "$HERE/journal"'


def journal(project):
    path = project / "journal"
    return path.read_text().splitlines() if path.exists() else []


def statuses(result):
    """The name and the status of each case of a `cctr.run`, in order."""
    return [(found.name, found.status) for found in result.cases]


def meeting(own, other):
    """A command that ends only if the other one runs at the same time."""
    return f'touch "$HERE"/{own}; until test -e "$HERE"/{other}; do sleep 0.01; done'


# Forks a runner on one line of input, and kills it on the next. This saves fifty start-ups.
FORKER = """
import os, signal, sys, tempfile
import cctr.cli.command, cctr.runner.modes, cctr.runner.reports, cctr.drivers.service
import cctr.log.storage
from cctr.__main__ import main
from cctr.plan.build import build_plan

# Python tries the directory out with a file, which a kill leaves behind and no log can name.
tempfile.gettempdir()
while sys.stdin.readline():
    build_plan(["c"])
    if not (runner := os.fork()):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        main()
    sys.stdin.readline()
    os.kill(runner, signal.SIGKILL)
    print(os.waitpid(runner, 0), flush=True)
"""


def processes_of(project):
    """Every process of a run, however it was started, inherits $HERE."""
    found = []
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"HERE={project.root}".encode() in (path / "environ").read_bytes().split(b"\0"):
                found.append(int(path.name))
    return found
