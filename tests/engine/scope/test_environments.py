"""`%needs`, `%env`, `%env-file`, `%isolate`, `%source` and `%tag`."""

import pytest
from harness import case
from running import CLEAN_UP, SHELLS, assert_passes, failure, verdicts


def test_a_blocked_suite_names_all_it_lacks_and_runs_nothing(project):
    top = "%needs sh, no-such-tool, $UNSET, $EMPTY\n%env-file gone.env\n%env A=<<$UNSET>>\n"
    project.write("s/_setup.txt", top + case('touch "$HERE/cleaned"'))
    project.write("s/_teardown.txt", CLEAN_UP)
    outcome = project.corpus(case("false"), env={"EMPTY": ""})
    assert outcome.code == 2
    assert "needs s/gone.env, no-such-tool, $UNSET, $EMPTY" in outcome.out
    assert not (project / "cleaned").exists()
    assert not list(project.tmp.iterdir())


def test_needs_block_only_their_scope_and_a_failure_outranks_them(project):
    project.write("s/fixture/bin/tool", "").chmod(0o755)
    project.write("s/vars.env", "FROM_FILE=1\n")
    project.write("s/u.txt", "%needs $UNSET\n" + case("true", name="in a blocked file"))
    own_path = ["%env PATH=bin:<<$PATH>>", "%needs tool, ./bin/tool"]
    outcome = project.corpus(
        case("true", name="lacks", directives=["%needs tool"])
        + case("true", name="own path", directives=own_path)
        + case("true", name="file", directives=["%needs $FROM_FILE", "%env-file vars.env"])
        + case("true", name="skips first", directives=["%needs tool", "%skip if: true"])
        + case("true", name="required", directives=["%needs tool", "%require"])
        + case("true", name="after it"),
        "-v",
    )
    assert outcome.code == 2
    assert verdicts(outcome) == {
        **dict.fromkeys(["lacks", "required", "after it", "in a blocked file"], "blocked"),
        **dict.fromkeys(["own path", "file"], "passed"),
        "skips first": "skipped",
    }
    project.write("s/v.txt", case("false"))
    assert project.run("s").code == 1


def test_a_blocked_setup_step_blocks_the_tests_and_what_ran_is_torn_down(project):
    project.write("s/_setup.txt", case("true", name="step", directives=["%needs $UNSET"]))
    project.write("s/_teardown.txt", CLEAN_UP)
    outcome = project.corpus(case("true"), "-v")
    assert outcome.code == 2
    assert verdicts(outcome) == {"step": "blocked", "a": "blocked", "clean up": "passed"}


def test_variables_add_up_and_the_nearest_wins(project):
    top = "%env A=suite\n%env B=suite\n%env C=suite\n%env TOKEN=<<token>>\n%exit 0\n"
    project.write("s/_setup.txt", top + case('echo "it\'s \\$(x)"', "<<token>>"))
    project.write("s/_teardown.txt", case('echo "$A $TOKEN"', "suite it's $(x)"))
    outcome = project.corpus(
        "%env B=file\n%env C=file\n"
        + case("echo $A $B $C", "suite file case", directives=["%env C=case"])
        + case('echo $C "$TOKEN"', "file it's $(x)")
        + case("echo 30s", "<<limit>>")
        + case("exit 3", directives=["%exit 3", "%timeout <<limit>>"]),
        env={"A": "caller"},
    )
    assert_passes(outcome, 6)


def test_env_files_as_people_save_them(project):
    forms = [
        "MODE=dev mode\nREGION=eu\n",
        "\ufeffMODE=dev mode\r\nREGION=eu",
        "# local\n\n  export MODE = 'dev mode'  \nREGION=eu # cheap\nBARE\n",
        'WORD=mode\nMODE="dev ${WORD}"\nKEY="two\r\nlines"\r\nREGION=eu\n',
        "CALLER=file\nMODE=${CALLER} mode\nREGION=us\nREGION=eu\n",
        "MODE=dev mode\rREGION=eu\r",
    ]
    cases = ""
    for number, text in enumerate(forms):
        project.write(f"s/env/{number} .vars", text)
        load = [f"%env-file env/{number} .vars"]
        cases += case('echo "$MODE|$REGION|$CALLER"', "dev mode|eu|dev", directives=load)
    assert_passes(project.corpus(cases, env={"CALLER": "dev"}), len(forms))


def test_a_bad_env_file_or_variable_fails_with_its_cause(project):
    project.write("s/title.env", "A=1\n\n\nthese are my settings\n")
    project.write("s/wide.env", "A=1\n".encode("utf-16"))
    outcome = project.corpus(
        case("true", name="title", directives=["%env-file title.env"])
        + case("true", name="wide", directives=["%env-file wide.env"])
        + case("true", name="unset", directives=["%env A=<<$UNSET>>"])
    )
    assert outcome.code == 1
    assert "s/title.env:4: this line is not NAME=value" in failure(outcome, "title")
    assert "UTF-16" in failure(outcome, "wide")
    assert "<<$UNSET>> has no value" in failure(outcome, "unset")


def test_isolate(project):
    private = "HOME TMPDIR XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_RUNTIME_DIR"
    is_private = f'for n in {private}; do [[ ${{!n}} == */cctr-* ]]; touch "${{!n}}/x"; done'
    show = 'echo "${LEAK-no} ${KEPT-no} ${LET_IN-no} $CCTR_MINE $(date +%Z) $(printf é | wc -m)"'
    outcome = project.corpus(
        "%isolate\n"
        + case(is_private)
        + case(show, "no no no 3 UTC 1")
        + case(show, "no 2 1 3 UTC 1", directives=["%isolate keep KEPT", "%env LET_IN=<<$LEAK>>"]),
        env={"LEAK": "1", "KEPT": "2", "CCTR_MINE": "3", "TZ": "EST5", "LC_ALL": "C"},
    )
    assert_passes(outcome, 3)
    assert not list(project.tmp.iterdir())


@pytest.mark.parametrize("shell", SHELLS)
def test_source(project, shell):
    project.write("it's lib/lib.sh", 'greet() { echo "hello $1"; }\n')
    project.write("s/bad.sh", "false\necho survived\n")
    outcome = project.corpus(
        f"%shell {shell}\n%source ../it's lib/lib.sh\n"
        + case("greet Ada", "hello <<name>>")
        + case("greet <<name>>", "hello Ada", name="b", directives=["%skip if: ! greet x"])
        + case("true", name="bad", directives=["%source bad.sh"]),
        "-v",
    )
    assert verdicts(outcome) == {"a": "passed", "b": "passed", "bad": "failed"}


def test_tags_add_up(project):
    project.write("s/_setup.txt", "%tag api\n" + case("true", name="up"))
    project.write("s/u.txt", "%tag slow\n" + case("true", name="b", directives=["%tag cloud"]))
    project.write("s/t.txt", case("true"))
    assert set(verdicts(project.run("s", "-v", "--tag", "slow"))) == {"up", "b"}
    assert set(verdicts(project.run("s", "-v", "--tag", "api", "--skip-tag", "cloud"))) == {
        "up",
        "a",
    }
