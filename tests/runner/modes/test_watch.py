"""`--watch` runs the suites whose files changed, once for each change."""

import re
import shutil
import signal
import subprocess
import sys
import time

import pytest
from harness import CCTR, case, eventually
from samples import SCOPED, write_all

IDLE = "Watching for changes. Ctrl-C ends it.\n"


class Watcher:
    """Its output goes to a file in the project, which is one more thing that a run writes."""

    def __init__(self, project, args, command):
        self.log = project / "watch.log"
        self.runs = 0
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, *args],
                cwd=project.root,
                env=project.environment(),
                stdout=log,
                stderr=log,
            )

    def next_run(self):
        self.runs += 1
        eventually(lambda: self.log.read_text().count(IDLE) >= self.runs)
        return self.log.read_text().split(IDLE)[self.runs - 1]

    def next_suites(self):
        return " ".join(re.findall(r"(?m)^[✓✗⊘] (\w+): ", self.next_run()))


@pytest.fixture
def watch(project):
    started = []

    def start(*args, command=CCTR):
        started.append(Watcher(project, args, command))
        return started[-1]

    yield start
    for watcher in started:
        watcher.process.terminate()
        watcher.process.wait(60)


@pytest.fixture
def save(project):
    """In one step, so that no run starts on half of a change."""

    def save(path, text, pause=0.35):
        # Sooner than this, the change would be found without a notification.
        time.sleep(pause)
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        project.write("draft~", text).replace(project / path)

    return save


def test_each_kind_of_file_runs_its_suite(project, watch, save):
    files = {
        "shared/rows.csv": "x\n1\n",
        "shared/lib.sh": "true\n",
        "shared/schema.json": "{}\n",
        "shared/local.env": "A=1\n",
        "program/deep/file": "",
        "elsewhere/file": "",
        "c/a/t.txt": case(
            "echo 1",
            "<<n>>",
            directives=[
                "%source ../../shared/lib.sh",
                "%env-file ../../shared/local.env",
                "%each ../../shared/rows.csv",
            ],
            where=['conforms(n, "../../shared/schema.json")'],
        ),
    }
    for path, text in files.items():
        project.write(path, text)
    (project / "c/a/fixture").symlink_to("../../program")
    (project / "program/link").symlink_to("../elsewhere")
    project.write("c/b/t.txt", case("false"))
    watcher = watch("c", "--watch")
    assert watcher.next_suites() == "a b"
    files |= {"c/a/new.txt": case("true"), "c/a/_setup.txt": case("true"), "program/new/file": ""}
    for path, text in files.items():
        save(path, f"{text}\n")
        assert watcher.next_suites() == "a", path
    (project / "c/a/new.txt").unlink()
    text = watcher.next_run()
    assert "changed: c/a/new.txt\n" in text and "Failed in an earlier run: c/b\n" in text
    shutil.rmtree(project / "c/b")
    save("c/new/t.txt", case("true"))
    assert watcher.next_suites() == "new"


def test_what_a_run_writes_starts_no_other(project, watch, save):
    litter = 'mkdir -p "$HERE/src/__pycache__"; date > "$HERE/src/__pycache__/$$"; date > kept'
    project.write("a/t.txt", case(litter, directives=["%artifact kept"]))
    project.write("b/t.txt", case("true"))
    reports = ["--junit=a/report.xml", "--tap=out/report.tap", "--artifacts=out/files", "--keep"]
    watcher = watch("--watch-path=.", *reports)
    assert watcher.next_suites() == "a b"
    for name in ("one", "two"):
        save(f"src/{name}.py", "")
        text = watcher.next_run()
        assert f"changed: src/{name}.py\n" in text and "All 2 tests passed" in text


def test_a_change_during_a_run_is_not_lost(project, watch, save, gate):
    project.write("s/t.txt", case(f'touch "$HERE/began"; {gate}'))
    watcher = watch("s/t.txt", "--watch")
    eventually((project / "began").exists)
    save("s/t.txt", case("true") * 2)
    project.write("go", "")
    assert "All 1 tests passed" in watcher.next_run()
    assert "All 2 tests passed" in watcher.next_run()


