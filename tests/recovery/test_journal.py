"""A step stays owed until it has passed, and the journal lets `--recover` work without a log."""

import json
import os
import re
import shlex
import shutil
import signal
import stat
import subprocess

import pytest
from harness import alive, case, eventually
from running import await_file, finish, journal, note, processes_of

pytestmark = pytest.mark.usefixtures("unmeasured")

APPLY = case("echo $RANDOM$RANDOM | tee state", "<<id: word>>", name="apply")
IS_UP = 'test -e "$HERE/up"'
DESTROY = case(f'{IS_UP}; test "$(cat state)" = <<id>>; {note("destroyed")}', name="destroy")


def write(project, setup=APPLY, test=None, teardown=DESTROY, suite="s"):
    files = {"_setup": setup, "t": test or case("true"), "_teardown": teardown}
    for name, text in files.items():
        project.write(f"{suite}/{name}.txt", text)


def kept(project, journals):
    return [*project.tmp.iterdir(), *journals.iterdir()]


@pytest.fixture
def refused(project, cctr, journals):
    """The journal of a run whose teardown failed, and would now pass."""
    write(project)
    assert cctr("s").code == 1
    project.write("up", "")
    return next(journals.iterdir())


def test_it_is_for_its_owner_holds_no_output_and_goes_when_all_is_paid(project, cctr, journals):
    write(project, test=case("echo tell''tale", "other"))
    cctr("s")
    [path] = journals.iterdir()
    assert [stat.S_IMODE(each.stat().st_mode) for each in (journals, path)] == [0o700, 0o600]
    assert "telltale" not in path.read_text()
    assert json.loads(path.read_text().partition("\n")[0])["journal"]["version"] == 1
    assert cctr("s", "--recover").code == 1
    project.write("up", "")
    assert cctr("--recover", "s").code == 0
    assert (journal(project), kept(project, journals)) == (["destroyed"], [])
    assert cctr("s", "--recover")[:2] == (0, "Nothing to recover\n")


def test_a_run_that_could_owe_nothing_keeps_none(run, journals):
    assert run(case("true")) and not journals.exists()


def test_the_python_api_keeps_one_too(project, run, cctr):
    assert not run({"s/_setup.txt": APPLY, "s/t.txt": case("true"), "s/_teardown.txt": DESTROY})
    project.write("up", "")
    assert (cctr("s", "--recover").code, journal(project)) == (0, ["destroyed"])


def test_without_a_place_for_it_a_note_says_so_and_the_directory_stays(project, cctr):
    write(project)
    env = {"XDG_STATE_HOME": str(project.write("a-file", ""))}
    outcome = cctr("s", env=env)
    assert "no journal can be kept" in outcome.err and "To recover" not in outcome.out
    assert f"Kept: {next(project.tmp.iterdir())}" in outcome.out
    assert "To recover: cctr s --recover log" in cctr("s", "--events", "log", env=env).out
    project.write("up", "")
    assert cctr("s", "--strict", env=env).code == 0


def test_a_later_run_names_the_commands_that_recover_and_give_up(project, cctr, refused, journals):
    write(project, suite="other")
    assert cctr("other").err == ""
    outcome = cctr("s", "--strict")
    assert (outcome.code, "To recover: cctr s --recover\n" in outcome.err) == (0, True)
    subprocess.run(re.search("To give up: (.*)", outcome.err)[1], shell=True, check=True)
    assert (cctr("s").err, kept(project, journals)) == ("", [])


def test_a_run_that_goes_on_is_not_taken_for_a_dead_one(project, cctr, journals):
    waiting = 'test -z "$SLOW" || { touch "$HERE/started"; sleep 600; }'
    write(project, test=case(waiting))
    project.write("up", "")
    process = project.start("s", env={"SLOW": "1"})
    await_file(project / "started")
    later, recovery = cctr("s"), cctr("s", "--recover")
    process.terminate()
    finish(process)
    assert (later.err, recovery.code, "still goes on" in recovery.out) == ("", 1, True)
    assert (journal(project), kept(project, journals)) == (["destroyed"] * 2, [])


