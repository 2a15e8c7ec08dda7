"""The words and exit codes of whole runs through a pipe, where scripts read the classic text."""

import re

from harness import case

OK = case("echo hi", "hi", name="ok")


def shown(outcome):
    return outcome.code, re.sub(r"\d+\.\d\ds", "0.00s", outcome.text)


def test_a_green_run(project):
    assert shown(project.corpus(OK * 2)) == (
        0,
        "..\n\n✓ s: 2/2 tests passed in 0.00s\n\nAll 2 tests passed in 0.00s\n",
    )


FAILURES = """\
.FFFFs

✗ s: 1/5 tests passed in 0.00s, 1 skipped

Failures:

✗ s/t: text
  s/t.txt:8
  Command: echo took 5; echo new; exit 1

 took 5
-old
+new

✗ s/t: constraint
  Error: constraint 'x < top forall x in xs' not satisfied
  where top = 2
        xs = [1, 2]
  s/t.txt:24
  Command: echo 2 [1,2]
  first failing element: [1] is 2
  left:  2
  right: 2

✗ s/t: status
  s/t.txt:26
  Command: echo oops; exit 3
  Exit status: 3

+oops

✗ s/t: json
  Error: the JSON differs
  s/t.txt:32
  Command: echo [1]
  at [0]: expected 2, got 1
  Output:
  | [1]

Summary: 1 passed, 4 failed, 1 skipped in 0.00s
"""


def test_each_kind_of_failure(project):
    text = (
        OK
        + case("echo took 5; echo new; exit 1", "took <<n>>\nold", name="text")
        + case(
            "echo 2 [1,2]", "<<top>> <<xs>>", name="constraint", where=["x < top forall x in xs"]
        )
        + case("echo oops; exit 3", name="status")
        + case("echo [1]", "[2]", name="json", directives=["%json"])
        + case("echo <<n>>", name="dependent")
    )
    assert shown(project.corpus(text)) == (1, FAILURES)


PARSE_ERRORS = """\
Parse Errors:

✗ s/t.txt
  parse error at line 3: there is no directive '%requier'
    s/t.txt:3:2
    3 | \t%requier
      | \t^
    did you mean '%require'?
  parse error at line 15: '=' makes no sense here
    s/t.txt:15:8
    15 | * "日本" = 1
       |          ^
    did you mean '=='?

✗ s/u.txt
  parse error at line 9: 'where' is missing above the constraints
    s/u.txt:9:1
    9 | * true
      | ^

Summary: 0 passed, 0 failed, 0 skipped in 0.00s
"""


def test_one_run_tells_all_parse_errors_and_runs_nothing(project):
    project.write("s/_setup.txt", case('touch "$HERE/ran"'))
    project.write("s/u.txt", f"{OK}---\n* true\n")
    text = case("true", directives=["\t%requier"]) + case("true", where=['"日本" = 1'])
    assert shown(project.corpus(text)) == (1, PARSE_ERRORS)
    assert not (project / "ran").exists()
    assert project.run("s", "-l").code == 1


def test_warnings_are_gathered_by_kind_and_fail_a_strict_run(project):
    code, text = shown(
        project.corpus(case("echo a; exit 3", "a") * 12 + case("echo a", "<<a: in>>"))
    )
    warnings = text.partition("Warnings:\n")[2].splitlines()
    assert code == 0
    assert warnings[9:] == [
        "  s/t.txt:64:1: the output matched, but the command exited 3",
        "    if that is intended, say so with %exit",
        "  … and 2 more of this kind; -v shows them",
        "  s/t.txt:90:1: there is no type 'in', so 'a' takes anything",
        "    did you mean 'int'?",
        "",
        "All 13 tests passed in 0.00s",
    ]
    code, text = shown(project.run("s", "--strict"))
    assert (code, "0 passed, 13 failed" in text) == (1, True)


def test_long_values_and_diffs_are_cut_unless_verbose(project):
    text = (
        case("seq 400", "<<v>>", where=['v == ""']) + case("seq 100", "a") + case("seq 99; false")
    )
    short, full = project.corpus(text).out, project.run("s", "-v").out
    for hidden in ("\\n200\\n", "\n+40\n", "\n+60\n"):
        assert (hidden in short, hidden in full) == (False, True)
    assert "… 70 more lines; -v shows them" in short


def test_a_failed_setup_counts_the_suite_as_skipped(project):
    project.write("s/_setup.txt", case("false", name="up"))
    project.write("s/_teardown.txt", case("false", name="down"))
    code, text = shown(project.corpus(OK))
    assert code == 1
    assert "⊘ s: Setup failed (3 tests skipped)" in text
    assert text.index("✗ s/_setup: up") < text.index("✗ s/_teardown: down")
    assert "\nSummary: 0 passed, 0 failed, 3 skipped in 0.00s\n\nLeft behind:\n" in text


def test_blocked_cases_and_known_bugs_are_counted_apart(project):
    text = (
        OK
        + case("false", directives=["%xfail(bug)"])
        + case("true", directives=["%needs $NO_SUCH"])
    )
    code, text = shown(project.corpus(text))
    assert code == 2
    assert "Blocked:\n  s/t: a: " in text
    assert text.endswith(
        "1 passed, 0 failed, 0 skipped, 1 failed as expected, 1 blocked in 0.00s\n"
    )


def test_a_row_of_a_csv_file_is_found_by_its_name_and_line(project):
    project.write("s/p.csv", "\ufeffPrices\r\nn;square\r\n2;4\r\n3;8\r\n")
    text = case(
        "expr <<n>> '*' <<n>>", "<<square>>", name="<<n>> squared", directives=["%each p.csv"]
    )
    code, text = shown(project.corpus(text))
    assert code == 1
    assert "✗ s/t: 3 squared\n  s/t.txt:1\n  Row: s/p.csv:4\n" in text
    assert project.run("s", "-p", "2 sq").code == 0


def test_the_listing(project):
    project.write("s/fixture/x", "")
    project.write("s/_setup.txt", OK)
    assert shown(project.corpus(OK, "-l")) == (
        0,
        "\ns [fixture, setup]\n  t: 1 test(s)\n    - ok\n",
    )
    assert shown(project.run("s/fixture", "-l")) == (0, "")


def test_a_run_of_nothing_is_red(project):
    project.write("s/t.txt", f"# about\n{OK}")
    for args, message in [
        (["tmp"], "No test files found in tmp"),
        (["s", "-p", "zzz"], "nothing is selected by --pattern 'zzz'"),
        (["s", "missing"], "✗ missing: the path does not exist"),
        (["s/t.txt:1"], "✗ s/t.txt: no case stands at line 1"),
    ]:
        outcome = project.run(*args)
        assert (outcome.code, message in outcome.text, "All " in outcome.text) == (1, True, False)
