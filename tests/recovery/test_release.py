"""`--recover` finishes what a killed runner left, once."""

import fcntl
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from importlib.resources import files

import pytest
from harness import case, eventually
from jsonschema import Draft202012Validator
from running import FORKER
from samples import UNMEASURED, junit_is_red, records, write_all

from cctr.process.machine import mark

pytestmark = pytest.mark.skipif(not os.path.isdir("/proc/self"), reason="needs /proc")

KILL = "kill -KILL $PPID"
SERVICE = case(
    'echo $$ >> "$HERE/pids"; sleep 90 & echo $! >> "$HERE/pids"; echo up; wait',
    name="serve",
    directives=["%service api", "%ready log /up/"],
)
CREATE = case("echo kept > state; echo b7", "<<bucket>>", name="create")


def step(name, command="true", **more):
    return case(f'{command}; echo {name} >> "$HERE/done"', name=name, **more)


def lines(project, name="done"):
    return (project / name).read_text().splitlines() if (project / name).exists() else []


def running(project):
    """The services' processes. A zombie has no environment, and a stranger has another."""
    found = []
    for pid in lines(project, "pids"):
        with suppress(OSError), open(f"/proc/{pid}/environ", "rb") as file:
            found += [int(pid)] * (f"HERE={project.root}\0".encode() in file.read())
    return found


@pytest.fixture(autouse=True)
def _no_service_outlives_a_test(project):
    yield
    for pid in running(project):
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)


@pytest.fixture
def killed(project):
    def run(teardown, setup=CREATE, test=KILL, env=()):
        suite = {
            "s/_setup.txt": setup,
            "s/t.txt": case(test, name="cut"),
            "s/_teardown.txt": teardown,
        }
        write_all(project, {path: text for path, text in suite.items() if text})
        outcome = project.run("s", "--events", "r.jsonl", env=UNMEASURED | dict(env))
        assert outcome.code == -signal.SIGKILL
        return project / "r.jsonl"

    return run


def test_teardown_has_its_values_files_and_services_and_runs_once(project, cctr, killed):
    teardown = step("delete", 'kill -0 <<api.pid>>; echo <<bucket>> $(cat state) >> "$HERE/done"')
    log = killed(teardown, CREATE + SERVICE)
    before = log.read_bytes() + b'{"event":"case_fini'
    log.write_bytes(before)
    assert len(running(project)) == 2
    outcome = cctr("s", "--recover", log, "--junit", "r.xml")
    assert outcome.code == 0, outcome.text
    assert "stopped the service 'api'" in outcome.out
    assert "'cut' was cut off" in outcome.out
    assert (lines(project), running(project), os.listdir(project.tmp)) == (
        ["b7 kept", "delete"],
        [],
        [],
    )
    after = log.read_bytes()
    assert after.startswith(before + b"\n")
    schema = json.loads(files("cctr.log").joinpath("schema.json").read_text())
    for line in after[len(before) + 1 :].splitlines():
        Draft202012Validator(schema).validate(json.loads(line))
    assert cctr("s", "--recover", "r.jsonl")[:2] == (0, "Nothing to recover from r.jsonl\n")
    assert (log.read_bytes(), len(lines(project))) == (after, 2)
    assert [cctr("--replay", log).code, cctr("s", "--verify", log).code] == [1, 1]


def test_finished_steps_are_not_repeated_even_if_recovery_is_killed(project, cctr, killed):
    def dying(name):
        return step(name, f'mkdir "$HERE/{name}" 2>/dev/null && {{ {KILL}; exit; }}')

    log = killed(step("one") + dying("two") + dying("three"), test="true")
    assert project.run("s", "--recover", log).code == -signal.SIGKILL
    assert cctr("s", "--recover", log).code == 0
    assert (lines(project), os.listdir(project.tmp)) == (["one", "two", "three"], [])


def test_an_edited_teardown_is_followed_by_name(project, cctr, killed):
    log = killed(step("one") + case(KILL, name="two"), test="true")
    project.write("s/_teardown.txt", step("new") + step("one") + step("two"))
    outcome = cctr("s", "--recover", log)
    assert (outcome.code, "has changed since the run" in outcome.out) == (0, True)
    assert lines(project) == ["one", "new", "two"]


def test_on_another_machine_a_fresh_fixture_is_the_work_directory(project, cctr, killed, journals):
    project.write("s/fixture/tool", "from the fixture\n")
    log = killed(step("delete", 'test ! -e state; cat tool >> "$HERE/done"'))
    shutil.rmtree(next(project.tmp.iterdir()))
    shutil.rmtree(journals)
    assert cctr("s", "--recover", log).code == 0
    assert (lines(project), os.listdir(project.tmp)) == (["from the fixture", "delete"], [])


def test_a_port_of_the_whole_suite_keeps_its_number(project, cctr, killed):
    say = 'echo <<port>> >> "$HERE/done"'
    log = killed(case(say), "%port port\n\n" + case(say))
    assert cctr("s", "--recover", log).code == 0
    first, second = lines(project)
    assert first == second


