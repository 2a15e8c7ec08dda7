"""`%independent`: copies, neighbours that run at once, and results in order."""

import json
import sys

import pytest
from harness import case
from running import journal, meeting, note, statuses

CASES, FILES = "%independent cases", "%independent files\n"


def rows(*values):
    return ["%each", "| n |", *(f"| {value} |" for value in values)]


@pytest.mark.parametrize("jobs", [1, 4])
def test_each_works_in_a_copy_of_the_directory_as_it_is_by_then(project, run, jobs):
    grow = 'echo <<n>> >> db; test "$PWD" = "$CCTR_WORK_DIR"; echo $(cat db)'
    files = {
        "s/_setup.txt": case("echo seed > db"),
        "s/a.txt": case("echo a >> db"),
        "s/b.txt": FILES
        + case("echo b >> db")
        + case(grow, "seed a b <<n>>", name="<<n>>", directives=[CASES, *rows(1, 2)])
        + case("echo $(cat db)", "seed a b"),
        "s/c.txt": FILES + case("echo $(cat db)", "seed a"),
        "s/_teardown.txt": case("echo $(cat db) $(ls ..)", "seed a work"),
    }
    assert run(files, jobs=jobs, strict=True)
    assert not list(project.tmp.iterdir())


def test_nothing_that_one_leaves_beside_its_work_directory_reaches_the_next(run):
    look = 'echo $(ls -A ..) $(ls -ld .. | cut -c1-10); test ! -e "$HERE/seen-${PWD//\\//-}"'
    mark = 'touch "$HERE/seen-${PWD//\\//-}"'
    cases = (
        case(f"{look}; {mark}; {leave}", "work drwx------")
        for leave in ("true", "touch ../note", "true", "chmod 755 ..", "touch file", "true")
    )
    assert run({"s/t.txt": f"{CASES}\n\n" + "".join(cases)}, jobs=1)


def test_a_copy_keeps_links_sockets_and_the_private_home(run):
    listen = "import socket; socket.socket(socket.AF_UNIX).bind('sock')"
    setup = (
        'echo 1 > own; ln -s own near; ln -s "$PWD/own" far; ln -s "$HERE" outside;'
        f' echo 1 > ~/config; {sys.executable} -Sc "{listen}"'
    )
    change = "echo 2 >> near; echo 3 >> far; echo 2 >> ~/config; test -S sock -a -L outside"
    files = {
        "s/_setup.txt": "%isolate keep HERE\n" + case(setup),
        "s/t.txt": case(f"{change}; echo $(cat own ~/config)", "1 2 3 1 2", directives=[CASES])
        + case("echo $(cat own ~/config)", "1 1"),
    }
    assert run(files, strict=True)


def test_two_names_of_one_file_are_that_in_the_copy_too(run):
    change = case("echo 2 >> one; echo $(cat d/two)", "1 2", directives=[CASES])
    text = case("echo 1 > one; mkdir d; ln one d/two") + change + case("cat d/two", "1")
    assert run(text, strict=True)


def test_neighbours_meet_and_any_other_waits_for_them(project, run):
    def at_once(own, other):
        return case(f"{meeting(own, other)}; {note('pair')}", name=own, directives=[CASES])

    text = case(note("before")) + at_once("x", "y") + at_once("y", "x") + case(note("after"))
    assert run(text, timeout=30)
    assert journal(project) == ["before", "pair", "pair", "after"]


def test_one_job_runs_them_in_turn(run):
    alone = 'mkdir "$HERE/lock"; sleep 0.03; rmdir "$HERE/lock"'
    text = case(f"{alone}; : <<n>>", directives=[CASES, *rows(1, 2, 3)])
    assert run({"s/a.txt": FILES + text, "s/b.txt": FILES + text}, jobs=1)


def test_dots_results_and_the_log_keep_the_order_of_the_files(project, cctr):
    waits = 'until test -e "$HERE/last"; do sleep 0.01; done'
    project.write(
        "s/a.txt", f"{CASES}\n" + case(f"{waits}; false", name="1") + case("true", name="2")
    )
    project.write("s/b.txt", FILES + case('touch "$HERE/last"', name="3"))
    outcome = cctr("s", "--events", "log", "--timeout", "30s")
    records = map(json.loads, (project / "log").read_text().splitlines())
    assert [r["result"]["case"]["name"] for r in records if "result" in r] == ["1", "2", "3"]
    assert (outcome.code, outcome.out[:3]) == (1, "F..")


