"""`-u` rewrites the cells of a table, and nothing else of its file."""

import csv
import io

import pytest
from harness import case
from hypothesis import given
from hypothesis import strategies as st
from inprocess import answered, cases_of
from rich.cells import cell_len
from running import examples

from cctr.authoring.update.revise import revise
from cctr.authoring.update.table_edits import CellEdit, with_cells
from cctr.check.context import Context
from cctr.check.verdict import judge
from cctr.model.observation import Observation, Refused


def edits_for(text, outputs, beside=None, hide=str):
    """The edits for the rows of a table that print these outputs."""
    edits = []
    for row, output in zip(cases_of(text, beside), outputs, strict=True):
        seen = Observation(output, 0) if isinstance(output, str) else output
        context = Context(row.row, {"CCTR_WORK_DIR": "/tmp/cctr-0123456789ab/work"}, str)
        if (judgement := judge(row, seen, context)).misses:
            edits += (
                CellEdit(row, cell) for cell in revise(row, seen, judgement, context, hide).cells
            )
    return edits


def new_cells(block, output, *directives, command="run", hide=str, **options):
    text = case(command, block, directives=["%each", "|a|b|", "|1|x y|", *directives], **options)
    return {edit.cell.name: edit.cell.new for edit in edits_for(text, [output], hide=hide)}


@pytest.mark.parametrize(("block", "output", "directives", "cells"), [
    ("<<a>> <<b>>", "2 x y", [], {"a": "2"}),
    ("<<a>> <<b>>", "1 z", [], {"b": "z"}),
    ("<<a>>, <<b>>", "2, ", [], {"a": "2", "b": ""}),
    ("<<a>>\n<<b>> in <<_: int>> ms\n<<a>>", "2\nx y in 7 ms\n2", [], {"a": "2"}),
    ("n=<<a>>\n<<b>>", "x y\nn=2", ["%unordered"], {"a": "2"}),
    ('{"n": <<a>>, "s": "is <<b>>"}', '{"s":"is \\"z\\"","n":2.5}', ["%json"],
     {"a": "2.5", "b": '"z"'}),
    ('{"n": <<a>>, "s": <<b>>}', '{"s":"z","n":null}', ["%json"], {"a": "null", "b": "z"}),
])  # fmt: skip
def test_the_cells_that_differ_are_found(block, output, directives, cells):
    assert new_cells(block, output, *directives) == cells


def test_a_cell_that_the_name_shows_is_rewritten_too(project, cctr):
    table = ["%each", "| n | total |", "| 2 | 5     |", "| 3 | 6     |"]
    text = case("expr <<n>> + <<n>>", "<<total>>", name="<<n>> cost <<total>>", directives=table)
    path = project.write("s/t.txt", text)
    assert cctr("s", "-u").code == 1
    assert path.read_text() == text.replace("| 5 ", "| 4 ")
    assert cctr("s", "--strict").code == 0


def test_a_status_is_a_cell_unless_it_is_the_servers_error():
    request = {"command": "GET http://127.0.0.1/<<b>>"}
    assert new_cells("<<a>>", answered(403, "no"), "%http", **request) == {"a": "403"}
    with pytest.raises(Refused, match="the server answered with an error"):
        new_cells("<<a>>", answered(500), "%http", **request)