def test_errors_do_not_end_it(project, watch, save):
    watcher = watch("c/s", "--watch", "-x", "--last-failed")
    assert "does not exist" in watcher.next_run()
    save("c/s/t.txt", case("test <<x>> = 1", directives=["%each tables/rows.csv"]))
    assert "cannot read c/s/tables/rows.csv" in watcher.next_run()
    save("c/s/tables/rows.csv", "x\n2\n")
    assert "1 failed" in watcher.next_run()
    save("c/s/tables/rows.csv", "x\n1\n")
    assert "All 1 tests passed" in watcher.next_run()
    watcher.process.send_signal(signal.SIGINT)
    assert watcher.process.wait(60) == 130


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf8(project, watch, save):
    project.write("s/t.txt", case("true"))
    project.write("s/fixture/file", "")
    watcher = watch("s", "--watch")
    watcher.next_run()
    for path in ("s/fixture/\udcff", "s/fixture/d\udcff/a", "s/fixture/d\udcff/b"):
        save(path, "")
        assert watcher.next_suites() == "s"


def test_ctrl_c_ends_it_after_teardown(project, terminal, save):
    project.write("s/t.txt", case("true"))
    project.write("s/_teardown.txt", case('echo >> "$HERE/down"'))
    shown = terminal("s", "--watch")
    shown.shows(IDLE.strip())
    save("s/t.txt", case("sleep 600", name="hangs"))
    shown.shows(r"changed: s/t.txt\n\n. s  0/2  t: hangs")
    shown.child.sendintr()
    assert shown.finish() == 130
    assert (project / "down").read_text() == "\n\n"
    assert shown.text.count("Watching") == 1


COUNTING = """
import gc, os, sys, cctr.__main__ as entry, cctr.runner.session as session
def counted(*args, run=session.Session.execute):
    print("blocks", sys.getallocatedblocks(), "files", len(os.listdir("/dev/fd")))
    return run(*args)
session.Session.execute = counted
entry.main()
"""


def test_memory_does_not_grow(project, terminal, save):
    table = ["%skip", "%each", "| x |", *(f"| {number} |" for number in range(500))]
    text = case("true") + case("echo <<x>>", directives=table)
    project.write("s/t.txt", text)
    shown = terminal("s", "--watch", command=[sys.executable, "-c", COUNTING])
    counts = []
    for _ in range(7):
        shown.child.expect(r"blocks (\d+) files (\d+).*Watching", timeout=60)
        counts.append(shown.child.match.groups())
        save("s/t.txt", text, pause=0)
    assert int(counts[-1][0]) - int(counts[2][0]) < 1000, counts
    # The thread behind the notifications closes its own files a moment after it is told to.
    assert min(int(files) for _, files in counts[-2:]) <= int(counts[2][1]) + 3, counts


@pytest.mark.parametrize(
    ("args", "message"),
    [(["-", "--watch"], "standard input"), (["--watch-path=scr"], "'scr' does not exist")],
)
def test_what_cannot_be_watched_is_refused(project, args, message):
    outcome = project.run(*args)
    assert outcome.code == 2 and message in outcome.err


def test_a_shared_setup_a_document_and_a_file_named_at_run_time(project, watch, save):
    write_all(project, SCOPED | {"d/doc.md": "```console\n$ true\n```\n", "lib.sh": "true"})
    project.write("c/plain/t.txt", "%source <<$HERE>>/lib.sh\n" + case("true"))
    watcher = watch("c/free", "c/plain", "d/doc.md", "--watch")
    assert watcher.next_suites() == "c d free plain"
    for path, suites in {
        "c/_teardown.txt": "c free plain",
        "lib.sh": "c plain",
        "d/doc.md": "d",
    }.items():
        save(path, (project / path).read_text() + "\n")
        assert watcher.next_suites() == suites


def test_a_file_that_the_run_writes_and_then_sources_starts_no_run(project, watch, save):
    sourcing = case("true", directives=["%source <<$HERE>>/made.sh"])
    project.write("c/a/t.txt", case('echo ": $$" > "$HERE/made.sh"') + sourcing)
    project.write("c/b/t.txt", case("true"))
    watcher = watch("c", "--watch")
    assert watcher.next_suites() == "a b"
    for suite in "ab":
        save(f"c/{suite}/t.txt", (project / f"c/{suite}/t.txt").read_text() + "\n")
        assert watcher.next_suites() == suite