def test_several_runs_are_recovered_in_one_report(project, cctr, journals):
    write(project)
    assert [cctr("s").code for _ in "12"] == [1, 1]
    project.write("up", "")
    assert cctr("s", "--recover", "--junit", "r.xml").code == 0
    assert (project / "r.xml").read_text().count('name="destroy') == 2
    assert (journal(project), kept(project, journals)) == (["destroyed"] * 2, [])


@pytest.mark.parametrize("order", [([], ["log"]), (["log"], [])], ids=["journal", "log"])
def test_the_log_and_the_journal_hear_of_each_others_recovery(project, cctr, journals, order):
    write(project)
    cctr("s", "--events", "log")
    project.write("up", "")
    assert [cctr("s", "--recover", *how).code for how in order] == [0, 0]
    assert (journal(project), kept(project, journals)) == (["destroyed"], [])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace('"captured"', "captured"), "is damaged"),
        (lambda text: text.replace('"scratch_directory"', '"elsewhere"'), "is damaged"),
        (lambda text: text + "}\n", "is damaged"),
        (lambda text: text[:40], "is damaged"),
        (lambda text: "", "is damaged"),
        (lambda text: text.replace('"version":1', '"version":2'), "has version 2"),
    ],
)
def test_an_unreadable_one_is_named_and_left(project, cctr, refused, journals, change, message):
    refused.write_text(change(refused.read_text()))
    before = kept(project, journals)
    outcome = cctr("s", "--recover")
    assert (outcome.code, f"{refused} {message}" in outcome.out) == (1, True)
    assert (journal(project), kept(project, journals)) == ([], before)
    assert message in cctr("s").err


def test_another_users_is_named_and_left(project, cctr, refused, journals, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: refused.stat().st_uid + 1)
    for how, code in (([], 1), ([refused], 2)):
        outcome = cctr("s", "--recover", *how)
        assert (outcome.code, "belongs to another user" in outcome.text) == (code, True)
    assert (journal(project), len(kept(project, journals))) == ([], 2)


def test_a_corpus_that_has_moved_is_recovered_only_when_told(project, cctr, refused, journals):
    (project / "s").rename(project / "new")
    outcome = cctr("new", "--recover")
    assert (outcome.code, f"is no longer at {project / 's'}" in outcome.out) == (1, True)
    assert (journal(project), len(kept(project, journals))) == ([], 2)
    assert cctr("new", "--recover", refused).code == 0
    assert (journal(project), kept(project, journals)) == (["destroyed"], [])


def test_a_mistyped_path_does_not_pass_for_one_that_owes_nothing(cctr, refused):
    assert cctr("z", "--recover").code == 1


@pytest.mark.parametrize("teardown", [None, "# nothing\n"])
def test_a_step_stays_owed_when_the_corpus_loses_it(project, cctr, refused, teardown):
    (project / "s/_teardown.txt").unlink()
    if teardown:
        project.write("s/_teardown.txt", teardown)
    assert [cctr("s", "--recover").code for _ in "12"] == [1, 1]
    project.write("s/_teardown.txt", DESTROY.replace("destroy\n", "renamed\n", 1))
    assert (cctr("s", "--recover").code, journal(project)) == (0, ["destroyed"])


def test_a_step_that_lacked_a_failed_steps_capture_runs_after_it(project, cctr):
    steps = case(f"{IS_UP}; echo k", "<<key: word>>") + case(note("<<key>>"), name="delete")
    write(project, teardown=steps)
    assert "delete" in cctr("s").out.partition("Left behind:")[2]
    project.write("up", "")
    assert (cctr("s", "--recover").code, journal(project)) == (0, ["k"])


def test_a_blocked_step_is_owed_only_if_something_ran(project, cctr, journals):
    write(project, "", "%needs $CLOUD\n" + case("true"), "%needs $CLOUD\n" + case(note("down")))
    assert (cctr("s").code, kept(project, journals)) == (2, [])
    project.write("s/_setup.txt", APPLY)
    assert cctr("s").code == 2
    assert (cctr("s", "--recover", env={"CLOUD": "1"}).code, journal(project)) == (0, ["down"])


def test_a_document_is_named_in_the_command_that_recovers_it(project, cctr):
    owing = case("true", directives=[f"%defer {IS_UP}; {note('paid')}"])
    project.write("guide.md", f"```cctr\n{owing}```\n")
    assert "To recover: cctr guide.md --recover" in cctr("guide.md").out
    project.write("up", "")
    assert (cctr("guide.md", "--recover").code, journal(project)) == (0, ["paid"])


