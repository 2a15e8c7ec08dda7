"""SIGINT and SIGTERM at random moments of a parallel run with background children."""

import os
import random
import re
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from harness import case
from running import IS_SOAK, note, processes_of
from scoped import LINES, assert_cleaned_up, write_scoped

pytestmark = pytest.mark.usefixtures("unmeasured")

MOMENTS = 400 if IS_SOAK else 200
CHUNK = 20
SUITES = {"fresh": "", "shared": "%one-shell\n", "served": ""}
STEPS = ("up", "one", "two", "down", "last")


def write_corpus(project):
    for suite, top in SUITES.items():
        up, one, two, down, last = (f'echo {suite}-{step} >> "$HERE/journal"' for step in STEPS)
        setup = case(f"{up}; sleep 600 >/dev/null 2>&1 &")
        if suite == "served":
            setup = case(f"{up}; sleep 600 & wait", directives=["%service s", "%ready if: true"])
        project.write(f"c/{suite}/fixture/data", "")
        project.write(f"c/{suite}/_setup.txt", setup)
        project.write(f"c/{suite}/t.txt", top + case(f"(sleep 600 &); {one}") + case(two))
        project.write(f"c/{suite}/_teardown.txt", case(down) + case(last))


@pytest.fixture
def zygote(project, request):
    request.param(project)
    # Measuring coverage would only slow each of these many runs down.
    environment = {k: v for k, v in project.environment().items() if not k.startswith("COVERAGE")}
    with subprocess.Popen(
        [sys.executable, Path(__file__).with_name("zygote.py")],
        cwd=project.root,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
    ) as process:
        assert process.stdout.readline() == b"ready\n"
        yield process


def interrupt_at_random(project, zygote, chance, lines, is_twice=False):
    """A moment is a point in the run's progress, so a slow machine does not shift it."""

    def has_ended(within):
        return select.select([zygote.stdout], [], [], within)[0]

    journal = project.write("journal", "")
    number = chance.choice([signal.SIGINT, signal.SIGTERM])
    progress = chance.randrange(lines + 1)
    zygote.stdin.write(b"\n")
    pid = int(zygote.stdout.readline())
    while journal.read_text().count("\n") < progress and not has_ended(0.001):
        pass
    time.sleep(chance.uniform(0, 0.005 if progress else 0.03))
    with suppress(ProcessLookupError):
        # A terminal signals the whole group, and a CI system the one process.
        chance.choice([os.kill, os.killpg])(pid, number)
        if is_twice and not has_ended(chance.uniform(0.03, 0.06)):
            os.kill(pid, number)
        if not has_ended(120):
            os.kill(pid, signal.SIGKILL)
    return number, int(zygote.stdout.readline()), journal.read_text().splitlines()


@pytest.mark.skipif(not os.path.isdir("/proc/self"), reason="finds processes in /proc")
@pytest.mark.parametrize("zygote", [write_corpus], indirect=True)
@pytest.mark.parametrize("first", range(0, MOMENTS, CHUNK))
def test_nothing_is_lost_or_left_behind(project, zygote, first):
    cut_short = 0
    for seed in range(first, first + CHUNK):
        number, code, journal = interrupt_at_random(
            project, zygote, random.Random(seed), len(SUITES) * len(STEPS)
        )
        said = (project / "said").read_text()
        story = f"seed {seed}, exit {code}: {journal}\n{said}"
        assert processes_of(project) == [zygote.pid], story
        assert not list(project.tmp.iterdir()), story
        assert "Traceback" not in said, story
        for suite in SUITES:
            counts = {journal.count(f"{suite}-{step}") for step in ("down", "last")}
            assert counts in ([{1}] if f"{suite}-up" in journal else [{0}, {1}]), story
        if len(journal) < len(SUITES) * len(STEPS):
            cut_short += 1
            # Before there is anything to tear down, the signal simply ends the process.
            assert code == 128 + number or (code, journal) == (-number, []), story
            assert not re.search(r"All \d+ tests passed", said), story
        else:
            assert code in (0, 128 + number, -number), story
    assert cut_short