def test_teardown_sees_the_captures_as_if_all_had_run_in_order(run):
    slow_first = 'if [ <<n>> = 1 ]; then until test -e "$HERE/2"; do sleep 0.01; done; fi'
    making = case(
        f'{slow_first}; touch "$HERE"/<<n>>; echo id<<n>>',
        "<<id: word>>\n---\nwhere\nlet ids[n] = id",
        name="<<n>>",
        directives=[CASES, *rows(1, 2)],
    )
    teardown = case("echo <<id>> <<ids>>", 'id2 {"1":"id1","2":"id2"}')
    assert run({"s/t.txt": making, "s/_teardown.txt": teardown}, timeout=30, strict=True)


def test_rows_that_run_at_once_have_ports_of_their_own(project, run):
    assert run(
        case(note("<<port>>"), name="<<n>>", directives=[CASES, "%port port", *rows(1, 2, 3)])
    )
    assert len(set(journal(project))) == 3


def test_files_have_services_of_one_name_at_once_and_keep_both_logs(project, cctr):
    for own, other in ("ab", "ba"):
        serve = case(f"echo {own}; sleep 60", directives=["%service api", "%ready log /./"])
        project.write(
            f"s/{own}.txt", FILES + serve + case(f"{meeting(own, other)}; cat <<api.log>>", own)
        )
    assert cctr("s", "--artifacts", "kept", "--timeout", "30s").code == 0
    assert sorted(log.read_text() for log in (project / "kept/s").iterdir()) == ["a\n", "b\n"]


def test_a_condition_of_the_file_is_tried_once(project, run):
    text = f"%skip if: {note('asked')}; false\n{CASES}\n" + case(
        ": <<n>>", directives=rows(1, 2, 3)
    )
    assert run(text)
    assert journal(project) == ["asked"]


def test_setup_and_teardown_do_not_inherit_it(run):
    files = {
        "s/_setup.txt": f"{CASES}\n" + case("touch made; echo 7", "<<id: int>>"),
        "s/t.txt": case("rm made; test <<id>> = 7"),
        "s/_teardown.txt": case("mv made gone") + case("rm gone"),
    }
    assert run(files, strict=True)


def test_a_failed_row_of_setup_fails_the_setup(run):
    setup = case("test <<n>> = 1", name="<<n>>", directives=[CASES, *rows(1, 2)])
    result = run({"s/_setup.txt": setup, "s/t.txt": case("true")})
    assert statuses(result) == [("1", "passed"), ("2", "failed"), ("a", "skipped")]


SERVICE = case("sleep 60", directives=["%service api"])
OWN = case("echo 7", "<<id: int>>", directives=[CASES])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (OWN + case("echo <<id>>"), "'id' belongs to the independent case at s/t.txt:1"),
        (OWN + case("true", where=["id == 7"]), "'id' belongs to the independent case"),
        (case("echo 1", "<<id: int>>") + OWN + case("echo <<id>>"), "'id' belongs to"),
        (case("true", directives=[CASES, "%require"]), "'%require' does not go with an indep"),
        (f"%one-shell\n{CASES}\n" + case("true"), "'%one-shell' does not go with an indep"),
        (case("true", directives=[CASES, "%service own"]), "'%service' does not go with"),
        (f"{CASES}\n" + case("GET / -> 200", directives=["%mock m"]), "'%mock' does not go with"),
        (case("true", directives=[CASES, "%restart api"]), "'%restart' does not go with"),
        (case("true", directives=[CASES, "%stop api"]), "'%stop' does not go with"),
        (FILES + case("true", directives=["%stop api"]), "cannot restart, replace or stop 'api'"),
        (case("true", directives=[FILES.strip()]), "belongs above the file's first case"),
        ("%independent file\n" + case("true"), "'file'"),
        ("%independent\n" + case("true"), "needs an argument"),
    ],
)
def test_what_would_tie_it_to_others_is_a_parse_error(run, text, message):
    result = run({"s/_setup.txt": SERVICE, "s/t.txt": text})
    assert (result.exit_code, result.cases) == (1, ())
    assert any(message in problem.message for problem in result.problems), result.problems


def test_a_name_can_be_captured_anew_after_it(run):
    assert run(OWN + case("echo 8", "<<id: int>>") + case("test <<id>> = 8"), strict=True)