SERVE = "test ! -e $HERE/broken; exec python -m http.server -b 127.0.0.1 <<port>>"
SERVER = "%port port\n" + case(SERVE, directives=["%service web", "%ready tcp 127.0.0.1:<<port>>"])


def test_services_and_mocks_start_again_and_only_their_users_wait_for_them(project, cctr):
    setup = SERVER + case("DELETE /x -> 204", directives=["%mock api"])
    owing = case("true", directives=[f"%defer {IS_UP}; test <<api.url>>"])
    steps = case(f"{IS_UP}; {note('plain')}")
    steps += case("DELETE <<api.url>>/x", directives=["%http", "%header A: <<$UP>>"])
    steps += case("GET http://127.0.0.1:<<port>>/up", "200", directives=["%http"], name="web")
    write(project, setup + case('ln -s "$HERE/up"'), owing, steps)
    assert cctr("s").code == 1
    project.write("up", "")
    project.write("broken", "")
    outcome = cctr("s", "--recover", env={"UP": "1"})
    assert (outcome.code, journal(project)) == (1, ["plain"])
    assert outcome.out.partition("Left behind:")[2].count("✗") == 1
    assert "web (needs the service 'web')" in outcome.out
    (project / "broken").unlink()
    assert cctr("s", "--recover").code == 0
    assert set(processes_of(project)) <= {os.getpid()}


def test_a_service_that_teardown_has_stopped_stays_down(project, cctr):
    serving = case(f"{note('served')}; exec sleep 600", directives=["%service api"])
    write(project, serving, None, case("true", directives=["%stop api"]) + case(IS_UP, name="b"))
    cctr("s")
    project.write("up", "")
    assert (cctr("s", "--recover").code, journal(project)) == (0, ["served"])


@pytest.mark.skipif(not os.path.isdir("/proc/self"), reason="needs /proc")
@pytest.mark.parametrize("how", [[], ["log"]], ids=["journal", "log alone"])
@pytest.mark.parametrize("own", [[], ["%pty"]], ids=["pipe", "terminal"])
def test_a_killed_runs_command_ends_first_and_a_daemon_is_spared(project, cctr, journals, how, own):
    daemon = case("setsid sh -c 'echo $$ > \"$HERE/daemon\"; exec sleep 600' > /dev/null 2>&1 &")
    saving = f"trap 'echo saving; sleep 0.3; {note('saved')}; exit' INT"
    chatter = 'sleep 0.2; kill -KILL $PPID; while sleep 0.02; do echo on; touch "$HERE/on"; done'
    down = case(f'kill $(cat "$HERE/daemon"); {note("down")}')
    write(project, daemon + case(f"{saving}; {chatter}", directives=own), None, down)
    assert project.run("s", "--events", "log").code == -signal.SIGKILL
    await_file(project / "on")
    for path in journals.iterdir() if how else ():
        path.unlink()
    assert (cctr("s", "--recover", *how).code, journal(project)) == (0, ["saved", "down"])
    eventually(lambda: not alive((project / "daemon").read_text()))


def test_no_case_starts_once_the_log_cannot_be_written(project, cctr):
    write(project, "", case('rm "$HERE/log"') + case(note("made")), case(note("down")))
    outcome = cctr("s", "--events", "log", "-v")
    assert (outcome.code, journal(project)) == (1, ["down"])
    assert "not run: the event log can no longer be written" in outcome.out


def test_a_step_that_passed_late_fails_a_strict_run_and_is_not_owed(project, cctr, journals):
    late = case("test -e again || { touch again; false; }", directives=["%retry 1"])
    write(project, teardown=late)
    assert (cctr("s", "--strict").code, kept(project, journals)) == (1, [])


@pytest.mark.parametrize(
    ("step", "is_owed"),
    [(case("printf 'a\\tb'", "ab"), False), (case("echo gone; exit 3", "gone"), True)],
    ids=["about its text", "that it failed"],
)
def test_a_step_with_a_warning_under_strict(project, cctr, journals, step, is_owed):
    write(project, teardown=step)
    assert (cctr("s", "--strict").code, bool(kept(project, journals))) == (1, is_owed)


