"""`--hold`: each answer, the time limit, and what a held run proves."""

import json
import os
import re
import signal
import termios

import pytest
from harness import Outcome, alive, case, require
from running import journal, note

from cctr.cli.command import Person

SUITE = {
    "s/_setup.txt": case(note("up"), name="up"),
    "s/_teardown.txt": case(note("down"), name="down"),
}
WRONG = case("echo 5", "4", name="price")
LATER = case(note("later"), name="later")
WORDS = {"r": "run again", "s": "shell", "u": "update", "c": "continue", "q": "quit"}


class Held(Outcome):
    @property
    def events(self):
        with open("log.jsonl") as log:
            return list(map(json.loads, log))

    @property
    def statuses(self):
        results = (e["result"] for e in self.events if e["event"] == "case_finished")
        return {result["case"]["name"]: result["status"] for result in results}


@pytest.fixture
def hold(project, cctr, monkeypatch):
    """Runs `--hold` in this process. A step is an answer, or an edit that comes before the next."""

    def run(files, *steps, flags=(), env=None):
        for path, text in (SUITE | files).items():
            project.write(path, text)
        pending = list(steps)

        def ask(*_):
            while not isinstance(step := pending.pop(0), str):
                path, old, new = step
                text = (project / path).read_text()
                assert old in text
                project.write(path, text.replace(old, new))
            return WORDS.get(step)

        monkeypatch.setattr(Person, "ask", ask)
        outcome = cctr("s", "--hold", "1m", "--events", "log.jsonl", *flags, env=env)
        assert pending == [], outcome.text
        assert "cctr could not" not in outcome.text
        return Held(*outcome)

    return run


def test_an_edited_case_runs_again_without_a_second_setup_and_is_flaky(hold, project):
    held = hold({"s/t.txt": WRONG + LATER}, "r", ("s/t.txt", "\n4\n", "\n5\n"), "r")
    assert held.statuses == {"up": "passed", "price": "flaky", "later": "passed", "down": "passed"}
    assert (held.code, journal(project)) == (0, ["up", "later", "down"])
    attempts = [e["attempt"]["number"] for e in held.events if e["event"] == "attempt_failed"]
    assert attempts == [1, 2]


def test_a_held_run_is_no_evidence_even_if_no_file_was_edited(hold, cctr):
    files = {"s/t.txt": case("test -e made || { touch made; false; }")}
    assert hold(files, "r").code == 0
    verified = cctr("s", "--verify", "log.jsonl")
    assert verified.code == 1 and "held: " in verified.out
    assert hold(files, "r", flags=["--strict"]).code == 1


def test_a_run_that_was_never_held_verifies(hold, cctr):
    assert hold({"s/t.txt": LATER}).code == 0
    assert cctr("s", "--verify", "log.jsonl", "--strict").code == 0


@pytest.mark.parametrize(
    ("answers", "ran"), [(["c", "c"], True), (["end of input"], True), (["q"], False)]
)
def test_a_failure_that_is_not_mended_counts(hold, project, answers, ran):
    held = hold({"s/t.txt": WRONG + case("false", name="b") + LATER}, *answers)
    assert (held.code, held.statuses["price"]) == (1, "failed")
    assert journal(project) == ["up", *["later"] * ran, "down"]


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("price\n", "price\n%wiat 1s\n", "s/t.txt:3"),
        ("price\n", "price\n%skip(later)\n", "(later)"),
        ("<<id: int>>", "<<other: int>>", "no longer gives 'id' a value"),
        ("===\nprice\n===\necho 5\n---\n<<id: int>> EUR\n", "", "s/t.txt"),
    ],
)
def test_a_mistake_in_the_edit_is_shown_and_the_failure_stands(hold, old, new, says):
    files = {"s/t.txt": case("echo 5", "<<id: int>> EUR", name="price") + case("echo <<id>>")}
    held = hold(files, ("s/t.txt", old, new), "r", "c")
    assert (held.code, held.statuses["price"]) == (1, "failed")
    assert says in held.out


def test_a_case_is_found_after_it_was_renamed_and_moved(hold):
    files = {"s/t.txt": case("true", name="first") + WRONG + LATER}
    edits = [
        ("s/t.txt", "===\nfirst", case("false", name="new") + "===\nfirst"),
        ("s/t.txt", "price\n===\necho 5", "cost\n===\necho 4"),
    ]
    assert hold(files, *edits, "r").statuses["cost"] == "flaky"


