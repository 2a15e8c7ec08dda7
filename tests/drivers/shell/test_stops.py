"""A status that an earlier line gave does not stand for that of the line under test."""

import subprocess

import pytest
from harness import case, require

import cctr

EARLY = [
    "false\nls",
    "true\nsh -c false | false\nls",
    "f() {\n  false\n}\nf\nls",
    "for i in 1; do\n  false\ndone\nif true; then\n  false\nfi",
    "cat <<E >/dev/null\n<<word>>\nE\nfalse\n# why\nfalse",
    "false\ncat <<E\na\nE\nfalse # why",
    "false\ntrue &\nfalse",
    "a=$(false)\nexit 1",
    "false\necho a | grep b",
    "false\nls\necho not reached",
]
MEANT = [
    "false\necho not reached",
    "true\nfalse",
    "true\nfalse\n# why",
    "true\nfalse \\\n  a",
    "cat <<E\na\nE\nfalse",
    "true &\nfalse",
    "true & false\n# why",
    "f() {\n  false\n}\ntrue\nf",
    "true\nif true; then\n  false\n  echo b\nfi",
    "true\n(\n  false\n  echo b\n)",
    "true\ntrue\n{\n  echo b\n} <missing >&2 || false",
    "true\ntrue\nwhile read -r a; do\n  :\ndone <missing\n",
    "true\ntrue\n(true) <missing",
    "true\ntrue\neval 'true\nfalse'",
    "true\ntrue\na=$(\n  false\n)",
    "true\nfalse <<E\na\nE",
    "echo <<word>>\nfalse",
    "set +e\nfalse\nfalse",
    "set +e\nfalse\n(exit $?)",
    "false || true\nfalse",
    "again() { return $?; }\nfalse && true\nagain",
]
# These may end a shared shell.
FRESH_ONLY = [
    "true\necho false >lib\n. ./lib",
    "false || exit\nls",
    "die() { exit 1; }\ndie\nls",
    "exec false\nls",
    "set +e\nfalse\nexit",
    "trap false EXIT\ntrue\nfalse",
    "trap false EXIT\ntrue\nexit 1",
    "end() {\n  false\n}\ntrap end EXIT\nexit 1",
]


@pytest.mark.parametrize("shell", ["bash", "zsh", "sh"])
@pytest.mark.parametrize("sharing", ["", "%one-shell\n"])
def test_only_a_stop_before_the_last_statement_is_doubted(project, shell, sharing):
    require(shell)
    # In a plain bash 3.2, `set -e` passes over a subshell that fails.
    subshell_stops = subprocess.run([shell, "-ec", "(exit 1); :"]).returncode == 1
    meant = MEANT + (["false || (exit 1)\nls"] * subshell_stops if sharing else FRESH_ONLY)
    cases = (
        case(command, name=repr(command).replace("<", ""), directives=[f"%exit {status}"])
        for status in ("1", "nonzero")
        for command in EARLY + meant
        if status == "nonzero" or "missing" not in command
    )
    project.write("s/t.txt", f'%shell {shell}\n{sharing}%let word = "a\\nb"\n' + "".join(cases))
    result = cctr.run(str(project / "s"), strict=True)
    failed = [found.name for found in result.cases if found.status != "passed"]
    assert failed == [repr(command).replace("<", "") for command in EARLY] * 2


def test_the_warning_names_the_line_and_a_way_out(project):
    outcome = project.corpus(case("true\nfalse\nfalse", directives=["%exit 1"]))
    assert outcome.code == 0
    assert "'set -e' stopped the command at line 6, before its end" in outcome.text
    assert "add '|| exit' to it" in outcome.text


def test_any_status_may_come_from_any_line(project):
    assert project.corpus(case("false\ntrue", directives=["%exit any"]), "--strict").code == 0


@pytest.mark.parametrize("shell", ["bash", "zsh"])
@pytest.mark.parametrize("first", ["true", "true &", "cat <<E\nE"])
def test_a_killed_last_program_is_still_no_refusal(project, shell, first):
    require(shell)
    command = f"{first}\nsh -c 'kill -KILL $$'"
    statuses = [
        project.corpus(case(command, directives=[f"%shell {shell}", f"%exit {status}"])).code
        for status in ("any", "nonzero")
    ]
    assert statuses[0] == statuses[1]


@pytest.mark.parametrize(("block", "directives"), [("TODO", []), ("old", ["%exit 1"])])
def test_an_update_does_not_record_an_early_stop(project, block, directives):
    text = case("echo a; false\nls", block, directives=directives)
    outcome = project.corpus(text, "-u")
    assert (outcome.code, (project / "s/t.txt").read_text()) == (1, text)
    assert "not updated: 'set -e' stopped the command at line" in outcome.text


def test_an_update_records_the_status_of_the_last_line(project):
    project.corpus(case("echo a\nfalse", "TODO"), "-u")
    assert "%exit 1" in (project / "s/t.txt").read_text()


def test_an_early_stop_is_not_recorded(project):
    outcome = project.run("--record", "false\necho b", "s/t.txt")
    assert (outcome.code, "before its end" in outcome.text) == (1, True)
