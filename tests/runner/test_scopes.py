"""Each mode with shared setups, independent files and debts."""

import shutil

import pytest
from harness import case
from samples import SCOPED, junit_names, steps, write_all


@pytest.fixture(autouse=True)
def _corpus(project):
    write_all(project, SCOPED)


@pytest.fixture
def sharded(project, cctr):
    for number in (1, 2):
        outcome = cctr("c", "--shard", f"{number}/2", "--events", f"logs/{number}.jsonl")
        assert outcome.code == 0, outcome.text


def test_a_list_shows_the_shared_setup(cctr):
    assert cctr("c/plain", "-l").out.split()[:4] == ["c", "[setup,", "teardown]", "plain"]


def test_a_selection_brings_the_shared_setup_and_what_a_debt_needs(project, cctr):
    assert cctr("c", "-p", "owes").code == 0
    assert steps(project) == ["up", "makes", "owes", "paid-7", "down"]


def test_shards_divide_independent_files_and_verify(project, cctr, sharded):
    ran = steps(project)
    assert [ran.count(step) for step in ("up", "down", "ready", "x", "y", "z", "owes")] == [
        *(2, 2, 2),
        *(1, 1, 1, 1),
    ]
    outcome = cctr("c", "--verify", "logs", "--strict", "--junit", "r.xml")
    assert (outcome.code, "Notes" in outcome.out) == (0, False), outcome.text
    assert sum("owes" in name for name in junit_names(project / "r.xml")) == 2
    assert cctr("c/free", "--verify", "logs").code == 0
    (project / "logs/1.jsonl").unlink()
    assert cctr("c", "--verify", "logs").code == 1


def test_durations_go_by_file(project, cctr):
    project.write("c/free/z.txt", case("sleep 0.5", name="slow"))
    cctr("c/free", "--events", "old.jsonl")
    listed = cctr("c/free", "-l", "--durations", "old.jsonl", "--shard", "1/2").out
    assert [line for line in listed.splitlines() if " - " in line] == ["    - slow"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("c/_setup.txt", "%shared\n%exit 1\n"),
        ("c/_setup.txt", None),
        ("c/_teardown.txt", None),
        ("c/fixture/new", ""),
        ("_setup.txt", "%shared\n%exit 1\n"),
    ],
)
def test_a_change_above_a_suite_makes_its_log_stale(project, cctr, path, text):
    assert cctr("c/free", "--events", "r.jsonl").code == 0
    (project / path).unlink() if text is None else project.write(path, text)
    outcome = cctr("c/free", "--verify", "r.jsonl")
    assert (outcome.code, f"{path}: stale" in outcome.out) == (1, True), outcome.text


def test_a_file_that_is_named_at_run_time_is_verified_in_another_clone(project, cctr, monkeypatch):
    project.write("one/s/lib.sh", "true")
    project.write("one/s/t.txt", "%source <<$CCTR_TEST_PATH>>/lib.sh\n" + case("true"))
    monkeypatch.chdir(project / "one")
    assert cctr("s", "--events", project / "r.jsonl").code == 0
    monkeypatch.chdir(shutil.copytree(project / "one", project / "far/two"))
    assert cctr("s", "--verify", project / "r.jsonl").code == 0
    project.write("far/two/s/lib.sh", "false")
    assert "s/lib.sh: stale: this file has" in cctr("s", "--verify", project / "r.jsonl").out
    (project / "far/two/s/lib.sh").unlink()
    assert "s/lib.sh: stale: this file was" in cctr("s", "--verify", project / "r.jsonl").out


@pytest.mark.parametrize("path", ["c/_setup.txt", "c/_teardown.txt"])
def test_a_shared_step_that_failed_brings_its_suites_back(project, cctr, path):
    project.write(path, SCOPED[path] + case('test -z "$BAD"'))
    assert cctr("c/plain", env={"BAD": "1"}).code == 1
    steps(project)
    assert cctr("c", "--last-failed").code == 0
    assert steps(project) == ["up", "makes", "owes", "paid-7", "down"]
    assert "nothing is selected" in cctr("c", "--last-failed").out


def test_update_and_record_see_the_shared_setup(project, cctr):
    setup = project.write("c/_setup.txt", SCOPED["c/_setup.txt"] + case("echo new", "old"))
    cctr("c/plain", "-u")
    assert setup.read_text().endswith("---\nnew\n\n")
    assert cctr("--record", "echo <<site>> $CCTR_SHARED_DIR", "c/plain/new.txt").code == 0
    assert (project / "c/plain/new.txt").read_text().endswith("here <<=$CCTR_SHARED_DIR>>\n")
