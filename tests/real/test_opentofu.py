"""The suite in `opentofu/` loses no bucket, whatever becomes of its run."""

import os
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest
from harness import eventually, require
from running import await_file, finish, processes_of, verdicts

pytestmark = pytest.mark.usefixtures("unmeasured")

SUITE = Path(__file__).with_name("opentofu")
# Stands in front of the provisioners' Python. A file in the project makes one call go wrong.
TROUBLE = """#!/bin/sh
cd "{root}"
if rm "refuse-$2" 2>/dev/null; then echo 'SlowDown' >&2; exit 1; fi
test "$2" = DELETE || (cd "$OLDPWD"; "{python}" "$@") || exit
if mv "stall-$2" stalled 2>/dev/null; then while sleep 0.1; do echo still at it; done; fi
test "$2" = PUT || (cd "$OLDPWD"; "{python}" "$@")
"""


class Cloud:
    """A copy of the suite, whose buckets outlast its work directory."""

    def __init__(self, project, journals):
        self.project, self.journals = project, journals
        shutil.copytree(SUITE, project / "s")
        script = TROUBLE.format(root=project.root, python=sys.executable)
        project.write("bin/python3", script).chmod(0o755)
        # Its processes are found by this variable.
        setup = project / "s/_setup.txt"
        setup.write_text(setup.read_text().replace("keep MINIO_DATA", "keep MINIO_DATA HERE"))
        path = f"{project / 'bin'}{os.pathsep}{os.environ['PATH']}"
        self.env = {"MINIO_DATA": str(project / "data"), "PATH": path}

    @property
    def buckets(self):
        return [path.name for path in (self.project / "data").glob("reports-*")]

    def start(self):
        return self.project.start("s", "--sequential", "-v", env=self.env)

    def stalled_in(self, method):
        self.project.write(f"stall-{method}", "")
        process = self.start()
        eventually(lambda: (self.project / "stalled").exists() or process.poll(), 120)
        assert len(self.buckets) == 1
        return process

    def recover(self):
        assert len(self.buckets) == 1
        outcome = self.project.run("s", "--recover", env=self.env)
        assert outcome.code == 0, outcome.text
        self.assert_empty()
        return outcome

    def assert_empty(self):
        left = [*self.project.tmp.iterdir(), *self.journals.iterdir(), *processes_of(self.project)]
        assert (self.buckets, left) == ([], [])


@pytest.fixture
def cloud(project, journals):
    require("tofu")
    require("minio")
    yield Cloud(project, journals)
    for pid in processes_of(project):
        os.kill(pid, signal.SIGKILL)


def test_it_is_blocked_without_the_programs_and_owes_nothing(project, cctr, journals):
    outcome = cctr(SUITE, env={"PATH": str(project.root)})
    assert (outcome.code, "needs tofu, minio" in outcome.out) == (2, True)
    assert [*project.tmp.iterdir(), *journals.iterdir()] == []


def test_a_refused_destroy_is_the_only_failure_and_is_recovered(project, cloud):
    project.write("refuse-DELETE", "")
    outcome = finish(cloud.start())
    red = [name for name, verdict in verdicts(outcome).items() if verdict != "passed"]
    assert (outcome.code, red) == (1, ["destroy", "the bucket is gone"]), outcome.text
    assert f"With <<bucket>> = {cloud.buckets[0]}" in outcome.out.partition("Left behind:")[2]
    assert "started the service 'minio' again" in cloud.recover().out


def test_an_apply_that_times_out_writes_its_state_and_is_destroyed(project, cloud):
    setup = project / "s/_setup.txt"
    setup.write_text(setup.read_text().replace("\napply\n", "\napply\n%timeout 10s\n"))
    outcome = finish(cloud.stalled_in("PUT"))
    assert (outcome.code, "timed out after 10s" in outcome.out) == (1, True)
    cloud.assert_empty()


def test_one_interrupt_during_apply_needs_no_recovery(cloud):
    process = cloud.stalled_in("PUT")
    process.send_signal(signal.SIGINT)
    outcome = finish(process)
    assert (outcome.code, verdicts(outcome)["destroy"]) == (130, "passed"), outcome.text
    cloud.assert_empty()


def test_two_interrupts_leave_the_state_to_recovery(project, cloud):
    process = cloud.stalled_in("PUT")
    (project / "stalled").rename(project / "stall-DELETE")
    process.send_signal(signal.SIGINT)
    await_file(project / "stalled")
    process.send_signal(signal.SIGINT)
    outcome = finish(process)
    assert (outcome.code, "To recover: cctr s --recover" in outcome.out) == (130, True)
    cloud.recover()


@pytest.mark.parametrize("method", ["PUT", "DELETE"], ids=["apply", "destroy"])
def test_a_kill_is_recovered(cloud, method):
    process = cloud.stalled_in(method)
    process.kill()
    finish(process)
    # Time for OpenTofu to write to an output that the runner no longer reads.
    time.sleep(0.5)
    assert "stopped the commands" in cloud.recover().out
