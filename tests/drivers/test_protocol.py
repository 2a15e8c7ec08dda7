"""What every driver must do. A new kind of case adds one entry to `KINDS`."""

import signal
from collections.abc import Callable
from typing import NamedTuple

import pytest
from harness import case, eventually
from running import assert_gone, finish, journal, note, statuses

from cctr.directives.families.shells import COMMAND
from cctr.directives.registry import REGISTRY

HANG = 'sleep 600 & echo $! > "$HERE/pid.new"; mv "$HERE/pid.new" "$HERE/pid"; wait'


class Kind(NamedTuple):
    """`saying` makes a case whose output is some text, and `hanging` one that never ends."""

    driver: str
    saying: Callable
    hanging: Callable | None
    has_processes: bool = True


def script(driver, *own, top="", after=""):
    def saying(text, expected, *more):
        return top + case(f"echo {text}{after}", expected, directives=[*own, *more])

    def hanging(*more):
        return top + case(HANG, directives=[*own, *more])

    return Kind(driver, saying, hanging)


def provider(text, *more, delay=""):
    return case(f"GET /it -> 200{delay}\n\n{text}", name="provider", directives=["%mock m", *more])


def request(text, expected, *more):
    asking = case("GET <<m.url>>/it", f"200\n{expected}", directives=["%http", *more])
    return provider(text) + asking


def slow_request(*more):
    asking = case("GET <<m.url>>/it", directives=["%http", *more])
    return provider("late", delay=" after 10m") + case('touch "$HERE/pid"', name="ready") + asking


def mock(text, expected, *more):
    return provider(text, *more) + case(
        "GET <<m.url>>/it", f"200\n{expected}", directives=["%http"]
    )


KINDS = {
    "fresh shell": script("shell"),
    "shared shell": script("shell", top="%one-shell\n"),
    "terminal": script("terminal", "%pty"),
    "screen": script("terminal", "%output screen", "%pty 200x24"),
    "service": script(
        "service", "%service s", "%ready if: test -e up", after="; touch up; sleep 600"
    ),
    "request": Kind("http", request, slow_request, has_processes=False),
    "mock": Kind("mock", mock, None, has_processes=False),
}
every = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
WAITING = {name: kind for name, kind in KINDS.items() if kind.hanging}
waiting = pytest.mark.parametrize("kind", WAITING.values(), ids=WAITING)


def test_every_driver_is_here():
    actions = [COMMAND, *(entry.makes for entry in REGISTRY.values() if entry.makes)]
    assert {action.driver for action in actions} == {kind.driver for kind in KINDS.values()}


@every
def test_right_output_passes_and_its_capture_reaches_the_next_case(project, run, kind):
    assert run(kind.saying("made b7", "made <<id: word>>") + case(note("<<id>>")), strict=True)
    assert journal(project) == ["b7"]
    assert not list(project.tmp.iterdir())


@every
def test_wrong_output_fails_and_is_shown_without_its_secret(run, kind, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "sw0rdf1sh")
    result = run(kind.saying("wrong sw0rdf1sh", "right"))
    assert statuses(result)[-1] == ("a", "failed")
    assert "wrong [secret API_TOKEN]" in result.cases[-1].details
    assert "sw0rdf1sh" not in repr(result)


@every
def test_a_value_stays_data(project, run, kind):
    value = "$(touch $HERE/pwned) * 'a\" ; `b`"
    project.write("value", value)
    earlier = case('cat "$HERE/value"', "<<v: line>>", name="earlier")
    assert run({"s/_setup.txt": earlier, "s/t.txt": kind.saying("<<v>>", "<<=v>>")}, strict=True)
    assert not (project / "pwned").exists()


@every
def test_output_past_the_limit_fails(project, cctr, kind):
    project.write("s/t.txt", kind.saying("x" * 150, "<<_: word>>"))
    assert cctr("s").code == 0
    outcome = cctr("s", "--max-output", "100")
    assert outcome.code == 1 and "--max-output" in outcome.out


@waiting
def test_a_timeout_fails_and_leaves_nothing(project, run, kind):
    result = run(kind.hanging("%timeout 1s"))
    assert statuses(result)[-1] == ("a", "failed") and "1s" in result.cases[-1].message
    if kind.has_processes:
        assert_gone(project / "pid")


@waiting
def test_an_interrupt_ends_it_and_teardown_runs(project, kind):
    project.write("s/t.txt", kind.hanging())
    project.write("s/_teardown.txt", case(note("down")))
    process = project.start("s")
    eventually((project / "pid").exists)
    process.send_signal(signal.SIGINT)
    assert (finish(process).code, journal(project)) == (130, ["down"])
    if kind.has_processes:
        assert_gone(project / "pid")
