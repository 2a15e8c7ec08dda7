"""Helpers for tests of how cases run: verdicts by name, and processes that outlive a run."""

import os
import re
import resource
import shutil

from harness import Outcome, alive, eventually
from hypothesis import HealthCheck, Phase, settings

IS_SOAK = os.environ.get("CCTR_SOAK") == "1"
SHELLS = [shell for shell in ("bash", "sh", "zsh") if shutil.which(shell)]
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
