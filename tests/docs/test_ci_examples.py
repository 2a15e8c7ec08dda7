"""The pipelines in docs/ci.md are valid, and their commands gate a corpus."""

import os
import re
import shutil
import subprocess

import pytest
from harness import ROOT, case, require
from samples import UNMEASURED

ACTIONS, GITLAB = re.findall(r"(?ms)^```yaml\n(.*?)^```", (ROOT / "docs/ci.md").read_text())


def test_the_workflow_passes_actionlint(project):
    if not shutil.which("actionlint") and not os.environ.get("CI"):
        pytest.skip("actionlint is not on the PATH")
    workflow = project.write("contracts.yml", ACTIONS)
    done = subprocess.run(["actionlint", workflow], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("pipeline", [ACTIONS, GITLAB], ids=["actions", "gitlab"])
def test_the_commands_of_a_pipeline_gate_a_corpus(project, pipeline):
    def run(command, number=0):
        variables = {
            "CI_NODE_INDEX": str(number),
            "CI_NODE_TOTAL": "3",
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": "HEAD^1",
            "GITHUB_STEP_SUMMARY": "md",
        }
        script = ["bash", "-c", command.replace("${{ matrix.shard }}", str(number))]
        return subprocess.call(
            script, cwd=project.root, env=project.environment(variables | UNMEASURED)
        )

    for name in "abc":
        project.write(f"contracts/{name}/t.txt", case("true"))
    shard, recover, gate, review = re.findall(r"(?m)(?:run:|-) (cctr .*)", pipeline)
    assert [run(shard, 1), run(recover, 1), run(shard, 2), run(gate)] == [0, 0, 0, 1]
    assert [run(shard, 3), run(gate)] == [0, 0]

    require("git")
    commit = "git add contracts && git -c user.name=t -c user.email=t@example.invalid commit -qm t"
    assert run(f"git init -q && {commit}") == 0
    project.write("contracts/a/t.txt", case("true") + case("true", name="more"))
    assert [run(commit), run(review)] == [0, 0]
    project.write("contracts/a/t.txt", case("true", directives=["%skip"]))
    assert [run(commit), run(review)] == [0, 1]
