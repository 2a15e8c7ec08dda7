"""`--recover` pays the debts of a killed run, and ends its shared setups last."""

import os
import random
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from harness import case, eventually
from running import FORKER, IS_SOAK, journal, note, processes_of
from samples import UNMEASURED
from scoped import assert_cleaned_up, write_scoped

pytestmark = pytest.mark.skipif(not os.path.isdir("/proc/self"), reason="needs /proc")

KILL = case("kill -KILL $PPID", name="kill")


def killed(project, files):
    for path, text in files.items():
        project.write(path, text)
    assert project.run("c", "--events", "log").code == -signal.SIGKILL


def test_a_debt_has_its_values_its_directory_and_what_setup_chose(project, cctr):
    making = case(
        "[ <<n>> = 2 ] || sleep 0.3; echo <<n>> > mine; echo id<<n>>",
        "<<id: word>>\n---\nwhere\nlet ids[n] = id",
        directives=[
            f"%defer {note('<<id>> $(cat mine)')}",
            "%independent cases",
            "%each",
            "| n |",
            "| 1 |",
            "| 2 |",
        ],
    )
    files = {
        "c/_setup.txt": "%shared\n%let run = uuid()\n"
        + case(f"echo <<run>> > run; {note('<<run>>')}"),
        "c/a/t.txt": making + KILL,
        "c/a/_teardown.txt": case(note('<<ids>> <<run>> $(cat "$CCTR_SHARED_DIR/run")')),
    }
    killed(project, files)
    assert cctr("c", "--recover", "log").code == 0
    run, *paid = journal(project)
    assert paid == ["id2 2", "id1 1", f'{{"1":"id1","2":"id2"}} {run} {run}']
    assert "Nothing to recover" in cctr("c", "--recover", "log").out
    assert not list(project.tmp.iterdir())


def test_a_debt_that_needs_a_secret_is_blocked_and_the_log_lacks_it(project, cctr):
    undo = [f"%defer {note('<<key>>')}", "%secret key"]
    killed(project, {"c/t.txt": case("echo sw0rd''f1sh", "<<key: word>>", directives=undo) + KILL})
    outcome = cctr("c", "--recover", "log")
    assert (outcome.code, journal(project)) == (2, [])
    assert "needs a secret" in outcome.out and "sw0rdf1sh" not in (project / "log").read_text()


def test_a_debt_that_the_corpus_has_lost_stays_owed(project, cctr):
    owing = case("true", directives=[f"%defer {note('undo')}"])
    killed(project, {"c/t.txt": owing + KILL})
    project.write("c/t.txt", case("true"))
    assert cctr("c", "--recover", "log").code == 1
    project.write("c/t.txt", case("true", name="moved down") + owing)
    assert (cctr("c", "--recover", "log").code, journal(project)) == (0, ["undo"])


def test_a_shared_teardown_waits_for_a_suite_that_is_still_blocked(project, cctr):
    files = {
        "c/_setup.txt": "%shared\n",
        "c/_teardown.txt": case(note("shared")),
        "c/a/t.txt": KILL,
    }
    killed(project, {**files, "c/a/_teardown.txt": case(note("a"), directives=["%needs $LOGIN"])})
    assert (cctr("c", "--recover", "log").code, journal(project)) == (1, [])
    assert cctr("c", "--recover", "log", env={"LOGIN": "1"}).code == 0
    assert (journal(project), list(project.tmp.iterdir())) == (["a", "shared"], [])


def test_a_step_that_could_not_start_is_still_owed(project, cctr):
    project.write("c/t.txt", case("true"))
    steps = case(note("first")) + case(note("second"), directives=["%env KEY=<<$LOGIN>>"])
    project.write("c/_teardown.txt", steps)
    assert cctr("c", "--events", "log").code == 1
    assert cctr("c", "--recover", "log", env={"LOGIN": "1"}).code == 0
    assert journal(project) == ["first", "second"]