@pytest.mark.parametrize(("block", "output", "options", "reason"), [
    ("n <<a>> <<b>>", "m 2 x y", {}, "is not a cell's"),
    ("<<a>>, <<b>>", "2, x y\nwarning", {}, "is not a cell's"),
    ("<<a>> <<a>> <<b>>", "2 3 x y", {}, "is not a cell's|more than one way"),
    ("<<a>> <<b>>", "1 2 x y", {}, "more than one way"),
    ("<<a>> <<b>>", "2 p q", {}, "more than one way"),
    ("<<a>> <<_>>\n<<b>>", "2 p q\nx y", {}, "more than one way"),
    ("<<a>>,<<b>>", "2,x y", {"command": "run <<a>>"}, "'a' is also read by the command"),
    ("<<a>>,<<b>>", "2,x y", {"where": ["a > 0"]}, "'a' is also read by a constraint"),
    ("<<a>>,<<b>>", Observation("2,x y", 3), {}, "the command exited 3"),
    ("<<a>>,<<b>>", "1,hunter2", {"hide": lambda t: t.replace("hunter2", "*")}, "a secret"),
    ("<<a>>,<<b>>", "1,/tmp/cctr-0123456789ab/work", {}, "a temporary path"),
    ("<<a>>,<<b>>", "1,<<a>>", {}, "would be read as a reference"),
    ("<<a>>,<<b>>.", "1, z.", {}, "begins or ends with a space"),
    ("<<a>>,<<b>>", "1,\az", {}, "a control character"),
])  # fmt: skip
def test_a_row_is_left_alone(block, output, options, reason):
    with pytest.raises(Refused, match=reason):
        new_cells(block, output, **options)


@pytest.mark.parametrize(("directive", "reason"), [
    ("%env A=<<a>>", "is also read by a directive"),
    ("%let c = a + 1", "is also read by a directive"),
    ("%secret a", "is secret"),
])  # fmt: skip
def test_a_cell_that_a_directive_names_is_left_alone(directive, reason):
    with pytest.raises(Refused, match=reason):
        new_cells("<<a>>,<<b>>", "2,x y", directive)


@pytest.mark.parametrize(("output", "reason"), [
    ("2,is 1", "'a' is also read by another cell"), ("1,was 1", "'b' holds a reference"),
])  # fmt: skip
def test_a_cell_that_holds_or_gives_a_reference_is_left_alone(project, cctr, output, reason):
    text = case(f"echo {output}", "<<a>>,<<b>>", directives=["%each", "|a|b|", "|1|is <<a>>|"])
    path = project.write("s/t.txt", text)
    assert (reason in cctr("s", "-u").out, path.read_text()) == (True, text)


def table(*rows):
    return case("run <<n>>", "<<v>>", directives=["%each", *rows])


@pytest.mark.parametrize(("before", "output", "after"), [
    (["| n | v   |", "| 1 | 200 |"], "5", ["| n | v   |", "| 1 | 5   |"]),
    (["| v | n |", "|---|---|", "| 0 | 1 |"], "a|b",
     ["| v    | n |", "|------|---|", r"| a\|b | 1 |"]),
    (["| n |   v |", "| - | --: |", "| 1 |   0 |"], "1234",
     ["| n |    v |", "| - | ---: |", "| 1 | 1234 |"]),
    (["|n|v|", "|1|0|"], "日本", ["|n|v   |", "|1|日本|"]),
    (["| n | v |", "| 1 |  000 | "], "5", ["| n | v |", "| 1 |  5 | "]),
    (["  | n | v", "  | 1 | 0"], "55", ["  | n | v", "  | 1 | 55"]),
])  # fmt: skip
def test_an_aligned_table_stays_aligned_and_another_stays_as_it_is(before, output, after):
    text = table(*before)
    assert with_cells(text.encode(), "s/t.txt", edits_for(text, [output])).decode() == table(*after)


VALUES = st.text('ab1 ,;"\t|\\é日', min_size=1, max_size=6).map(str.strip).filter(bool)
ROWS = st.lists(st.tuples(VALUES, VALUES, VALUES), min_size=1, max_size=4)
BOMS, ENDS = st.sampled_from(["", "\ufeff"]), st.sampled_from(["\n", "\r\n"])


