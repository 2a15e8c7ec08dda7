"""What JUnit, TAP, the job summary and the annotations say of each kind of case."""

import shutil
import subprocess

import pytest
from report import readers
from report.runs import DIFFERS, problem, result, run_of, saying, text_of

from cctr.model.events import AttemptFailed
from cctr.model.limits import MIB
from cctr.model.plan import Cell, Selection
from cctr.report.formats import junit
from cctr.report.grids import matrices


def line_at(project, path, number):
    return (project / path).read_text().splitlines()[int(number) - 1]


def test_junit_has_one_testcase_for_each_case(mixed):
    cases = readers.junit((mixed / "r.xml").read_text()).findall(".//testcase")
    told = {c.get("name"): tuple(e.tag for e in c if "system" not in e.tag) for c in cases}
    assert len(cases) == len(told)
    assert told == {
        **dict.fromkeys(["start", "arrives", "row 1"], ()),
        **dict.fromkeys(["ROOT may read", "USER may read", "ROOT may write"], ()),
        **dict.fromkeys(["health", "quote", "credits", "USER may write", "row 2"], ("failure",)),
        "second time": ("flakyFailure",),
        "never": ("failure", "rerunFailure", "rerunFailure"),
        "rounding": ("skipped",),
        "cloud only": ("skipped",),
        "deploy": ("error",),
    }


def test_junit_says_where_and_why(mixed):
    root = readers.junit((mixed / "r.xml").read_text())
    named = {element.get("name"): element for element in root.iter("testcase")}
    quote = named["quote"]
    assert quote.get("classname") == "s.t"
    assert line_at(mixed, quote.get("file"), int(quote.get("line")) + 1) == "quote"
    assert "-total 132 EUR\n+total 147 EUR" in quote.findtext("failure")
    assert "n == 100" in named["credits"].find("failure").get("message")
    assert "GET /health" in named["health"].findtext("failure")
    assert "-2\n+1" in named["second time"].findtext("flakyFailure/stackTrace")
    assert "attempt 3: exit status 1" in named["arrives"].findtext("system-err")
    assert "NO_SUCH_VARIABLE" in named["deploy"].find("error").get("message")


def test_junit_names_are_unique():
    names = ["a", "a", "a (2)", "a"]
    run = run_of(*(result("passed", n, name=name) for n, name in enumerate(names)))
    cases = readers.junit(text_of("junit", run)).iter("testcase")
    assert [case.get("name") for case in cases] == ["a", "a (2)", "a (2) (2)", "a (3)"]


def test_junit_keeps_the_attempts_before_an_interrupt():
    stopped = result("interrupted")
    run = run_of(AttemptFailed(stopped.case, DIFFERS), stopped, code=130, interrupt="SIGINT")
    case = readers.junit(text_of("junit", run)).find(".//testcase[@name='case 0']")
    assert [element.tag for element in case] == ["error", "rerunError", "system-out"]


def test_junit_streams_case_by_case():
    run = run_of(*(result("failed", number, name="same") for number in range(2000)), code=1)
    assert max(map(len, junit.render(run))) < 1000


def test_tap_points(mixed):
    points = {p.description: p for p in readers.tap((mixed / "r.tap").read_text())}
    told = {name.partition(": ")[2]: (p.ok, p.directive) for name, p in points.items()}
    assert len(told) == 16
    assert told["second time"] == told["arrives"] == (True, "")
    assert told["quote"] == told["deploy"] == (False, "")
    assert (told["rounding"], told["cloud only"]) == ((False, "TODO"), (True, "SKIP"))


@pytest.mark.skipif(not shutil.which("prove"), reason="needs Perl's prove")
def test_prove_reads_it(mixed, tmp_path):
    (tmp_path / "odd.tap").write_text(text_of("tap", saying('a: "b" \\ # SKIP\n- c: d\0')))
    (tmp_path / "empty.tap").write_text(text_of("tap", run_of()))
    command = ["prove", "-e", "cat", mixed / "r.tap", *tmp_path.glob("*.tap")]
    said = subprocess.run(command, capture_output=True, text=True).stdout
    assert "Tests: 16 Failed: 7" in said
    assert "Tests: 5 Failed: 3" in said
    assert "skipped: no case ran" in said
    assert "Parse errors" not in said