def test_ports_and_lets_keep_their_values_when_lines_move_and_an_edited_let_counts(hold):
    text = "%port p\n%let most = 1\n\n" + case("echo <<p>> > port", name="first")
    text += case("test <<p>> = $(cat port); echo 5", "<<n: int>>", where=["n <= most"])
    edit = ("s/t.txt", "%port p\n%let most = 1", "%let most = 9\n%port p")
    assert hold({"s/t.txt": text}, edit, "r").statuses["a"] == "flaky"


def test_an_edit_may_use_a_capture_that_nothing_used_before(hold):
    files = {"s/t.txt": case("echo 4", "<<id: int>>", name="first") + WRONG}
    assert hold(files, ("s/t.txt", "echo 5", "echo <<id>>"), "r").code == 0


def test_setup_teardown_and_a_defer_are_held_too(hold, project):
    files = {
        "s/_setup.txt": case("fals", name="up"),
        "s/t.txt": case("echo 7", "<<id: int>>", directives=["%defer ech <<id>> >> $HERE/journal"]),
        "s/_teardown.txt": case("test -n ''", name="down"),
    }
    held = hold(
        files,
        ("s/_setup.txt", "fals", "true"), "r",
        ("s/t.txt", "ech <<", "echo <<"), "r",
        ("s/_teardown.txt", "-n", "-z"), "r",
    )  # fmt: skip
    assert held.statuses == {
        "up": "flaky",
        "a": "passed",
        "clean up after a": "flaky",
        "down": "flaky",
    }
    assert journal(project) == ["7"]
    assert not list(project.tmp.iterdir())


@pytest.mark.parametrize(("answer", "flags"), [("r", []), ("r", ["--strict"]), ("q", [])])
def test_a_held_teardown_is_owed_until_it_has_passed(hold, cctr, project, answer, flags):
    down = case(f"test -e tried || {{ touch tried; false; }}; {note('down')}")
    held = hold({"s/t.txt": case("true"), "s/_teardown.txt": down}, answer, flags=flags)
    assert (held.code == 0) == (answer == "r" and not flags)
    assert bool(list(project.tmp.iterdir())) == (answer == "q")
    assert cctr("s", "--recover").code == 0
    assert journal(project) == ["up", "down"]


def test_each_thing_that_the_attempts_made_is_cleaned_up_once(hold, project):
    directives = ["%defer " + note("<<id>>"), "%defer " + note("fixed")]
    text = case("echo >> n; wc -l < n", "<<id: int>>", directives=directives, where=["id == 2"])
    held = hold({"s/t.txt": text}, "r")
    assert sorted(journal(project)) == ["1", "2", "down", "fixed", "up"]
    assert [e["step"]["debt"] for e in held.events if e["event"] == "debt_owed"] == [1, 2, 3]


def test_a_service_that_failed_its_block_is_started_afresh(hold):
    text = case("echo ready; sleep 60", "set", directives=["%service db", "%ready log /ready/"])
    assert hold({"s/t.txt": text}, ("s/t.txt", "\nset\n", "\nready\n"), "r").code == 0


def test_update_rewrites_one_case_after_another_in_the_same_file(hold, project):
    text = case("seq 3", "1", name="first") + WRONG + case("false", name="last")
    held = hold({"s/t.txt": text}, "u", "u", "u", "c")
    assert (project / "s/t.txt").read_text() == text.replace("\n1\n", "\n1\n2\n3\n").replace(
        "4", "5"
    )
    assert [held.statuses[name] for name in ("first", "price", "last")] == [
        "flaky",
        "flaky",
        "failed",
    ]
    assert "not updated: " in held.out and "1 failed" in held.out


def test_update_writes_the_cell_of_the_held_row_though_cases_have_moved(hold, project):
    table = case("echo <<n>>", "<<said>>", name="row <<n>>", directives=["%each rows.csv"])
    files = {"s/t.txt": table, "s/rows.csv": "n,said\n1,1\n2,3\n"}
    assert hold(files, ("s/t.txt", "===\nrow", LATER + "===\nrow"), "u").code == 0
    assert (project / "s/rows.csv").read_text() == "n,said\n1,1\n2,2\n"


def test_update_writes_nothing_after_an_error_outside_the_cases(hold, project):
    mock = case("GET /a -> 200", name="mock", directives=["%mock m"])
    text = mock + case("curl -s <<m.url>>/typo", "good")
    require("curl")
    assert "not updated: " in hold({"s/t.txt": text}, "u", "c").out
    assert (project / "s/t.txt").read_text() == text


