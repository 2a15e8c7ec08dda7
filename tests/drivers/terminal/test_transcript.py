"""`%pty`, `%answer` and `%press`, on a real pseudo-terminal."""

import pytest
from harness import case
from running import assert_passes, failure, verdicts

from cctr.drivers.terminal import transcript

ASK = 'read -rp "Name: " name; echo "hello $name"'


def pty(command, expected="", *dialog, **options):
    return case(command, expected, directives=["%pty", *dialog], **options)


def test_the_command_has_a_terminal_of_its_own(project):
    outcome = project.corpus(
        pty("test -t 0 -a -t 1 -a -t 2; stty size; echo own > /dev/tty", "24 80\nown")
        + case("stty size; echo $COLUMNS", "40 120\n120", directives=["%pty 120x40"])
        + pty(r"printf '\033[1mbold\033[0m\tx\n'", "bold\tx")
        + pty("{ yes || true; } | head -1", "y")
        + pty("seq 20000", "1\n<<middle>>\n20000")
        + pty("exit 3", "", "%exit 3")
        + pty("exec </dev/null >/dev/null 2>&1; trap '' HUP; sleep 0.1; exit 4", "", "%exit 4"),
        "--strict",
        env={"COLUMNS": "7"},
    )
    assert_passes(outcome, 7)


def test_dialogs(project):
    hidden = 'stty -echo; read -rp "password: " p; echo; echo "${#p}"'
    keys = "stty raw -echo; printf Plan; head -c 7 | od -An -tx1 | tr -d ' '"
    outcome = project.corpus(
        case("echo 'A.a $(x) \"é\"'", "<<who>>")
        + pty(ASK, "Name: <<=who>>\nhello <<=who>>", '%answer "Name:" "<<who>>"')
        + pty("echo <<who>>; read x", "", '%answer /^<<who>>$/ ""')
        + pty(hidden, "password: \n6", '%answer /[Pp]assword:/ "s3cr3t"')
        + pty(
            f"{ASK}; {ASK}",
            "Name: a\nhello a\nName: b\nhello b",
            *('%answer "Name: " "a"', '%answer "Name: " "b"'),
        )
        + pty(keys, "Plan1b5b4220091b0d", '%press "Plan" down space tab esc enter')
        + pty("echo go; cat; echo end", "go\nend", '%press "go" ctrl-d')
        + pty(
            "trap 'exit 7' INT; echo go; while :; do sleep 0.01; done",
            "",
            "%exit 7",
            '%press "go" ctrl-c',
        ),
        "--strict",
    )
    assert_passes(outcome, 8)


def test_a_dialog_that_goes_wrong_fails_with_the_transcript(project):
    outcome = project.corpus(
        pty("echo Done $((2))", "", '%answer "Name:" "Ada"', name="ends")
        + pty("sleep 600", "", '%answer "Name:" "Ada"', "%timeout 100ms", name="silent")
        + case("echo Ada; echo rm -r", "<<two>>")
        + pty(ASK, "", '%answer "Name:" "<<two>>"', name="two lines"),
        "-v",
    )
    assert list(verdicts(outcome).values()) == ["failed", "failed", "passed", "failed"]
    assert 'the prompt "Name:" did not come before the command ended' in failure(outcome, "ends")
    assert "Done 2" in failure(outcome, "ends")
    assert 'the prompt "Name:" did not come within 100ms' in failure(outcome, "silent")
    assert "<<two>> holds a line break" in failure(outcome, "two lines")


def test_a_prompt_at_which_the_command_does_not_wait_is_not_answered(project, cctr):
    project.write("s/t.txt", pty("echo Name:", "", '%answer "Name:" "Ada"'))
    assert 'ended without waiting at the prompt "Name:"' in failure(cctr("s"), "a")


def test_a_prompt_has_a_time_limit_of_its_own(project, cctr, monkeypatch):
    monkeypatch.setattr(transcript, "PROMPT_SECONDS", 0.1)
    project.write("s/t.txt", pty("read x", "", '%answer "Name:" "Ada"'))
    assert 'the prompt "Name:" did not come within 100ms' in failure(cctr("s"), "a")


@pytest.mark.parametrize(
    ("keys", "status", "command", "code"),
    [
        ("ctrl-c", "130", "sleep 600", 0),
        ("ctrl-c", "nonzero", "sleep 600", 1),
        ("enter", "130", "read; kill -INT $$", 1),
        ("ctrl-space enter", "0", "head -1 | od -An -tx1 | grep '00 0a'", 0),
    ],
)
def test_a_signal_is_a_status_only_after_its_key(project, keys, status, command, code):
    how = ["%pty", f'%press "go" {keys}', f"%exit {status}"]
    assert project.corpus(case(f"echo go; {command}", directives=how)).code == code


@pytest.mark.parametrize(
    "how",
    [
        ["%pty", '%answer "x" "y"'],
        ["%output screen", '%press "x" y'],
        ["%service s", "%ready log /up/"],
    ],
)
def test_a_missing_program_is_no_expected_failure(project, how):
    assert project.corpus(case("./missing", directives=[*how, "%xfail(bug)"])).code == 1
