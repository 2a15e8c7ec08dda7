"""Selection by pattern, tag and line, and what a selected case brings along."""

import pytest
from harness import case

from cctr.model.plan import Selection
from cctr.plan.build import build_plan
from cctr.plan.select import select

CORPUS = "# a comment\n" + "".join(
    [
        case("a", "<<id>>", name="stale"),
        case("a", name="gate", directives=["%require", "%tag slow"]),
        case("a", "<<token>>", name="login"),
        case("a <<token>>", "<<id>>", name="create"),
        case("a", name="wanted", directives=["%tag fast"], where=["id == 1"]),
        case("a <<n>>", name="row <<n>>", directives=["%each", "| n |", "| 1 |", "| 2 |"]),
        case("a", name="late gate", directives=["%require"]),
    ]
)
WANTED = ["gate", "login", "create", "wanted"]


def line_of(text):
    return f"s/t.txt:{CORPUS.splitlines().index(text) + 1}"


@pytest.fixture
def selected(folder):
    folder({"s/t.txt": CORPUS, "s/other.txt": case("a", name="else", directives=["%tag cloud"])})

    def plan(*paths, **options):
        selection = Selection(paths or ("s",), **options)
        return select(build_plan(selection.paths), selection)

    return plan


def names(plan):
    return [found.info.name for suite in plan.suites for found in suite.cases()]


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"pattern": "want"}, WANTED),
        ({"pattern": "^oth"}, ["else"]),
        ({"pattern": "row 2"}, ["gate", "row 2"]),
        ({"pattern": "(?i)STALE$"}, ["stale"]),
        ({"pattern": "txt"}, []),
        ({"tags": ("fast", "cloud")}, ["else", *WANTED]),
        ({"tags": ("fast",), "pattern": "else"}, []),
        ({"tags": ("slow", "cloud"), "skip_tags": ("cloud",)}, ["gate"]),
    ],
)
def test_pattern_and_tags(selected, options, wanted):
    assert names(selected(**options)) == wanted


def test_a_needed_case_with_a_skipped_tag_is_skipped_and_not_run(selected):
    gate = next(selected(pattern="wanted", skip_tags=("slow",)).suites[0].cases())
    assert (gate.info.name, gate.left_out) == ("gate", "slow")


@pytest.mark.parametrize(
    ("paths", "wanted"),
    [
        (["s/t.txt:2"], ["stale"]),
        (["s/t.txt:8"], ["stale"]),
        (["s/t.txt:9:3"], ["gate"]),
        ([line_of("* id == 1")], WANTED),
        ([line_of("| 2 |")], ["gate", "row 2"]),
        ([line_of("| n |")], ["gate", "row 1", "row 2"]),
        (["s/t.txt:2", "s/t.txt:9", "s/other.txt"], ["else", "stale", "gate"]),
    ],
)
def test_lines(selected, paths, wanted):
    assert names(selected(*paths)) == wanted


def test_a_directory_beside_a_line_selects_all_of_it(selected):
    assert names(selected("s/t.txt:2", "s")) == names(selected())


@pytest.mark.parametrize("line", [0, 1, 999])
def test_a_line_without_a_case_is_an_error_even_beside_a_right_path(selected, line):
    (error,) = selected(f"s/t.txt:{line}", "s/other.txt").diagnostics
    assert (error.severity, error.message) == ("error", f"no case stands at line {line}")


def test_setup_and_teardown_are_never_narrowed(selected, folder):
    folder({"s/_setup.txt": case("a", name="up"), "s/_teardown.txt": case("a", name="down")})
    assert names(selected(pattern="else")) == ["up", "else", "down"]
    assert names(selected(pattern="^up")) == []


def test_a_pattern_that_would_never_end_is_an_error(selected, folder, monkeypatch):
    monkeypatch.setattr("cctr.plan.select.REGEX_SECONDS", 0.02)
    folder({"s/t.txt": case("a", name="a" * 60 + "b")})
    plan = selected(pattern="^(a|a)+$")
    assert (plan.suites, plan.diagnostics[0].message) == (
        (),
        "--pattern ran past the limit of 20ms",
    )


@pytest.mark.parametrize(
    ("first", "last", "chosen"),
    [
        ("# a comment", "login", ["stale", "gate", "login"]),
        ("%require", "login", ["gate", "login"]),
        ("%each", "| 1 |", ["gate", "row 1"]),
        ("| 2 |", "late gate", ["gate", "row 2", "late gate"]),
        ("a <<n>>", "late gate", ["gate", "row 1", "row 2", "late gate"]),
        ("login", "stale", []),
    ],
)
def test_a_range_of_lines(selected, first, last, chosen):
    plan = selected(f"{line_of(first)}-{line_of(last).partition(':')[2]}")
    assert names(plan) == chosen
    assert bool(plan.diagnostics) == (not chosen)


def test_a_case_in_one_shell_brings_all_above_it(folder):
    folder({"s/t.txt": "%one-shell\n" + "".join(case("a", name=name) for name in "xyz")})
    assert names(select(build_plan(["s"]), Selection(("s",), "y"))) == ["x", "y"]


def test_only_a_case_below_a_gap_is_to_mention_it(selected):
    cases = selected(line_of("stale"), line_of("login")).suites[0].cases()
    assert not any(found.if_failed for found in cases)
    gate, login = selected(line_of("login")).suites[0].cases()
    assert "1 earlier case" in gate.if_failed[0].message
    assert login.if_failed[0].hint.startswith(f"s/t.txt:1-{login.info.line} ")