def test_teardown_can_stop_a_service_of_the_killed_run(project, cctr, killed):
    is_up = "grep -q '(bash) [^Z]' /proc/<<api.pid>>/stat 2>/dev/null"
    teardown = step("up", is_up, directives=["%restart api"])
    teardown += step("down", f"if {is_up}; then false; fi", directives=["%stop api"])
    assert cctr("s", "--recover", killed(teardown, SERVICE)).code == 0
    assert lines(project) == ["up", "down"]


def test_a_step_that_needs_a_secret_is_blocked_and_the_others_run(project, cctr, killed):
    setup = "%secret token\n\n" + case("echo k$((6*7))zebra99", "<<token>>")
    teardown = (
        case("echo <<token>>", "<<session>>", name="log in")
        + step("built on it", ": <<session>>")
        + step("in env", directives=["%env T=<<token>>"])
        + step("nothing to delete", ": <<token>> <<never>>")
        + step("plain")
    )
    log = killed(teardown, setup + case("false", "<<never>>", directives=["%skip"]))
    outcome = cctr("s", "--recover", log)
    assert (outcome.code, lines(project)) == (2, ["plain"])
    assert "needs a secret, which no log holds: <<token>>" in outcome.out
    assert "1 passed, 0 failed, 1 skipped, 3 blocked" in outcome.out
    after = log.read_bytes()
    again = cctr("s", "--recover", log, "--junit", "r.xml")
    assert junit_is_red(project / "r.xml")
    assert (again.code, "3 blocked" in again.out) == (2, True)
    assert (log.read_bytes(), b"k42zebra99" in after) == (after, False)
    assert f"Kept: {next(project.tmp.iterdir())}/work" in again.out


def test_a_step_that_lacks_a_variable_waits_for_the_next_call(project, cctr, killed):
    teardown = step("plain") + step("delete", "test -e state", directives=["%needs $CLOUD"])
    log = killed(teardown, CREATE + SERVICE, env={"CLOUD": "1"})
    assert (cctr("s", "--recover", log).code, len(running(project))) == (2, 2)
    assert cctr("s", "--recover", log, env={"CLOUD": "1"}).code == 0
    assert (lines(project), running(project), os.listdir(project.tmp)) == (
        ["plain", "delete"],
        [],
        [],
    )


def test_a_failing_step_fails_each_recovery_and_alone_runs_again(project, cctr, killed):
    log = killed(step("bad", 'test "$MENDED"') + step("good"))
    assert [cctr("s", "--recover", log).code for _ in "12"] == [1, 1]
    assert cctr("s", "--recover", log, env={"MENDED": "1"}).code == 0
    assert (lines(project), os.listdir(project.tmp)) == (["good", "bad"], [])


def test_an_abandoned_teardown_is_not_done(project, cctr):
    twice = "kill $PPID; sleep .2; kill $PPID; sleep 30"
    project.write("s/t.txt", case("true"))
    project.write(
        "s/_teardown.txt",
        step("one") + step("two", f'[ "$LATER" ] || {{ {twice}; }}') + step("three"),
    )
    assert project.run("s", "--events", "r.jsonl").code == 143
    replayed = cctr("--replay", "r.jsonl")
    assert cctr("s", "--recover", "r.jsonl", env={"LATER": "1"}).code == 0
    assert lines(project) == ["one", "two", "three"]
    assert cctr("--replay", "r.jsonl") == replayed


def test_a_finished_or_blocked_or_empty_run_needs_nothing(project, cctr):
    write_all(project, {"c/a/t.txt": case("true"), "c/a/_teardown.txt": step("a")})
    write_all(project, {"c/b/_setup.txt": "%needs $UNSET\n", "c/b/_teardown.txt": step("b")})
    project.write("c/b/t.txt", case("true"))
    assert cctr("c", "--events", "r.jsonl").code == 2
    before = (project / "r.jsonl").read_bytes()
    for log in ("r.jsonl", project.write("empty.jsonl", "")):
        assert cctr("c", "--recover", log, env={"UNSET": "1"}).code == 0
    assert (lines(project), (project / "r.jsonl").read_bytes()) == (["a"], before)


def test_a_living_runner_is_left_to_its_work(project, cctr):
    project.write("s/t.txt", case('touch "$HERE/started"; sleep 60'))
    project.write("s/_teardown.txt", step("delete"))
    with project.start("s", "--events", "r.jsonl") as process:
        eventually((project / "started").exists)
        outcome = cctr("s", "--recover", "r.jsonl")
        process.terminate()
        process.communicate()
    assert (outcome.code, f"as process {process.pid}" in outcome.err) == (2, True)
    assert lines(project) == ["delete"]