def test_annotations_land_on_the_failing_line(mixed):
    lines = [line for line in (mixed / "out").read_text().splitlines() if line[:7] == "::error"]
    found = {item["title"]: item for item in readers.annotations("\n".join(lines))}

    def annotated(title, below=0):
        return line_at(mixed, found[title]["file"], int(found[title]["line"]) + below)

    assert len(found) == 7
    assert annotated("s/t: quote", below=1) == "quote"
    assert annotated("s/t: credits") == "* n == 100"
    assert annotated("s/t: USER may write") == "| write | yes  | no   |"
    assert (found["s/t: row 2"]["file"], annotated("s/t: row 2")) == ("s/rows.csv", "2")
    assert annotated("s: 1 case blocked", below=1) == "deploy"
    assert "-total 132 EUR\n+total 147 EUR" in found["s/t: quote"]["message"]


def test_an_annotation_fits_githubs_limits():
    found = readers.annotations(text_of("github", saying("long " * 5000)))
    assert max(len(item["message"]) for item in found) <= 4096
    assert max(len(item["title"]) for item in found) <= 255


@pytest.mark.parametrize(
    ("workspace", "file"),
    [
        ("repo", "shop/s/t.txt"),
        ("link/", "shop/s/t.txt"),
        ("repo/shop", "s/t.txt"),
        ("re", "s/t.txt"),
    ],
)
def test_annotations_give_paths_from_the_workspace(tmp_path, monkeypatch, workspace, file):
    (tmp_path / "repo/shop").mkdir(parents=True)
    (tmp_path / "link").symlink_to("repo")
    monkeypatch.chdir(tmp_path / "repo/shop")
    monkeypatch.setenv("GITHUB_WORKSPACE", f"{tmp_path}/{workspace}")
    found = readers.annotations(text_of("github", run_of(problem(), result("failed"), code=None)))
    assert [item.get("file") for item in found] == [None, file, file]


def test_a_report_says_which_revision_its_contracts_are_of():
    run = run_of(result(), selection=Selection(("s",), against="v1.4"))
    assert "cctr s --against v1.4" in text_of("markdown", run)
    assert "cctr s --against v1.4" in text_of("html", run)


def test_the_summary(mixed):
    text = (mixed / "r.md").read_text()
    assert text.startswith(
        "## ❌ Failed: 6 failed, 1 blocked, 1 flaky, 6 passed, 1 failed as expected, 1 skipped,"
        " 1 warning\n"
    )
    sections = ["Failures", "Blocked", "Grids with failures", "Warnings", "Suites"]
    assert readers.markdown(text).texts["h3"] == sections
    assert "-total 132 EUR\n+total 147 EUR\n" in text
    assert "| `write` | ✅ `yes` | ❌ `no` |\n" in text


def test_the_summary_fits_in_a_mebibyte_and_says_what_it_left_out():
    wide = "😀" * 400
    items = [
        problem(level, f"{n}{wide}") for level in ("error", "warning", "note") for n in range(99)
    ]
    for n in range(400):
        named = {"name": wide, "suite": f"{n}{wide}"}
        items.append(
            result("failed", **named, command=wide * 20, cell=Cell(1, wide, 0, *[wide] * 3))
        )
        items.append(result("blocked", 1, **named, reason=wide))
    text = text_of("markdown", run_of(*items, code=1))
    assert MIB / 2 < len(text.encode()) < MIB
    assert text.count("for which a summary has no room") == text.count("\n### ") == 7
    assert f"and {400 - text.count('#### ')} more" in text


def test_the_summary_cuts_a_large_grid_to_its_failures():
    cases = (
        result("failed" if n == 77 else "passed", n, cell=Cell(1, "t", n, f"row {n}", "A", "v"))
        for n in range(100)
    )
    text = text_of("markdown", run_of(*cases, code=1))
    assert "1 of 100 rows" in text
    assert [line for line in text.splitlines() if "`row " in line] == ["| `row 77` | ❌ `v` |"]


def test_a_grid_keeps_the_gaps_of_a_selection():
    places = [(1, 0, "A"), (1, 0, "B"), (1, 2, "B"), (9, 0, "A")]
    run = run_of(
        *(
            result("passed", n, cell=Cell(line, "t", row, "same label", column, f"v{n}"))
            for n, (line, row, column) in enumerate(places)
        )
    )
    first, second = matrices(run)
    assert (first.line, first.columns, second.line, second.columns) == (1, ("A", "B"), 9, ("A",))
    values = [[cell and cell.case.cell.value for cell in row.cells] for row in first.rows]
    assert values == [["v0", "v1"], [None, "v2"]]
