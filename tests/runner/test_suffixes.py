"""`.cctr` is a suffix like `.txt`, in every mode."""

import subprocess
import sys

import pytest
from harness import case
from samples import step, steps, write_all

SUITE = {
    "c/_setup.cctr": "%shared\n" + step("up", "echo 7", "<<id: int>>"),
    "c/_teardown.cctr": step("down"),
    "c/s/_setup.cctr": step("ready"),
    "c/s/a.cctr": step("one", "echo <<id>>", "7"),
    "c/s/b.txt": step("two"),
    "c/s/_teardown.txt": step("done"),
}


def test_it_is_found_and_its_setup_and_teardown_run(project, cctr):
    write_all(project, SUITE)
    done = cctr("c", "--strict", "-v")
    assert (done.code, steps(project)) == (0, ["up", "ready", "one", "two", "done", "down"])
    assert "s/a: one" in done.out
    assert cctr("c", "-p", "^a$").code == 0
    assert steps(project) == ["up", "ready", "one", "done", "down"]


@pytest.mark.parametrize("twin", ["s/a.txt", "s/_setup.txt", "s/_teardown.cctr", "_setup.txt"])
@pytest.mark.parametrize("asked", ["c", "c/s/a.cctr"])
def test_both_suffixes_of_one_stem_are_an_error(project, cctr, twin, asked):
    write_all(project, SUITE | {f"c/{twin}": step("twin"), "ran": ""})
    done = cctr(asked)
    assert (done.code, steps(project)) == (1, [])
    assert "this suite has both" in done.text


def test_a_log_is_stale_once_a_setup_is_added(project, cctr):
    project.write("s/t.cctr", case("true"))
    assert cctr("s", "--events", "r.jsonl").code == cctr("s", "--verify", "r.jsonl").code == 0
    project.write("s/_setup.cctr", case("true"))
    assert cctr("s", "--verify", "r.jsonl").code == 1


def test_record_and_update_write_the_plain_format(project, cctr):
    project.write("s/t.cctr", case("echo 1", "2"))
    assert cctr("s", "-u").code in (0, 1)
    assert cctr("--record", "echo 3", "s/t.cctr").code == 0
    assert (project / "s/t.cctr").read_text().split() == (
        case("echo 1", "1") + case("echo 3", "3", name="echo 3")
    ).split()


def test_diff_follows_a_change_of_suffix_and_sees_a_weaker_setup(project, cctr):
    write_all(project, {"s/_setup.txt": case("echo 1", "1"), "s/t.txt": case("echo 2", "2")})

    def commit():
        for words in ("init", "add s", "-c user.name=t -c user.email=t@example.test commit -m m"):
            subprocess.run(["git", *words.split()], check=True, capture_output=True)

    commit()
    for stem in ("s/_setup", "s/t"):
        (project / f"{stem}.txt").rename(project / f"{stem}.cctr")
    assert cctr("s", "--diff", "HEAD") == (0, "Since HEAD: no contract differs\n", "")
    commit()
    project.write("s/_setup.cctr", case("echo 1"))
    assert cctr("s/t.cctr", "--diff", "HEAD", "--strict").code == 1


def test_pytest_collects_it(project, unmeasured):
    write_all(project, SUITE)
    command = [sys.executable, "-m", "pytest", "--cctr", "-q", "--collect-only", "c/s/a.cctr"]
    listed = subprocess.run(command, cwd=project.root, capture_output=True, text=True).stdout
    assert "c/s/a.cctr::one" in listed


@pytest.mark.parametrize("setup", ["c/s/_setup.cctr", "c/_setup.cctr"])
def test_the_audit_of_one_file_knows_what_the_others_read(project, cctr, setup):
    project.write(setup, "%shared\n" + case("echo id 7 n 8", "id <<id: int>> n <<idle: int>>"))
    write_all(project, {"c/s/a.cctr": case("echo 1", "1"), "c/s/b.txt": case("echo <<id>>", "7")})
    said = cctr("c/s/a.cctr", "--audit").text
    assert "uses <<idle: int>>" in said
    assert "uses <<id: int>>" not in said
