"""No output of a run holds a secret, wherever that came from."""

import re
from pathlib import Path

import pytest
from harness import Project, case
from hypothesis import given
from leaks import CORE, FORMS, SECRETS, assert_unreadable
from running import assert_passes, examples, failure, verdicts

REPORTS = ("events", "junit", "tap", "markdown", "html", "artifacts")
# The command makes the secret, since the text of a command is shown.
MAKE = f'"$(printf %s k1{CORE[:2]} {CORE[2:]}99)"'


def run_with_every_output(project, **options):
    flags = [word for name in REPORTS for word in (f"--{name}", f"out/{name}")]
    outcome = project.run("s", "-vv", "--github", *flags, **options)
    assert_unreadable(outcome.text, "the console")
    assert {path.name for path in (project / "out").iterdir()} >= set(REPORTS) - {"artifacts"}
    for path in filter(Path.is_file, (project / "out").rglob("*")):
        assert_unreadable(f"{path.name} {path.read_text()}", path)
    return outcome


@examples(quick=5, soak=20)
@given(SECRETS)
def test_no_form_of_a_secret_reaches_any_output(tmp_path_factory, secret):
    project = Project(tmp_path_factory.mktemp("project"))
    project.write("forms", "".join(f"{write(secret)}\n" for write in FORMS.values()))
    project.write("value", secret)
    show = 'cat "$HERE/forms"'
    # The pause falls inside the first secret, so that two reads share it.
    half = secret.encode().index(CORE.encode()) + 2
    split = f'head -c {half} "$HERE/forms"; sleep 0.02; tail -c +{half + 1} "$HERE/forms"'
    service = ["%service api", "%ready log /up$/"]
    project.write(
        "s/_setup.txt",
        "%secret token\n%artifact *.log\n"
        + case(f'echo "got $(cat "$HERE/value")."; {show}', "got <<token: line>>.\n<<all>>")
        + case(f"{show}; echo up; sleep 600", directives=service),
    )
    project.write(
        "s/t.txt",
        case(split, "other", name="diff", directives=["%retry 1"])
        + case(f"{show} | tee app.log >> <<api.log>>; {show} >&2; false", name="exit")
        + case(show, "<<out>>", name="constraint", where=['out == token + "x"'])
        + case(": <<token>> <<all>>; false", name="reference")
        + case(show, "other", name="terminal", directives=["%pty"])
        + case(show, "other", name="known", directives=["%xfail"])
        + case("echo SKIP: <<token>> >&2; false", name="guard"),
    )
    project.write("s/_teardown.txt", case("echo <<token>> <<all>>"))
    outcome = run_with_every_output(project)
    assert "3 passed, 5 failed, 1 skipped, 1 failed as expected" in outcome.out
    for path in (
        "events",
        "junit",
        "tap",
        "html",
        "artifacts/s/api.log",
        "artifacts/s/t-2/app.log",
    ):
        assert "[secret token]" in (project / "out" / path).read_text()


SOURCES = {
    "caller": ("", {"API_TOKEN": f"k1{CORE}99"}),
    "declared": ("%secret PIN\n", {"PIN": CORE}),
    "isolated": ("%isolate keep API_TOKEN, HERE\n", {"API_TOKEN": f"k1{CORE}99"}),
    "env file": ("%env-file vars.env\n", {}),
    "overridden env file": ("%env-file vars.env\n", {"API_TOKEN": "another-value"}),
    "env": (f"%env API_TOKEN=k1{CORE}99\n", {}),
    "source": ("%source lib.sh\n", {}),
    "one shell": ("%one-shell\n%secret PIN\n" + case(f"PIN={MAKE}; echo $PIN", name="set"), {}),
    "table": ("%secret pin\n" + case("true", directives=["%each", "| pin |", f"| {CORE} |"]), {}),
}


@pytest.mark.parametrize("source", SOURCES)
def test_wherever_a_secret_comes_from(project, source):
    top, environment = SOURCES[source]
    project.write("s/vars.env", f"API_TOKEN=k1{CORE}99\n")
    project.write("s/lib.sh", f"export API_TOKEN={MAKE}\n")
    outcome = project.corpus(top + case(f"echo {MAKE}", "other", name="b"), "-vv", env=environment)
    assert outcome.code == 1
    assert "[secret " in failure(outcome, "b")
    assert_unreadable(outcome.text)


def test_the_case_that_captures_a_secret_hides_it_however_it_fails(project):
    def secret(number):
        return f"{MAKE}{number}"

    table = {
        "constraint": (f"echo token={secret(1)}", "token=<<token>>", [], ["len(token) == 0"]),
        "other line": (f"echo token={secret(2)}x; echo new", "token=<<token: word>>\nold", [], []),
        "other shape": (f"echo key: {secret(3)}", "token=<<token>>", [], []),
        "lone": (f"echo hi; echo {secret(4)}", "<<token: word>>", [], []),
        "json": (f"""echo '{{"key": "'{secret(5)}'"}}'""", '{"token": <<token>>}', ["%json"], []),
        "hangs": (f"echo {secret(6)}; sleep 600", "token=<<token>>", ["%timeout 200ms"], []),
    }
    for name, (command, expected, how, where) in table.items():
        text = case(command, expected, name=name, directives=how, where=where)
        project.write(f"s/{name.replace(' ', '-')}.txt", "%secret token\n" + text)
    outcome = run_with_every_output(project)
    assert verdicts(outcome) == dict.fromkeys(table, "failed")
    assert "+new" in failure(outcome, "other line")
    assert "the output is not shown" in failure(outcome, "other shape")


def test_matching_sees_the_true_value_and_update_does_not_write_it(project):
    environment = {"API_TOKEN": f"k1{CORE}99"}
    true = case("echo $API_TOKEN", "<<it>>", where=['it == env("API_TOKEN")', "len(it) == 9"])
    assert_passes(project.corpus(true, env=environment), 1)
    text = case("echo $API_TOKEN", "[secret API_TOKEN]") + case("echo $API_TOKEN | base64", "old")
    outcome = project.corpus(text, "-u", env=environment)
    assert "0 passed, 2 failed" in outcome.out
    assert outcome.out.count("not updated") == 2
    assert (project / "s/t.txt").read_text() == text


def test_output_that_a_limit_cuts_off_ends_in_no_half_secret(project):
    text = case("printf %99s ${API_TOKEN%99}")
    outcome = project.corpus(text, "-vv", "--max-output", "50", env={"API_TOKEN": f"k1{CORE}99"})
    assert "[secret API_TOKEN]" in failure(outcome, "a")
    assert_unreadable(outcome.text)


def test_what_keep_leaves_of_the_runners_own_files_holds_no_secret(project):
    service = ["%service api", "%ready log /up/"]
    outcome = project.corpus(
        "%secret token\n"
        + case(f"echo {MAKE}", "<<token>>")
        + case("echo <<token>> up; sleep 600", directives=service),
        "--keep",
    )
    scratch = Path(re.search(r"s: (/\S+)", outcome.out)[1]).parent
    files = {path.name: path.read_text() for path in scratch.rglob("*") if path.is_file()}
    assert files == {"api.log": "[secret token] up\n"}