def test_update_leaves_a_case_that_was_edited_since_it_ran(hold, project):
    held = hold({"s/t.txt": WRONG}, ("s/t.txt", "echo 5", "echo 6"), "u", "c")
    assert "edited since it ran" in held.out
    assert (project / "s/t.txt").read_text() == WRONG.replace("echo 5", "echo 6")


def test_secrets_stay_hidden_also_those_that_an_edit_declares(hold, project):
    env = {"API_TOKEN": "Zk39fjQ81mxPq7Lw", "PIN": "Vb77ttR02kkLm"}
    edit = ("s/t.txt", "a\n===\necho $API_TOKEN", "a\n%secret PIN\n===\necho $PIN $API_TOKEN")
    held = hold({"s/t.txt": case("echo $API_TOKEN", "x")}, "u", edit, "r", "u", "c", env=env)
    stored = held.text + (project / "log.jsonl").read_text() + (project / "s/t.txt").read_text()
    assert not any(value in stored for value in env.values())


def test_it_takes_neither_cases_from_standard_input_nor_another_mode(cctr, project):
    project.write("s/t.txt", WRONG)
    assert [cctr(*words, "--hold", "1m").code for words in (["-"], ["s", "-u"])] == [2, 2]


def test_a_piped_shell_has_what_the_case_had_and_leaves_the_later_answers(project):
    project.write("s/lib.sh", "set -eu; greet() { echo hello $1; }\n")
    first = case("mkdir sub; cd sub; export KEPT=yes; echo 7", "<<id: int>>", name="first")
    second = case("ls | wc -l", "<<own: int>>", where=["own == 1"])
    project.write("s/t.txt", "%one-shell\n%source lib.sh\n\n" + first + second)
    typed = 'false\ngreet "$id $own $KEPT ${PWD##*/} $API_TOKEN"; touch made\nexit\n'
    env = {"SHELL": "/bin/bash", "API_TOKEN": "Zk39fjQ81mxPq7Lw"}
    done = project.run("s", "--hold", "1m", stdin=f"what\ns\n{typed}r\n", env=env)
    assert done.code == 0 and "count the failure and go on" in done.out
    assert "hello 7 0 yes sub [secret API_TOKEN]" in done.out


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_on_a_terminal_the_shell_takes_ctrl_c_and_the_run_carries_on(project, terminal, shell):
    require(shell)
    project.write("s/lib.sh", "greet() { echo hello $1; }\n")
    first = case("echo 7", "<<id: int>>", name="first")
    project.write("s/t.txt", "%source lib.sh\n\n" + first + case("test -e made", name="second"))
    screen = terminal("s", "--hold", "1m", "-v", env={"SHELL": shell})
    screen.shows(r"\[q\]uit:$")
    screen.child.send("s\r")
    screen.shows(r"^\(held\) \$$")
    screen.child.send("(greet $id; sleep 600)\r")
    screen.shows("^hello 7$")
    screen.child.sendintr()
    screen.shows(r"^\(held\) \$\Z")
    screen.child.send("touch made; exit\r")
    screen.shows(r"(?s)\[q\]uit: s.*\[q\]uit:$")
    screen.child.send("r\r")
    assert screen.finish() == 0
    assert "second 0.00s (flaky)" in screen.text and screen.text.count("test -e made") == 1
    assert not re.search("cases ·", screen.text)


def test_the_time_limit_ends_the_shell_and_its_jobs_and_tears_down(project, terminal):
    for path, text in (SUITE | {"s/t.txt": WRONG + LATER}).items():
        project.write(path, text)
    screen = terminal("s", "--hold", "3s", env={"SHELL": "bash"})
    screen.child.send('s\rnohup sleep 600 & echo $$ $! > "$HERE/pids"; sleep 600\r')
    screen.shows("^No answer for 3s")
    assert termios.tcgetattr(screen.child.child_fd)[3] & termios.ICANON
    assert screen.finish() == 1
    assert journal(project) == ["up", "down"]
    assert not any(map(alive, (project / "pids").read_text().split()))


def test_a_signal_at_the_question_tears_down_and_asks_no_more(project):
    project.write("s/t.txt", WRONG)
    project.write("s/_teardown.txt", case(note("down") + "; false"))
    reader, writer = os.pipe()
    with project.start("s", "--hold", "1h", stdin=reader) as process:
        assert any(line == "+5\n" for line in process.stdout)
        process.send_signal(signal.SIGINT)
        assert process.stdout.read().count("Held for") <= 1
    os.close(reader)
    os.close(writer)
    assert (process.returncode, journal(project)) == (130, ["down"])