def test_refusals_run_nothing_and_leave_recovery_possible(project, cctr, killed):
    log = killed(step("delete"))
    project.write("other/t.txt", case("true"))
    outcome = cctr("other", "--recover", log)
    assert (outcome.code, "the suite 's' is not torn down" in outcome.out) == (1, True)
    for refused in (["none.jsonl"], ["s/t.txt"], [log, "-p", "x"], [log, "--junit", log]):
        assert cctr("s", "--recover", *refused).code == 2
    with open(log) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        assert "another --recover" in cctr("s", "--recover", log).err
    assert lines(project) == []
    assert (cctr("--recover", log).code, lines(project)) == (0, ["delete"])


def rewrite(log, change):
    log.write_text("".join(json.dumps(r) + "\n" for r in map(change, records(log)) if r))


def test_what_is_not_provably_the_runs_is_left_alone(project, cctr, killed):
    log = killed(step("delete", "touch here"), SERVICE)
    precious = project.write("precious/work/file", "mine")
    with subprocess.Popen(["sleep", "60"], start_new_session=True) as stranger:

        def change(record):
            if record["event"] == "service_started":
                record["process"] = {"pid": stranger.pid, "birth": mark(stranger.pid).birth + "0"}
            return {**record, "scratch_directory": str(project / "precious")}

        rewrite(log, change)
        outcome = cctr("s", "--recover", log)
        survived = stranger.poll() is None
        stranger.kill()
    assert (outcome.code, survived, os.listdir(precious.parent)) == (1, True, ["file"])
    assert "precious is not plainly a directory of cctr's" in outcome.out


@pytest.mark.parametrize("mishap", ["its first process died", "the log never heard of it"])
def test_a_service_is_stopped_although(project, cctr, killed, mishap):
    log = killed("", SERVICE)
    if "died" in mishap:
        os.kill(int(lines(project, "pids")[0]), signal.SIGKILL)
        eventually(lambda: len(running(project)) == 1)
    else:
        rewrite(log, lambda record: record["event"] != "service_started" and record)
    assert cctr("s", "--recover", log).code == 0
    assert (running(project), os.listdir(project.tmp)) == ([], [])


@pytest.fixture
def doomed_run(project):
    @contextmanager
    def run():
        print(file=forker.stdin, flush=True)
        yield
        print(file=forker.stdin, flush=True)
        assert forker.stdout.readline()

    command = [sys.executable, "-c", FORKER, "c", "--events", "r.jsonl"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = project.environment(UNMEASURED)
    with subprocess.Popen(command, cwd=project.root, env=environment, **pipes) as forker:
        yield run


@pytest.mark.usefixtures("unmeasured")
def test_sigkill_at_fifty_random_moments(project, cctr, doomed_run):
    name = '$(basename "$CCTR_TEST_PATH")'
    create = case(f'echo {name} > state; touch "$HERE/cloud/"{name}; echo {name}', "<<id>>")
    delete = case('test "$(cat state)" = <<id>>; rm -f "$HERE/cloud/"<<id>>', name="delete")
    for suite in "ab":
        project.write(f"c/{suite}/fixture/data", "data")
        project.write(f"c/{suite}/_setup.txt", SERVICE + create)
        project.write(f"c/{suite}/t.txt", case("sleep .01") * 2)
        project.write(
            f"c/{suite}/_teardown.txt", delete + step(f"{suite}1") + step(f"{suite}2", "sleep .01")
        )
    log, cloud, chance = project / "r.jsonl", project / "cloud", random.Random(50)
    cloud.mkdir()
    assert project.run("c", "--events", log).code == 0
    length, recovered = len(records(log)), 0
    for _ in range(100 if os.environ.get("CCTR_SOAK") else 50):
        for path in (log, project / "done", project / "pids", *cloud.iterdir()):
            path.write_text("") if path == log else path.unlink(missing_ok=True)
        # A moment is so many events in and a little more, so that a slow machine spreads them too.
        events, delay = chance.randrange(1, length - 2), chance.uniform(0, 0.005)
        with doomed_run():
            eventually(lambda events=events: log.read_bytes().count(b"\n") >= events)
            time.sleep(delay)
        before = log.read_text()
        outcome = cctr("c", "--recover", log)
        assert outcome.code == 0, outcome.text
        recovered += "Nothing to recover" not in outcome.out
        for suite in "ab":
            told = [
                json.loads(line) for line in before.split("\n")[:-1] if f'"suite":"{suite}"' in line
            ]
            finished = {r["result"]["case"]["name"] for r in told if "result" in r}
            if any(r["event"] == "captured" and r["name"] == "id" for r in told):
                assert not (cloud / suite).exists()
            for later in (f"{suite}1", f"{suite}2"):
                # Only the step that was cut off may have run in part before.
                was_cut = later not in finished and f'"name":"{later}"' in before
                assert lines(project).count(later) in ({1, 2} if was_cut else {bool(told)})
        assert (running(project), os.listdir(project.tmp)) == ([], [])
        after = log.read_bytes()
        assert (cctr("c", "--recover", log).code, log.read_bytes()) == (0, after)
    assert recovered >= 25