@pytest.mark.skipif(not os.path.isdir("/proc/self"), reason="finds processes in /proc")
@pytest.mark.parametrize("zygote", [write_scoped], indirect=True)
@pytest.mark.parametrize("first", range(0, MOMENTS // 4, MOMENTS // 8))
def test_every_debt_and_teardown_is_paid_once_and_in_order(project, zygote, first):
    cut_short = 0
    for seed in range(first, first + MOMENTS // 8):
        number, code, journal = interrupt_at_random(project, zygote, random.Random(seed), LINES)
        story = f"seed {seed}, exit {code}: {journal}\n{(project / 'said').read_text()}"
        assert_cleaned_up(journal, story)
        assert (processes_of(project), list(project.tmp.iterdir())) == ([zygote.pid], []), story
        cut_short += len(journal) < LINES
        assert code in (128 + number, -number) or (code, len(journal)) == (0, LINES), story
    assert cut_short


REFUSABLE = ["shared", "a", "b", "a-1", "a-2", "b-1", "b-2"]


def write_refusing(project):
    """Each thing is a file in `cloud`, which only a state file in the work directory names."""

    def make(name):
        return f'echo {name} > state-{name}; touch "$HERE"/cloud/{name}; {note("make", name)}'

    def destroy(name):
        # An interrupt may come between the making of a state file and its first byte.
        delete = f'if test -s state-{name}; then rm -f "$HERE/cloud/$(cat state-{name})"; fi'
        return f'{note("try", name)}; test ! -e "$HERE"/refuse-{name}; {delete}'

    (project / "cloud").mkdir()
    server = case("exec sleep 600", directives=["%service s", "%ready if: true"])
    project.write("c/_setup.txt", "%shared\n" + server + case(make("shared")))
    project.write("c/_teardown.txt", case(destroy("shared")))
    for suite, top in (("a", "%independent cases\n"), ("b", "")):
        rows = [f"%defer {destroy(f'{suite}-<<n>>')}", "%each", "| n |", "| 1 |", "| 2 |"]
        needs_the_shared = 'kill -0 <<s.pid>>; test -e "$CCTR_SHARED_DIR/state-shared"'
        project.write(f"c/{suite}/_setup.txt", case(make(suite)))
        project.write(f"c/{suite}/t.txt", top + case(make(f"{suite}-<<n>>"), directives=rows))
        project.write(f"c/{suite}/_teardown.txt", case(f"{needs_the_shared}; {destroy(suite)}"))


@pytest.mark.skipif(not os.path.isdir("/proc/self"), reason="finds processes in /proc")
@pytest.mark.parametrize("zygote", [write_refusing], indirect=True)
def test_a_step_that_fails_stays_owed_until_it_has_passed(project, zygote, cctr, journals):
    def things():
        return sorted(os.listdir(project / "cloud"))

    recovered = 0
    for seed in range(MOMENTS // 4 if IS_SOAK else 12):
        chance = random.Random(seed)
        refusals = [project.write(f"refuse-{n}", "") for n in REFUSABLE if chance.random() < 0.25]
        _, code, _ = interrupt_at_random(project, zygote, chance, 2 * len(REFUSABLE), seed % 3 == 0)
        said = (project / "said").read_text()
        story = f"seed {seed}, exit {code}: {things()}\n{said}"
        assert set(processes_of(project)) <= {zygote.pid, os.getpid()}, story
        if things():
            recovered += 1
            assert code != 0 and "--recover" in said.partition("Left behind:")[2], story
        outcome = cctr("c", "--recover")
        assert set(things()) <= {path.name.removeprefix("refuse-") for path in refusals}, story
        assert outcome.code != 0 or not things(), story + outcome.text
        for path in refusals:
            path.unlink()
        outcome = cctr("c", "--recover")
        left = [*things(), *project.tmp.iterdir(), *journals.iterdir()]
        assert (outcome.code, left) == (0, []), story + outcome.text
        assert set(processes_of(project)) <= {zygote.pid, os.getpid()}, story
    assert recovered >= 3
