"""A long run shows its failures and what a `%wait` sees while it goes on."""

import pytest
from harness import case

WRONG = case("expr 4000 + 242", "1", name="wrong")


@pytest.mark.parametrize(
    ("flags", "seconds", "is_told"), [("-v", 0.2, True), ("-v", 60, False), ("-s", 0, False)]
)
def test_through_a_pipe_only_a_long_verbose_run_tells(
    cctr, project, monkeypatch, flags, seconds, is_told
):
    monkeypatch.setattr("cctr.report.classic.LONG_RUN_SECONDS", seconds)
    monkeypatch.setattr("cctr.report.classic._FIRST_NEWS_SECONDS", 0.3)
    waits = case("echo one; echo $API_TOKEN is pending", "ready", directives=["%wait 1500ms"])
    project.write("s/t.txt", WRONG + waits * (seconds == 0.2))
    done = cctr("s", flags, env={"API_TOKEN": "Zk39fjQ81mxPq7Lw"})
    assert done.out.count("+4242") == 1
    if is_told:
        assert "✗ s/t: wrong\n" in done.err and done.err.count("+4242") == 1
        assert "last seen by s/t: a: [secret API_TOKEN] is pending\n" in done.err
    else:
        assert done.err == ""


def test_a_terminal_shows_both_at_once(project, terminal):
    command = 'echo one; cat "$HERE/state" 2> /dev/null || echo "still pending"'
    project.write("s/t.txt", WRONG + case(command, "one\nready", directives=["%wait 1m"]))
    screen = terminal("s", "-v")
    screen.shows(r"(?s)\+4242.*waiting for one.*last seen: still pending")
    project.write("state", "ready")
    assert screen.finish() == 1
    assert "last seen" not in screen.text
