"""`%output`, the channels that constraints read, and the line at which a command stopped."""

import pytest
from harness import case
from inprocess import said
from running import IS_OLD_BASH, SHELLS, assert_passes, failure, memory_cap, verdicts

BOTH = "echo 1 >&2; echo 2; echo 3 >&2"
TOPS = ["", "%one-shell\n"]


def output(form, command, expected="", *more, **options):
    return case(command, expected, directives=[f"%output {form}", *more], **options)


@pytest.mark.parametrize("top", TOPS)
@pytest.mark.parametrize("shell", SHELLS)
def test_each_form_of_output(project, cctr, shell, top):
    streams = ['stdout == "2"', r'stderr == "1\n3"']
    project.write(
        "s/t.txt",
        f"%shell {shell}\n{top}"
        + case(BOTH, "2\n1\n3", where=[*streams, "exit_status == 0", "seconds < 100"])
        + output("stdout", BOTH, "2", where=streams)
        + output("stderr", BOTH, "1\n3", where=streams)
        + output("interleaved", BOTH, "1\n2\n3")
        + output("stderr", "echo result", "", "%silent")
        + case(
            "sleep 0.05; (exit 3)",
            directives=["%exit any"],
            where=["exit_status == 3", "seconds >= 0.05"],
        )
        + output("raw", r"printf '\033[1mb\tc\177\351\r\n\n'", "\\x1b[1mb\tc\\x7f\\xe9\\x0d")
        + output(
            "raw stderr", r"printf 'a\r'; printf '\a' >&2", r"\x07", where=[r'stdout == "a\\x0d"']
        )
        + output("raw", r"printf %s '\x1b \n'", r"\x5cx1b \n")
        + output("raw", "echo a", r"a\x0d", "%pty"),
    )
    assert_passes(cctr("s", "--strict"), 10)


def test_an_earlier_capture_comes_before_the_stream_of_its_name_and_is_warned_of(project, cctr):
    later = case("echo other", where=['stdout == "mine"'])
    project.write("s/t.txt", case("echo mine", "<<stdout>>") + later)
    outcome = cctr("s")
    assert_passes(outcome, 2)
    assert "hides the built-in" in outcome.out


def test_a_result_on_the_wrong_stream_fails_and_is_shown(project, cctr):
    project.write("s/t.txt", output("stdout", "echo $((6 * 7)) >&2", "result"))
    assert "Standard error:\n  | 42" in failure(cctr("s"), "a")


@pytest.mark.parametrize("mixing", ["%pty", "%output interleaved", "%output screen"])
def test_one_stream_cannot_be_read_where_both_are_one(project, cctr, mixing):
    project.write("s/t.txt", case("true", directives=[mixing], where=['stderr == ""']))
    assert "the two streams are one" in failure(cctr("s"), "a")


@pytest.mark.parametrize(
    ("directives", "message"),
    [
        (["%output stdout stderr"], "cannot be both 'stdout' and 'stderr'"),
        (["%output screen raw"], "cannot be both 'screen' and 'raw'"),
        (["%output stdot"], "stdout"),
        (["%output"], "needs an argument"),
        (["%output stdout", "%pty"], "a terminal mixes the two streams"),
        (["%output raw", "%service s"], "does not go with '%service'"),
        (["%output stdout", '%press "a" b'], "'%press' needs '%pty'"),
        (["%pty", '%press "a" alt-pagedwn'], "pagedown"),
    ],
)
def test_what_does_not_go_together(directives, message):
    (error,) = said(case("true", directives=directives))
    assert message in error


def test_a_guard_works_with_every_form(project, cctr):
    forms = ["stdout", "stderr", "interleaved", "raw", "screen"]
    guard = "echo 'SKIP: not here' >&2; exit 1"
    project.write("s/t.txt", "".join(output(form, guard, "x", name=form) for form in forms))
    assert verdicts(cctr("s", "-v")) == dict.fromkeys(forms, "skipped")


