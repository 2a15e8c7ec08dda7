"""A call is reported exactly where a real shell runs the program in place of its alias."""

import pytest
from harness import case
from running import SHELLS

ALIAS = "alias sort='echo ours'"
FUNCTION = "sort() { echo ours; }"
ASKED = f"shopt -s expand_aliases 2>&- || :\n{ALIAS}"
CALL = "sort </dev/null"
# Each gives the sourced file, the command of an earlier case, and the last command.
PLACES = [
    *((definition, "", CALL) for definition in (ALIAS, ASKED, FUNCTION)),
    *(("", "", f"{definition}\n{CALL}") for definition in (ALIAS, ASKED, FUNCTION)),
    ("", "", f"{ALIAS}; {CALL}"),
    ("", ALIAS, CALL),
]


def missed(result):
    return [found for found in result.problems if "on the PATH" in found.message]


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("top", ["", "%one-shell\n"])
@pytest.mark.parametrize("directives", [[], ["%pty"]])
def test_a_note_stands_where_the_program_runs(run, shell, top, directives):
    files, places = {}, [*PLACES, *[("", FUNCTION, CALL)] * bool(top)]
    for number, (library, earlier, command) in enumerate(places):
        files[f"s/{number}.sh"] = library
        files[f"s/{number}.txt"] = (
            f"%shell {shell}\n%source {number}.sh\n{top}"
            + case(earlier or "true", name="define")
            + case(command, "ours", name="call", directives=directives)
        )
    result = run(files)
    failed = {found.file for found in result.cases if found.status != "passed"}
    assert failed
    assert {found.file for found in missed(result)} == failed
    assert {found.severity for found in missed(result)} == {"note"}


def test_an_alias_of_setup_is_refused_under_explicit(run):
    setup = "%explicit\n%one-shell\n" + case(ALIAS)
    result = run({"s/_setup.txt": setup, "s/t.txt": case(f"true\n{CALL}")})
    assert [(found.severity, found.line) for found in missed(result)] == [("error", 5)]
    assert not result.ok


@pytest.mark.parametrize(
    "text",
    [
        case(f"{ALIAS}\ncommand {CALL}\n\\{CALL}\necho sort"),
        case(f"{CALL}\n{ALIAS}"),
        case(f"{ALIAS}\nunalias sort\n{CALL}"),
        case(f"{FUNCTION}\n{CALL}") + case(CALL, name="b"),
        case(f"{ASKED}\n{CALL}", "ours") + case(CALL, name="b"),
    ],
)
def test_a_call_that_is_meant_for_the_program_is_left_alone(run, text):
    result = run({"s/t.txt": f"%explicit\n{text}"})
    assert (result.ok, list(result.problems)) == (True, [])
