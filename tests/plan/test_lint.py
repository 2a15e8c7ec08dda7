"""--check, and the commit hook that runs it."""

import re
import shlex

import pytest
from harness import ROOT, case

from cctr.plan.build import build_plan
from cctr.plan.slips.linting import lint

TOKEN = case("echo t", "<<token>>", name="first")
TABLE = ["%each", "| status |", "| 200 |", "| 404 |"]


def test_every_error_and_warning_is_listed_and_nothing_runs(project):
    project.write("s/_setup.txt", case('touch "$HERE/ran"'))
    project.write("s/u.txt", case("echo 1", "{{ n: numbr }}", where=["n =="]))
    project.write("s/notes.txt", "no corpus")
    outcome = project.corpus(TOKEN + case("echo <<tokn>>", directives=["%requier"]), "--check")
    assert outcome.code == 1
    places = re.findall(r"(?m)^(\S+:\d+:\d+: \w+): .+", outcome.out)
    assert places == [
        "s/notes.txt:1:1: warning",
        "s/t.txt:10:1: error",
        "s/t.txt:12:6: warning",
        "s/u.txt:6:1: warning",
        "s/u.txt:9:5: error",
    ]
    assert len(outcome.out.splitlines()) == 5
    assert outcome.err == "Checked 4 cases: 2 errors, 3 warnings\n"
    assert not (project / "ran").exists()


def test_a_warning_fails_only_under_strict_and_shows_no_secret(project):
    text = case("true", name="hunter2hunter2") * 2
    outcome = project.corpus(text, "--check", env={"MY_TOKEN": "hunter2hunter2"})
    assert outcome.code == 0
    assert "line 2 is also named '[secret MY_TOKEN]'" in outcome.out
    assert project.run("s", "--check", "--strict").code == 1


def test_nothing_to_check_is_an_error(project):
    assert project.run("--check").code == 1


def findings(project, files):
    for name, text in files.items():
        project.write(f"s/{name}", text)
    return [f"{found.span} {found.hint}" for found in lint(build_plan([str(project / "s")]))]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (TOKEN + case('true\necho "<<tokn>>"'), "t.txt:12:7 did you mean 'token'?"),
        (TOKEN + case("echo <<Token.id>>"), "did you mean 'token'?"),
        (TOKEN + case("true", "<<tokn.id>>"), "did you mean 'token'?"),
        (TOKEN + case("true", directives=["%skip if: test <<tokn>>"]), "did you mean 'token'?"),
        (TOKEN + case("echo {{ token }}"), "t.txt:11:6 did you mean '<<token>>'?"),
        (TOKEN + case("true", directives=["%env A={{token}}"]), "did you mean '<<token>>'?"),
        (case("echo <<token>>") + TOKEN, "t.txt:7, but a case sees only"),
        (case("echo <<prot>>", directives=["%port port"]), "did you mean 'port'?"),
        (case("echo {{ status }}", "<<status>>", directives=TABLE), "did you mean '<<status>>'?"),
        (case("echo <<status>>", "<<statsu>>", directives=TABLE), "did you mean 'status'?"),
        (case("echo <<status>>", name="is <<stats>>", directives=TABLE), "did you mean 'status'?"),
        (case("true") + case("false"), "t.txt:8:1 reports"),
        (case("echo <<status>>", directives=[*TABLE, "| 200 |"]), "t.txt:7:1 reports"),
    ],
)
def test_a_likely_mistake_is_found_once(project, text, says):
    (found,) = findings(project, {"t.txt": text})
    assert says in found


@pytest.mark.parametrize(
    "command",
    [
        "echo <<token>>",
        "cat <<TOKEN>>log\nx\nTOKEN",
        "echo '<<unrelated>> {{ other }} {{ .token }}'",
    ],
)
def test_ordinary_shell_is_left_alone(project, command):
    assert findings(project, {"t.txt": TOKEN + case(command, "{{ tokens }}")}) == []


def test_names_reach_as_far_as_they_do_in_a_run(project):
    files = {
        "_setup.txt": case("echo c", "<<client>>"),
        "a.txt": TOKEN + case("echo <<client>>"),
        "b.txt": case("echo <<token>> <<clint>>"),
        "_teardown.txt": case("echo <<token>> <<tokn>>"),
    }
    places = [found.split()[0].rpartition("/")[2] for found in findings(project, files)]
    assert places == ["_teardown.txt:4:16", "b.txt:4:6", "b.txt:4:16"]


def test_the_hook_minds_corpora_and_no_other_text_file(project):
    """It is run as pre-commit runs it, with the arguments that the manual gives."""
    hook = dict(re.findall(r"(?m)^[- ] (\w+): (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text()))
    manual = re.search(r"- id: (.*)\n +args: \[(.*)\]", (ROOT / "docs/ci.md").read_text())
    assert (manual[1], hook["pass_filenames"], hook["always_run"]) == (hook["id"], "false", "true")
    program, *flags = shlex.split(hook["entry"])
    assert program == "cctr"
    project.write("requirements.txt", "click\n")
    project.write("corpus/fixture/broken.txt", "===\n")
    project.write("corpus/t.txt", TOKEN)
    assert project.run(*flags).code == 0
    assert project.run(*flags, *manual[2].split(", ")).code == 0
    project.write("corpus/t.txt", TOKEN * 2)
    assert project.run(*flags, *manual[2].split(", ")).code == 1