@examples(60, 3000)
@given(
    ROWS, BOMS, ENDS, st.sampled_from(",;\t"), st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
)
def test_a_csv_file_is_what_its_writer_would_have_saved(rows, bom, end, separator, quoting):
    def saved(cells):
        text = io.StringIO()
        writer = csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting)
        writer.writerows([["# Prices"], ["N", "V", "Note"], [], *cells])
        return (bom + text.getvalue()).encode()

    old = saved([n, "old", note] for n, _, note in rows)
    text = case("run <<n>>", "is <<v>>", directives=["%each p.csv"])
    edits = edits_for(text, [f"is {value}" for _, value, _ in rows], {"p.csv": old})
    assert with_cells(old, "s/p.csv", edits) == saved(rows)


@examples(60, 3000)
@given(ROWS, BOMS, ENDS)
def test_a_table_is_what_a_formatter_would_have_written(rows, bom, end):
    def saved(cells):
        escaped = [[cell.replace("|", "\\|") for cell in row] for row in [("n", "v", "_"), *cells]]
        widths = [max(map(cell_len, column)) for column in zip(*escaped, strict=True)]
        lines = [
            "".join(f"| {c}{' ' * (w - cell_len(c))} " for c, w in zip(row, widths, strict=True))
            + "|"
            for row in escaped
        ]
        return (f"{bom}Prose | more\n\n{table(*lines)}").replace("\n", end).encode()

    rows = [[cell.replace("\t", "t") for cell in row] for row in rows]
    old = saved((n, "o", note) for n, _, note in rows)
    assert with_cells(old, "s/t.txt", edits_for(old, [row[1] for row in rows])) == saved(rows)


def test_a_grid_and_a_block_in_a_quoted_markdown_fence(project, cctr):
    def document(admin, block):
        rows = ["| page | USER | ADMIN |", f"| a    | USER | {admin:5} |"]
        header = ["%each", *rows, "%grid said by role: USER, ADMIN"]
        cases = case("echo new", block) + case(
            "echo <<role>> # <<page>>", "<<said>>", directives=header
        )
        return "".join(f"> {line}\n" for line in f"```cctr\n{cases}```".split("\n"))

    path = project.write("d.md", document("TODO", "old"))
    assert "New cells:\n  | said: TODO -> ADMIN" in cctr("d.md", "-u").out
    assert path.read_text() == document("ADMIN", "new")
    assert cctr("d.md").code == 0


def reader(command, block="<<total>>", name="a"):
    return case(command, block, name=name, directives=["%each ../p.csv"])


@pytest.mark.parametrize(("other", "paths", "total"), [
    (reader("expr <<n>> + 1"), ["s", "o"], 2),
    (reader("echo <<n>>", "<<n>>"), ["s"], 2),
    (reader("expr <<n>> + 1"), ["s"], 0),
    (reader("expr <<n>> + 2"), ["s", "o"], 0),
    (reader("expr <<n>> - 1 || true"), ["s", "o"], 0),
    (reader("echo <<total>>", "0"), ["s", "o"], 0),
])  # fmt: skip
def test_a_cell_changes_only_if_all_that_read_it_agree(project, cctr, other, paths, total):
    prices = project.write("p.csv", "n,total\n1,0\n")
    project.write("s/t.txt", reader("expr <<n>> + 1"))
    project.write("o/t.txt", other)
    outcome = cctr(*paths, "-u")
    assert prices.read_text() == f"n,total\n1,{total}\n"
    assert ("other cases read the cell 'total' too" in outcome.out) == (total == 0)


@pytest.mark.parametrize(("command", "reason"), [
    ("echo '=<<n>>+1'", "would be a formula"),
    ('echo >> "$HERE/p.csv"; echo <<n>>', "the file was edited while its cases ran"),
])  # fmt: skip
def test_a_csv_file_is_left_alone(project, cctr, command, reason):
    prices = project.write("p.csv", "n,total\n1,0\n")
    project.write("s/t.txt", reader(command.replace("'", '"')))
    assert reason in cctr("s", "-u").out
    assert prices.read_text().strip() == "n,total\n1,0"