@pytest.mark.usefixtures("unmeasured")
@pytest.mark.parametrize("form", ["stdout", "raw", None])
def test_the_streams_of_a_large_output_take_no_more_room(project, form):
    command = "head -c 50000000 /dev/zero | tr '\\0' x; echo; echo note >&2"
    where = ['stderr == "note"', "len(stdout) == 50000000"]
    text = case(command, directives=[f"%output {form}"] if form else [], where=where)
    assert_passes(project.corpus(text, **memory_cap(200)), 1)


STOPS = {
    "plain": ("true\nsh -c 'exit 3'\necho no", 2, 3),
    "first": ("false\ntrue && echo no", 1, 1),
    "last": ("cat <<EOF\na\nEOF\nfalse", 4, 1),
    "function": ("f() {\n  false\n}\nf\necho no", 4, 1),
    "branch": ("if true; then\n  false\nfi\necho no", 2, 1),
    "handled before": ("false || true\nx=$(false) || :\n(exit 2)\necho no", 3, 2),
    "status kept": ("set +e; (exit 9)\ns=$?; set -e\n(exit $s)\necho no", 3, 9),
    "pipe": ("true\ntrue | false\necho no", 2, 1),
}
# bash 3.2 gives the last line of a compound command, and does not stop at a subshell.
OLD_BASH_STOPS = {
    "branch": ("if true; then\n  false\nfi\necho no", 3, 1),
    "handled before": ("false || true\nx=$(false) || :\nsh -c 'exit 2'\necho no", 3, 2),
    "status kept": ('set +e; (exit 9)\ns=$?; set -e\nsh -c "exit $s"\necho no', 3, 9),
}


@pytest.mark.parametrize("top", [*TOPS, "%pty\n"])
@pytest.mark.parametrize("shell", SHELLS)
def test_the_line_that_stopped_a_command(project, cctr, shell, top):
    project.write("s/lib.sh", "\n\n\ntrue\n")
    text, places = f"%shell {shell}\n%source lib.sh\n{top}", {}
    stops = STOPS | (OLD_BASH_STOPS if shell == "bash" and IS_OLD_BASH else {})
    for name, (command, line, status) in stops.items():
        places[name] = f"s/t.txt:{text.count(chr(10)) + 3 + line} with exit status {status}"
        text += case(command, "other", name=name)
    project.write("s/t.txt", text + case("false", name="one line"))
    outcome = cctr("s")
    for name, place in places.items():
        assert f"stopped at {place}" in failure(outcome, name)
        first = text[: text.index(f"===\n{name}\n")].count("\n") + 1
        assert f"\n  s/t.txt:{first}\n" in failure(outcome, name)
    assert "stopped at" not in failure(outcome, "one line")


@pytest.mark.parametrize("top", TOPS)
def test_no_line_is_blamed_that_did_not_stop_the_command(project, cctr, top):
    commands = ["true\nfalse && true", "set +e; false\nexit 1", "x=$(false; :)\n(false) &\nexit 1"]
    project.write("s/t.txt", top + "".join(map(case, commands)))
    outcome = cctr("s")
    assert "0 passed, 3 failed" in outcome.out
    assert "stopped at" not in outcome.out


def test_a_crash_on_the_last_line_is_still_a_death_by_a_signal(project, cctr):
    crash = "ulimit -c 0\nsh -c 'kill -SEGV $$'"
    project.write(
        "s/t.txt",
        case(crash, "<<all>>") + case("sh -c 'kill -KILL $$'", name="b", directives=["%exit any"]),
    )
    outcome = cctr("s")
    assert "killed by SIGSEGV" in failure(outcome, "a")
    assert "killed by SIGKILL" in failure(outcome, "b")


def test_a_closed_pipe_is_explained(project, cctr):
    project.write("s/t.txt", case("yes | head -1\necho done", "y\ndone"))
    told = failure(cctr("s"), "a")
    assert "s/t.txt:4 with exit status 141" in told
    assert "pipefail" in told