@pytest.mark.usefixtures("unmeasured")
def test_sigkill_at_random_moments(project, cctr):
    write_scoped(project)
    log, chance = project / "r.jsonl", random.Random(12)
    assert cctr("c", "--events", log).code == 0
    length = log.read_text().count("\n")
    command = [sys.executable, "-c", FORKER, "c", "--events", log]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        command, cwd=project.root, env=project.environment(UNMEASURED), **pipes
    ) as forker:
        for _ in range(60 if IS_SOAK else 20):
            for path in (log, project / "journal"):
                path.write_text("")
            events = chance.randrange(1, length - 2)
            print(file=forker.stdin, flush=True)
            eventually(lambda events=events: log.read_bytes().count(b"\n") >= events)
            time.sleep(chance.uniform(0, 0.005))
            print(file=forker.stdin, flush=True)
            assert forker.stdout.readline()
            # A command that was under way outlives the runner for a moment.
            time.sleep(0.1)
            outcome = cctr("c", "--recover", log)
            story = f"{events} events: {journal(project)}\n{outcome.text}"
            assert outcome.code == 0, story
            assert_cleaned_up(journal(project), story, cut_off=3)
            assert set(processes_of(project)) <= {forker.pid, os.getpid()}, story
            assert not list(project.tmp.iterdir()), story


def test_a_shared_teardown_waits_for_a_suite_that_is_not_among_the_paths(project, cctr):
    files = {"c/_setup.txt": "%shared\n", "c/_teardown.txt": case(note("shared"))}
    files |= {"c/a/t.txt": case("true"), "c/b/t.txt": KILL, "c/b/_teardown.txt": case(note("b"))}
    killed(project, files)
    assert (cctr("c/a", "--recover", "log").code, journal(project)) == (1, [])
    assert (cctr("c", "--recover", "log").code, journal(project)) == (0, ["b", "shared"])


def test_a_lost_secret_blocks_only_the_steps_that_read_it(project, cctr):
    login = case("echo sw0rd''f1sh", "<<key: word>>", directives=["%secret key"])
    owing = case("true", directives=[f"%defer {note('debt')}"])
    steps = case(note("plain")) + case(note("keyed $KEY"))
    setup = "%env KEY=<<key>>\n" + login
    killed(project, {"c/_setup.txt": setup, "c/t.txt": owing + KILL, "c/_teardown.txt": steps})
    assert (cctr("c", "--recover", "log").code, journal(project)) == (2, ["debt", "plain"])


def test_a_request_goes_to_the_server_that_it_was_owed_to(project, cctr):
    deleted = []

    class Handler(BaseHTTPRequestHandler):
        def do_DELETE(self):
            deleted.append(self.server)
            self.send_response(404)
            self.end_headers()

    owing = "%base <<$API>>\n" + case("true", directives=["%defer DELETE /items/1"])
    project.write("c/t.txt", owing + KILL)
    servers = [HTTPServer(("127.0.0.1", 0), Handler) for _ in "ab"]
    for server, flag in zip(servers, ("--events", "--recover"), strict=True):
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        project.run("c", flag, "log", env={"API": f"http://127.0.0.1:{server.server_port}"})
    for server in servers:
        server.shutdown()
        server.server_close()
    assert deleted == servers[:1]


def test_an_abandoned_teardown_leaves_its_files_to_recovery(project, cctr):
    project.write("c/t.txt", case("echo state > made"))
    twice = "kill -INT $PPID; sleep 1.2; kill -INT $PPID; sleep 60"
    steps = case(f"test -e again || {{ touch again; {twice}; }}") + case(note("$(cat made)"))
    project.write("c/_teardown.txt", steps)
    outcome = project.run("c", "--events", "log")
    assert outcome.code == 130 and "To recover: cctr c --recover" in outcome.text
    assert (cctr("c", "--recover", "log").code, journal(project)) == (0, ["state"])
    assert not list(project.tmp.iterdir())
