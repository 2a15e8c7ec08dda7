"""The pipelines in docs/ci.md are valid, and their commands gate a corpus."""

import os
import re
import shutil
import signal
import subprocess

import pytest
from harness import ROOT, case, eventually, require
from samples import UNMEASURED

GUIDE = (ROOT / "docs/ci.md").read_text()
# The third is the pre-commit hook, which tests/authoring/test_lint.py runs.
ACTIONS, GITLAB, _ = re.findall(r"(?ms)^```yaml\n(.*?)^```", GUIDE)


def test_the_workflow_passes_actionlint(project):
    if not shutil.which("actionlint") and not os.environ.get("CI"):
        pytest.skip("actionlint is not on the PATH")
    workflow = project.write("contracts.yml", ACTIONS)
    done = subprocess.run(["actionlint", workflow], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


PIPELINES = pytest.mark.parametrize("pipeline", [ACTIONS, GITLAB], ids=["actions", "gitlab"])
COMMIT = "git add . && git -c user.name=t -c user.email=t@example.invalid commit -qm t"


def steps(pipeline):
    """The commands of a shard, its recovery, the gate, and the review's listing and run."""
    commands = re.findall(r"(?m)(?:run:|-) ((?:exec |flock \S+ )?cctr .*)", pipeline)
    flags = ("--shard", "--recover", "--verify", "--diff", "--against")
    return [next(command for command in commands if flag in command) for flag in flags]


def start(project, command, number=0):
    variables = {
        "CI_NODE_INDEX": str(number),
        "CI_NODE_TOTAL": "3",
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": "HEAD^1",
        "GITHUB_STEP_SUMMARY": "md",
        "KEPT": str(project.tmp),
        "LOG": f"logs/{number}.jsonl" if number else "review.jsonl",
    }
    # From a file, as on GitHub. With -c, bash would exec its last command by itself.
    script = project.write("tmp/step", command.replace("${{ matrix.shard }}", str(number)) + "\n")
    environment = project.environment(variables | UNMEASURED)
    return subprocess.Popen(
        ["bash", "-e", script], cwd=project.root, env=environment, process_group=0
    )


@PIPELINES
def test_the_commands_of_a_pipeline_gate_a_corpus(project, pipeline):
    def run(command, number=0):
        return start(project, command, number).wait()

    require("git")
    require("flock")
    for name in "abc":
        project.write(f"contracts/{name}/t.txt", case('cat "$HERE/price"', "5"))
    project.write("price", "5")
    shard, recover, gate, diff, against = steps(pipeline)
    assert [run(shard, 1), run(recover, 1), run(shard, 2), run(gate)] == [0, 0, 0, 1]
    assert [run(shard, 3), run(gate), run(f"git init -q && {COMMIT}")] == [0, 0, 0]

    project.write("contracts/a/t.txt", case("true", directives=["%skip"]))
    assert [run(COMMIT), run(diff), run(against)] == [0, 0, 0]
    project.write("price", "6")
    assert run(against) == 1


@PIPELINES
def test_a_cancelled_job_tears_down(project, pipeline):
    require("flock")
    project.write("contracts/t.txt", case('touch "$HERE/bucket"; sleep 600'))
    slow = 'test -e "$HERE/again" || { touch "$HERE/again"; sleep %s; }; rm "$HERE/bucket"'
    project.write("contracts/_teardown.txt", case(slow % (600 if pipeline is ACTIONS else 2)))
    shard, recover, *_ = steps(pipeline)
    step = start(project, shard, 1)
    eventually((project / "bucket").exists)
    if pipeline is ACTIONS:
        step.send_signal(signal.SIGINT)
        eventually((project / "again").exists)
        step.kill()
    else:
        os.killpg(step.pid, signal.SIGTERM)
    step.wait()
    assert start(project, recover, 1).wait() == 0
    assert not (project / "bucket").exists()