# As Terraform does, these succeed where there is no state, and destroy nothing.
BY_STATE = f"test ! -e state || {{ {IS_UP}; {note('destroyed')}; }}"
NEEDING_STATE = {
    "passes": {"teardown": case(BY_STATE)},
    "skips": {"teardown": case(BY_STATE, directives=["%skip if: test ! -e state"])},
    "defer": {"teardown": "", "test": case("true", directives=[f"%defer {BY_STATE}"])},
}


def confirmation(outcome):
    return shlex.split(re.search("all the same: cctr (.*)", outcome.out)[1])


@pytest.mark.parametrize("how", [[], ["log"]], ids=["journal", "log"])
@pytest.mark.parametrize("kind", NEEDING_STATE)
def test_a_step_without_the_runs_files_is_owed_until_they_are_back(
    project, cctr, journals, kind, how
):
    write(project, **NEEDING_STATE[kind])
    assert cctr("s", "--events", "log").code == 1
    project.write("up", "")
    [scratch] = project.tmp.iterdir()
    scratch.rename(project / "away")
    for _ in "12":
        outcome = cctr("s", "--recover", *how)
        assert (outcome.code, f"They were in {scratch}/work" in outcome.out) == (1, True)
    (project / "away").rename(scratch)
    assert cctr("s", "--recover", *how).code == 0
    assert (journal(project), kept(project, journals)) == (["destroyed"], [])


def test_so_is_one_without_the_copy_that_its_independent_case_had(project, cctr):
    own = case("touch state", directives=["%independent cases", f"%defer {BY_STATE}"])
    write(project, "", own * 2, "")
    assert cctr("s").code == 1
    project.write("up", "")
    shutil.rmtree(next(project.tmp.glob("*/part-*")))
    assert (cctr("s", "--recover").code, journal(project)) == (1, ["destroyed"])


def test_a_step_that_needs_no_files_runs_and_the_user_can_call_it_done(project, cctr, journals):
    write(project, teardown=case(f"{IS_UP}; : <<id>>; {note('destroyed')}"))
    assert cctr("s").code == 1
    project.write("up", "")
    shutil.rmtree(next(project.tmp.iterdir()))
    outcome = cctr("s", "--recover")
    assert (outcome.code, journal(project)) == (1, ["destroyed"])
    assert (cctr(*confirmation(outcome)).code, kept(project, journals)) == (0, [])


@pytest.mark.parametrize(
    "step",
    [
        case(BY_STATE, directives=['%skip if: test -z "$CLOUD"']),
        case(f'test -n "$CLOUD" || {{ echo SKIP: no cloud >&2; exit 1; }}; {BY_STATE}'),
    ],
    ids=["condition", "guard"],
)
def test_a_skip_does_not_pay_a_step_that_has_failed(project, cctr, journals, step):
    write(project, teardown=step)
    assert cctr("s", env={"CLOUD": "1"}).code == 1
    project.write("up", "")
    assert [cctr("s", "--recover", env={"CLOUD": ""}).code for _ in "12"] == [1, 1]
    assert cctr("s", "--recover", env={"CLOUD": "1"}).code == 0
    assert (journal(project), kept(project, journals)) == (["destroyed"], [])


@pytest.mark.skipif(not os.path.isdir("/proc/self"), reason="needs /proc")
@pytest.mark.parametrize("test", ["true", "kill -KILL $PPID"])
def test_a_directory_that_stays_owed_holds_no_log_of_a_service(project, cctr, test):
    env = {"API_TOKEN": "zebra-crossing-9"}
    serve = case("echo $API_TOKEN up; sleep 600", directives=["%service api", "%ready log /up/"])
    write(project, serve + APPLY, case(test))
    project.run("s", env=env)
    assert cctr("s", "--recover", env=env).code == 1
    files = [path for path in project.tmp.rglob("*") if path.is_file()]
    assert [path.name for path in files] == ["state"]


def test_only_the_case_that_was_running_is_called_cut_off(project, cctr):
    passing = case("true", name="first") + case("true", name="second")
    write(project, test=passing + case("kill -KILL $PPID", name="third"))
    project.run("s")
    assert re.findall(r"'(\w+)' was cut off", cctr("s", "--recover").out) == ["third"]
