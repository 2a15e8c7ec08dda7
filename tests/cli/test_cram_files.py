"""Cram files in each mode of the command. `tests/real` holds their verdicts to prysk's."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest
from harness import case
from running import HANG, assert_gone, meeting, statuses

GREEN, RED = "Prose.\n\n  $ echo a\n  a\n", "  $ true\n  $ echo new\n  old\n"


def test_a_file_runs_only_when_it_is_named(run):
    files = {"s/t.txt": case("true"), "s/a.t": RED}
    assert statuses(run(files, "s")) == [("a", "passed")]
    assert statuses(run(files, "s", "s/a.t")) == [("a", "passed"), ("a.t", "failed")]


def test_setup_and_fixture_do_not_serve_it(run):
    empty = '  $ ls -A; echo "$X"; test -d "$CRAMTMP"; cat "$TESTDIR/fixture/f"\n  \n  1\n'
    files = {"s/_setup.txt": "%env X=1\n" + case("false"), "s/fixture/f": "1\n", "s/a.t": empty}
    assert statuses(run(files, "s/a.t", strict=True)) == [("a.t", "passed")]
    files |= {"s/_setup.txt": "%env X=1\n", "s/t.txt": case("cat f; echo $X", "1\n1")}
    assert run(files, "s/a.t", "s/t.txt", strict=True).exit_code == 0


def test_a_shared_setup_beside_it_still_serves_the_suites_below(run):
    files = {"s/_setup.txt": "%shared\n%env X=1\n", "s/in/t.txt": case("echo $X", "1")}
    result = run({**files, "s/a.t": GREEN}, "s/a.t", "s/in")
    assert (result.exit_code, len(result.cases)) == (0, 2)


def test_files_run_at_once(run):
    files = {"s/a.t": f"  $ {meeting('a', 'b')}\n", "s/b.t": f"  $ {meeting('b', 'a')}\n"}
    assert run(files, *files, jobs=2, timeout=60).exit_code == 0


@pytest.mark.parametrize("text", ["", "use Test::More;\nok(1);\n", "    $ true\n"])
def test_a_file_without_a_command_is_an_error_and_the_others_run(run, text):
    result = run({"s/a.t": text, "s/b.t": GREEN}, "s/a.t", "s/b.t")
    assert (result.exit_code, statuses(result)) == (1, [("b.t", "passed")])
    assert [("cram" in found.message, found.file) for found in result.problems] == [(True, "s/a.t")]


def test_a_corpus_of_our_own_may_still_end_in_t(run):
    assert statuses(run({"s/a.t": case("echo '  $ x'", "  $ x")}, "s/a.t")) == [("a", "passed")]


@pytest.mark.parametrize(
    "text", ["  $ exit\n  $ false\n", "  $ set -e\n  $ false\n", "\ufeff  $ false\n  $ true\n"]
)
def test_what_cram_passes_unchecked_fails_under_strict(run, text):
    assert [run({"s/a.t": text}, "s/a.t", strict=on).exit_code for on in (False, True)] == [0, 1]


def test_a_timeout_names_the_command_and_leaves_no_process(project, run):
    (found,) = run({"s/a.t": f"  $ true\n  $ {HANG}\n"}, "s/a.t", timeout=1).cases
    assert (found.status, "in the command at line 2" in found.message) == ("failed", True)
    assert_gone(project / "pid")


def test_a_pattern_that_never_ends_fails(run, monkeypatch):
    monkeypatch.setattr("cctr.syntax.cram_lines.REGEX_SECONDS", 0.05)
    (found,) = run({"s/a.t": f"  $ echo {'a' * 60}b\n  (a|aa)+ (re)\n"}, "s/a.t").cases
    assert (found.status, "ran past the limit" in found.message) == ("failed", True)


def test_reports_selection_and_verify(project, cctr):
    files = [project.write(f"s/{n}.t", t) for n, t in {"a": GREEN, "b": RED, "c": GREEN}.items()]
    outcome = cctr(*files, "--junit", "j.xml", "--html", "r.html", "--audit")
    assert "  s/b.t:2\n" in outcome.out
    assert "   $ echo new\n-  old\n+  new\n" in outcome.out
    cases = ElementTree.parse(project / "j.xml").iter("testcase")
    assert [one.get("name") for one in cases if one.find("failure") is not None] == ["b.t"]
    assert "0 passed, 1 failed" in cctr(*files, "--last-failed").out
    assert cctr(*files, "--check", "--strict").code == 0

    project.write("s/_setup.txt", case("true"))
    project.write("s/t.txt", case("true"))
    assert cctr(*files, "-p", "^[ac]", "--events", "1.jsonl", "--strict").code == 0
    assert cctr("s", "--events", "2.jsonl").code == 0
    verify = ["s", "s/a.t", "s/c.t:3", "--verify", "1.jsonl", "--verify", "2.jsonl"]
    assert cctr(*verify).code == 0
    project.write("s/a.t", GREEN + "  $ true\n")
    assert cctr(*verify).code == 1


def test_the_pytest_plugin_collects_those_that_are_named(project):
    for name, text in {"a": GREEN, "b": RED, "c": "  $ exit 80\n", "d": RED}.items():
        project.write(f"s/{name}.t", text)
    command = [sys.executable, "-m", "pytest", "--cctr", "-q", "s/a.t", "s/b.t", "s/c.t"]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    assert "1 failed, 1 passed, 1 skipped" in done.stdout


def test_an_update_keeps_patterns_prose_and_every_other_byte(project, cctr):
    def text(*output):
        lines = [b"Caf\xe9  ", b"  $ echo new; echo took 3 ms; echo '$ x'; (exit 2)", *output]
        return b"\n".join([*lines, b"", b"End.\r", b"  $ true"])

    path = project.write("s/a.t", text(b"  old", b"  older", b"  took * ms (glob)", b"  [1]"))
    assert cctr(path, "-u").code == 1
    assert path.read_bytes() == text(b"  new", b"  took * ms (glob)", rb"  \x24 x (esc)", b"  [2]")
    assert cctr(path, "--strict").code == 0


def test_a_wide_pattern_keeps_its_place_among_lines_that_change(project, cctr):
    path = project.write("s/a.t", "  $ echo a; echo $$; echo b\n  x\n  * (glob)\n  y\n")
    cctr(path, "-u")
    assert path.read_text() == "  $ echo a; echo $$; echo b\n  a\n  * (glob)\n  b\n"


def test_review_asks_for_each_file(project):
    paths = [project.write(f"s/{name}.t", RED) for name in "ab"]
    project.run(*paths, "--review", stdin="n\ny\n")
    assert [path.read_text() for path in paths] == [RED, RED.replace("old", "new")]


@pytest.mark.parametrize(("text", "reason"), [
    ("  $ echo a; exit\n  $ true\n  $ true\n", "did not come to each of its commands"),
    ("  $ nothing-such\n", "a command was not found"),
    ("  $ pwd\n", "a temporary path"),
    ("  $ seq 1\r\n  1\r\n", "save the file with LF"),
    ("  $ true\n   $ echo a\n  a\n", "looks like a command"),
    ("  $ true\n\nFor example:\n\n  make all\n", "'make all' stands in prose"),
    ("  - a list\n\n  $ true\n", "stands in prose"),
    ("  $ printf '%s\\t\\n' \"$API_TOKEN\"\n", "the output holds a secret"),
])  # fmt: skip
def test_an_update_is_refused(project, cctr, text, reason):
    path = project.write("s/a.t", text)
    outcome = cctr(path, "-u", "-vv", env={"API_TOKEN": "Zk39\\fjQ81mxPq7Lw"})
    assert (outcome.code, path.read_bytes().decode(), reason in outcome.out) == (1, text, True)
    assert "Q81mx" not in outcome.text


def test_a_revision_is_run_and_compared(project, cctr):
    path = project.write("s/a.t", '  $ cat "$TESTDIR/price"\n  5\n')
    project.write("s/price", "5\n")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.test"]
    for arguments in (["init"], ["add", "s"], ["commit", "-m", "base"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    project.write("s/price", "6\n")
    path.write_text(path.read_text().replace("5", "6"))
    assert cctr("s/a.t").code == 0
    assert "-  5\n+  6\n" in cctr("s/a.t", "--against", "HEAD").out
    assert "no contract differs" not in cctr("s/a.t", "--diff", "HEAD").out
