"""Under `%explicit`, a variable that nothing sets blocks its case, and is never just empty."""

import re
import subprocess

import pytest
from harness import case

from cctr.plan.caller_variables import SET_BY_SHELL

UNSET = [
    case('test -z "$NOWHERE"'),
    case('test ! -e "${NOWHERE}/lock"'),
    case('test -z "$NOWHERE"', directives=["%source lib.sh"]),
    case('test -z "$NOWHERE"', directives=["%env-file vars.env"]),
    case("true", where=['stdout != env("NOWHERE")']),
    case("(( NOWHERE < 50 ))"),
    case("test $((2*NOWHERE)) -le 50"),
    case("NOWHERE=1") + case('test -z "$NOWHERE"', name="b"),
]
SET = [
    case('test -n "$GIVEN$HOME$CCTR_WORK_DIR$RANDOM$0$#$?"'),
    case('test -z "${NOWHERE-}${NOWHERE:+1}$NOWHERE"'),
    case('test -n "$IN_LIB"', directives=["%source lib.sh"]),
    case('test -n "$IN_FILE"', directives=["%env-file vars.env"]),
    case(
        "for ((i = 0; i < 0x2; i++)); do ((n += 16#f + ++k + $(echo 1 | wc -l))); done",
        directives=["%silent"],
    ),
    case("(( <<size>> > ${#GIVEN} ))", directives=["%let size = 5"]),
    case('eval MADE=1; test -n "$MADE"'),
    case('for n in 1; do read -r line <<<"$n"; test -n "$line"; done'),
    case("true", where=['env("NOWHERE", null) == null']),
    case('test -n "$NOWHERE"', directives=['%skip if: test -z "${NOWHERE-}"']),
    "%one-shell\n" + case("KEPT=1") + case('test -n "$KEPT"', name="b"),
]


@pytest.fixture
def outcome_of(project, cctr):
    project.write("s/lib.sh", "IN_LIB=1\n")
    project.write("s/vars.env", "IN_FILE=1\n")

    def run(text):
        project.write("s/t.txt", text)
        return cctr("s", env={"GIVEN": "1"})

    return run


@pytest.mark.parametrize("text", UNSET, ids=range(len(UNSET)))
def test_an_unset_variable_blocks_a_case_that_would_pass(outcome_of, text):
    assert outcome_of(text).code == 0
    outcome = outcome_of(f"%explicit\n{text}")
    assert outcome.code == 2
    assert "needs $NOWHERE, which nothing sets" in outcome.out


@pytest.mark.parametrize("text", SET, ids=range(len(SET)))
def test_a_variable_that_is_set_or_provided_for_blocks_nothing(outcome_of, text):
    assert outcome_of(f"%explicit\n{text}").code == 0


def test_cleanup_gets_its_turn_without_a_variable(outcome_of, project):
    project.write("s/_teardown.txt", "%explicit\n" + case('touch "$HERE/torn$FLAGS"'))
    assert (
        outcome_of(
            "%explicit\n" + case("true", directives=['%defer touch "$HERE/paid$FLAGS"'])
        ).code
        == 0
    )
    assert (project / "torn").exists() and (project / "paid").exists()


def test_every_variable_that_bash_sets_is_known():
    listed = subprocess.run(["bash", "-c", "true; compgen -v"], env={}, capture_output=True)
    names = listed.stdout.decode().split()
    assert "RANDOM" in names
    assert [name for name in names if not re.fullmatch(SET_BY_SHELL, name)] == []
