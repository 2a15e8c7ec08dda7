"""Logs that cctr 1.0.0 and 1.1.0 wrote, in `released/`, still replay, verify and recover."""

import shutil
from pathlib import Path

import pytest

from cctr.log.storage import read_log
from cctr.model.events import CaseFinished


@pytest.fixture(autouse=True)
def _stored(project):
    shutil.copytree(Path(__file__).with_name("released"), project.root, dirs_exist_ok=True)


def test_words_become_reasons(project):
    events = read_log(str(project / "unrun.jsonl")).events
    results = [event.result for event in events if isinstance(event, CaseFinished)]
    named = ["setup-failed", "skip", "platform", "lacking", "no-value", "required-failed"]
    assert {r.case.name: r.why for r in results if r.why} == {name: name for name in named}


def test_replay(cctr):
    outcome = cctr("--replay", "unrun.jsonl")
    assert outcome.code == 1
    assert sorted(outcome.out.partition("\n")[0]) == sorted("FssBFsFs")
    assert "Summary: 0 passed, 2 failed, 6 skipped, 1 blocked" in outcome.out


def test_verify(project, cctr):
    both = ["--verify", "quick.jsonl", "--verify", "slow.jsonl"]
    assert cctr("split", *both, "--strict").code == 0
    assert "missing: 1 case in no log\n  line 1: build" in cctr("split", *both[:2]).out
    project.write("split/b/lib.sh", "hello() { echo no; }")
    assert cctr("split", *both).code == 1


def test_recover(project, cctr):
    assert cctr("killed", "--recover", "killed.jsonl").code == 2
    assert (project / "deleted").read_text() == "bucket-7\n"


def test_a_lost_secret_is_not_tried_again(project, cctr):
    before = (project / "recovered.jsonl").read_bytes()
    assert cctr("killed", "--recover", "recovered.jsonl").code == 2
    assert (project / "recovered.jsonl").read_bytes() == before
    assert not (project / "deleted").exists()


def test_logs_of_1_1_replay_and_verify(cctr):
    logs = [f"{name}-1.1.jsonl" for name in ("green", "kill", "refusal")]
    assert [cctr("--replay", log).code for log in logs] == [0, 1, 1]
    assert [cctr("owing", "--verify", log, "--strict").code for log in logs] == [0, 1, 1]


@pytest.mark.parametrize(
    ("log", "deleted"),
    [("green", []), ("kill", ["key-3", "bucket-7", "network"]), ("refusal", ["bucket-7"])],
)
def test_logs_of_1_1_recover_what_they_owe_once(project, cctr, log, deleted):
    record = project.write("deleted", "")
    assert [cctr("owing", "--recover", f"{log}-1.1.jsonl").code for _ in "12"] == [0, 0]
    assert (record.read_text().split(), list(project.tmp.iterdir())) == (deleted, [])
