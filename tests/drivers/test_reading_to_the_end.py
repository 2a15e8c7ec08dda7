"""The law that no driver loses output, however short the command and however busy the machine."""

import pytest
from harness import case
from load import busy_processors
from running import IS_SOAK, assert_passes

SUITES, CASES = (8, 250) if IS_SOAK else (4, 10)
TOPS = {
    "fresh shell": "",
    "interleaved": "%output interleaved",
    "shared shell": "%one-shell",
    "terminal": "%pty",
    "screen": "%output screen\n%exit 0",
}


def short_command(number):
    """It ends at once after it writes, at moments on both sides of a driver's pauses."""
    pause = f"sleep 0.0{number % 30:02}; " * (number % 3 == 0)
    if number % 50 == 1:
        return f"seq 5000 >&2; printf end{number} >&2", f"<<_: lines>>\n5000\nend{number}"
    return f"{pause}echo {number}", str(number)


def run_everywhere(project, cctr, text):
    for number in range(SUITES):
        project.write(f"c/{number}/t.txt", text)
    with busy_processors():
        return cctr("c", "--strict", "-j", SUITES)


@pytest.mark.parametrize("top", TOPS.values(), ids=TOPS)
def test_a_command_loses_no_output(project, cctr, top):
    cases = "".join(case(*short_command(number)) for number in range(CASES))
    assert_passes(run_everywhere(project, cctr, f"{top}\n{cases}"), SUITES * CASES)


def test_a_service_that_dies_loses_no_output(project, cctr):
    how = ["%service s", "%ready log /never/"]
    cases = "".join(case(f"printf last$(({n}))", directives=how) for n in range(CASES // 2))
    outcome = run_everywhere(project, cctr, cases)
    for number in range(CASES // 2):
        assert outcome.out.count(f"| last{number}\n") == SUITES


def test_a_request_loses_no_output(project, cctr):
    serve = "exec python -m http.server --bind 127.0.0.1 <<web>>"
    text = "%port web\n" + case(serve, directives=["%service web_server", "%ready tcp <<web>>"])
    for suite in range(SUITES):
        project.write(f"c/{suite}/fixture/body", "line\n" * 5000 + "end")
    url = "GET http://127.0.0.1:<<web>>/body"
    text += CASES * case(url, "200\n<<body>>", directives=["%http"], where=["len(body) == 25003"])
    assert_passes(run_everywhere(project, cctr, text), SUITES * (CASES + 1))
