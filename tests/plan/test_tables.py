"""`%each` and `%grid`, from rows in the header and from CSV files as people save them."""

import pytest
from harness import case
from inprocess import cases_of, said

from cctr.directives.families.choosing import TAG
from cctr.directives.families.verdicts import EXIT


def table(*header, name="<<plan>>", command="echo <<plan>>", expected="<<price>>"):
    return case(command, expected, name=name, directives=header)


def rows(cases):
    return [{name: cell.text for name, cell in found.row.items()} for found in cases]


def test_each_row_is_a_case_with_its_own_name_and_line():
    header = ["| plan | price |", "|:---|--:|", "|free|0", "# why", r" | a\|b  | |", "| | |"]
    cases = cases_of(table("%each", *header))
    assert [found.info[2:5] for found in cases] == [(0, 6, "free"), (1, 8, "a|b"), (2, 9, "")]
    assert [row["price"] for row in rows(cases)] == ["0", "", ""]
    assert (cases[0].defines, cases[0].uses) == (set(), set())


def test_rows_of_one_name_are_told_apart():
    cases = cases_of(table("%each", "| plan | price |", "| a | 1 |", "| a | 2 |", "| - | 3 |"))
    assert [found.info.name for found in cases] == ["a [a, 1]", "a [a, 2]", "-"]


def test_a_grid_makes_a_case_of_each_cell():
    header = ["%each", "| plan | EU | Rest of world |", "| a | 1 | 2 |", "| b | 3 | 4 |"]
    cases = cases_of(table(*header, "%grid price by region: EU, Rest of world"))
    assert rows(cases)[1] == {"plan": "a", "region": "Rest of world", "price": "2"}
    assert [found.info.name for found in cases][1:3] == ["a [a, Rest of world]", "b [b, EU]"]
    assert cases[2].info.cell == (1, "<<plan>>", 1, "b", "EU", "3")


def test_a_grid_case_can_name_another_cell_of_its_row():
    header = ["%each", "| plan | EU | US |", "| a | 1 | 2 |", "%grid price by region: EU, US"]
    assert rows(cases_of(table(*header, expected="<<price>> <<EU>>")))[1]["EU"] == "1"


def test_a_cell_can_be_the_argument_of_a_directive():
    header = ["%tag <<plan>>", "%each", "| plan | price | code |", "| a | 1 | 0 |", "| b | 1 | 3 |"]
    cases = cases_of("%exit <<code>>\n" + table(*header))
    assert [(c.settings[EXIT], c.settings[TAG]) for c in cases] == [(0, ("a",)), (3, ("b",))]


def test_a_bad_argument_is_told_once_with_its_row():
    header = ["%timeout <<price>>", "%each", "| price |", "| 1s |", "| 5 |", "| 5 |"]
    (message,) = said(table(*header, name="a"))
    assert message.startswith("3:10: '5' is not a duration (with the row at s/t.txt:7\ndurations")


HEADING, ROW = "| plan | price |", "| a | 1 |"


@pytest.mark.parametrize(("header", "message"), [
    ([], "3:1: the table has no rows (a heading row comes first, then data)"),
    ([HEADING, "|--|--|"], "3:1: the table has no rows (a heading row comes first, then data)"),
    ([HEADING, ROW, "| a |"], "6:1: this row has 1 cell but the heading has 2"),
    ([HEADING, "| a | 1 | |"],
     "5:1: this row has 3 cells but the heading has 2 (write a '|' inside a cell as '\\|')"),
    (["| plan | plan |", ROW], "4:1: the table has two columns named 'plan'"),
    (["| plan | |", ROW],
     "5:1: this row has a cell in column 2, which has no heading (give it one, such as 'Notes')"),
    (["| plan | Price |", ROW], "3:1: the table has no column 'price' (its heading says 'Price')"),
    (["| tier | price |", ROW],
     "warning 3:1: the table has no column 'plan' (the columns are price, tier)"),
    ([HEADING, ROW, "%grid a by b: pric"],
     "6:15: the table has no column 'pric' (did you mean 'price'?)"),
    ([HEADING, ROW, "%grid a by b: price, price"],
     "6:7: '%grid' must name each of its columns once"),
    ([HEADING, ROW, "%grid plan by b: price"], "6:7: the name 'plan' is taken"),
    ([HEADING, ROW, "%grid price"], "6:7: '%grid' does not take these arguments "
                                    "(it reads: %grid status by role: ROOT, ADMIN)"),
])  # fmt: skip
def test_mistake(header, message):
    assert said(table("%each", *header)) == [message]


def test_a_misspelt_heading_is_told_at_the_table_and_in_the_block():
    at_table, in_block = said(table("%each", "| plan | prices |", ROW))
    assert at_table == "warning 3:1: the table has no column 'price' (did you mean 'prices'?)"
    assert in_block.startswith("warning 9:1: <<price>> is a new name")


def test_an_earlier_name_may_resemble_a_column_of_the_grid():
    earlier = case("log-in", "<<tokens: json object>>", name="log in")
    header = "%each", "| TOKEN | ANON |", "| 200 | 401 |", "%grid status by role: TOKEN, ANON"
    grid = table(*header, name="<<role>>", command="ask <<tokens[role]>>", expected="<<status>>")
    assert said(earlier + grid) == []


def test_a_cell_refers_to_earlier_names_and_to_its_row():
    rows = ["| /<<id>>/<<price>> | 1 |", '| <<"<<id>>">> | 2 |']
    text = case("new", "<<id: int>>") + table("%each", HEADING, *rows, name="<<price>>")
    _, filled, quoted = cases_of(text)
    assert (filled.uses, list(filled.cells)) == ({"id"}, ["plan"])
    assert (quoted.uses, quoted.cells, quoted.row["plan"].text) == (set(), {}, "<<id>>")
    assert said(text) == []


def test_a_cell_of_a_csv_file_stays_text():
    text, beside = (
        case("new", "<<id>>") + table("%each p.csv"),
        {"p.csv": "plan,price\n<<id>>,<<x>>"},
    )
    assert not cases_of(text, beside)[1].cells
    assert rows(cases_of(text, beside)[1:]) == [{"plan": "<<id>>", "price": "<<x>>"}]
    (found,) = said(text, beside)
    assert found.startswith("warning s/p.csv:2:1: a CSV file's cells are text, so <<id>> stays")
    assert found.endswith('if the text is meant, write <<"<<id>>">>)')


@pytest.mark.parametrize("reference", ["<<=id>>", "<<id.key>>", "<<$API>>", "<<owner>>"])
def test_a_reference_in_a_csv_file_is_doubted_once_unless_it_is_quoted(reference):
    text = "%let id = 1\n" + table("%each p.csv")
    assert len(said(text, {"p.csv": "plan,price,Owner\n" + f"/{reference},1,a\n" * 2})) == 1
    quoted = {"p.csv": f'plan,price,Owner,Notes\n/<<"{reference}">>,<<"<<x>>">>,a,{reference}\n'}
    assert said(text, quoted) == []
    (row,) = rows(cases_of(text, quoted))
    assert (row["plan"], row["price"]) == (f"/{reference}", '<<"<<x>>">>')


@pytest.mark.parametrize(
    ("secret", "heading"), [("Plan", "plan"), ("plan", "PLAN"), ("MY_KEY", "My key")]
)
def test_a_secret_column_is_hidden_however_it_is_spelt(project, cctr, secret, heading):
    project.write("s/p.csv", f"{heading},price\nhunter2hunter2,1\nswordfish9999,1")
    command = "echo <<plan>>" if heading != "My key" else "false"
    project.write("s/t.txt", table("%each p.csv", f"%secret {secret}", name="a", command=command))
    outcome = cctr("s", "-v")
    assert "[secret " in outcome.out
    assert "hunter2" not in outcome.text


def test_a_table_that_the_case_does_not_use_draws_a_warning():
    assert said(case("true", directives=["%each", HEADING, ROW])) == [
        "warning 3:1: the case uses no column of its table, so every row checks the same"
        " (the columns are plan, price)"
    ]


FROM_FILE = table("%each p.csv")
SAVED = {
    "clean": "plan,price\nfree,0\npro plus,1.5\n",
    "excel": "\ufeffplan,price\r\nfree,0\r\npro plus,1.5",
    "old mac": "plan,price\rfree,0\rpro plus,1.5\r",
    "semicolons": "sep=;\nplan;price\nfree;0\n;\npro plus;1.5\n",
    "tabs": "plan\tprice\nfree\t0\npro plus\t1.5\n",
    "bars": "plan|price\nfree|0\npro plus|1.5\n",
    "spaces": ' plan , price\n\n free,0 \n "pro plus" , "1.5"\n \n',
    "padded": ",plan,price,,\n,free,0\n,,,,\n,pro plus,1.5,,\n",
    "title": "Plans, prices; and more\nplan,\n\nplan,price\nfree,0\npro plus,1.5\n",
    "capitals": "PLAN,Price\nfree,0\npro plus,1.5\n",
    "reordered": '"price","plan"\n"0","free"\n"1.5","pro plus"\n',
}


@pytest.mark.parametrize("style", SAVED)
def test_a_csv_file_as_people_save_it(style):
    assert rows(cases_of(FROM_FILE, {"p.csv": SAVED[style]})) == [
        {"plan": "free", "price": "0"},
        {"plan": "pro plus", "price": "1.5"},
    ]


@pytest.mark.parametrize("style", SAVED)
def test_a_title_draws_no_warning_unless_it_could_be_data(style):
    content = SAVED[style].replace("Plans, prices", "Plans and prices")
    assert said(FROM_FILE, {"p.csv": content}) == []


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("Plans,prce\nbad,1\nplan,price\nok,2\n", 1),
        ("Prices\nbad,1\nplan,price\nok,2\n", 2),
        ("bad,\nplan,price\nok,\n", 1),
    ],
)
def test_no_row_that_could_be_data_is_dropped_in_silence(content, line):
    (found,) = said(FROM_FILE, {"p.csv": content})
    assert found.startswith(f"warning s/p.csv:{line}:1: this row is left out")
    assert said(FROM_FILE, {"p.csv": "# Plans, all\nplan,price\nok,2\n"}) == []


def test_a_quoted_cell_holds_anything_and_each_row_knows_its_line():
    cases = cases_of(FROM_FILE, {"p.csv": 'plan;price\n"a;\n""b""" ;1,5\n\n5" disk;2\n'})
    assert rows(cases) == [{"plan": 'a;\n"b"', "price": "1,5"}, {"plan": '5" disk', "price": "2"}]
    assert [(c.info.name, c.info.line, c.info.origin) for c in cases] == [
        ('a; "b"', 1, "s/p.csv:2"),
        ('5" disk', 1, "s/p.csv:5"),
    ]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    ("written", "cell"),
    [
        ('" M notes"', " M notes"),
        ('  " a, ""b"" "  ', ' a, "b" '),
        ('" "', " "),
        ('" a\n b \r\n"', " a\n b "),
        (' 5" disk ', '5" disk'),
        ('" a" b ', "a b"),
    ],
)
def test_spaces_count_inside_quotes_only(separator, written, cell):
    lines = [['" plan "', "price", ""], [written, written, '" "']]
    content = "".join(separator.join(line) + "\r\n" for line in lines)
    assert rows(cases_of(FROM_FILE, {"p.csv": content})) == [{"plan": cell, "price": cell}]


@pytest.mark.parametrize(("printed", "code"), [('" M a "', 0), ("M a", 1), ('" M a"', 1)])
def test_the_spaces_of_a_quoted_cell_are_compared(project, cctr, printed, code):
    project.write("s/p.csv", f'plan,price\n{printed}," M a "\n')
    project.write("s/t.txt", FROM_FILE)
    assert cctr("s").code == code


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "3:1: the table has no rows"),
        ("plan,Price,PRICE\na,1,2\n", "3:1: the table has no column 'price' (its heading says"),
        ("plan,price\n,\n", "3:1: the table has no rows"),
        ("plan,price\na\n", "s/p.csv:2:1: this row has 1 cell but the heading has 2"),
        (
            "plan,price\na,1,5\n",
            "s/p.csv:2:1: this row has 3 cells but the heading has 2 (put quotes",
        ),
        ("plan,price,\na,1,why\n", "s/p.csv:2:1: this row has a cell in column 3, which has no"),
        ('" "\na\n', "s/p.csv:2:1: this row has a cell in column 1, which has no heading"),
        ('plan,price\na,"1\nb,2\n', "s/p.csv:2:1: a quote in this row is never closed"),
        ('plan,price\na,"1\nb,"2\nc,3\n', "s/p.csv:2:1: a quote in this row is never closed"),
        ("plan,price\né,1".encode("cp1252"), "s/p.csv:2:1: the file's encoding is not UTF-8"),
        ("plan,price\n".encode("utf-16"), "s/p.csv:1:1: the file holds NUL bytes"),
    ],
)
def test_mistake_in_a_csv_file(content, message):
    (found,) = said(FROM_FILE, {"p.csv": content})
    assert found.startswith(message)


def test_a_file_must_exist_and_excludes_rows():
    assert said(FROM_FILE)[0].startswith("3:7: cannot read s/p.csv: No such file")
    assert said(table("%each p.csv", HEADING, ROW)) == [
        "3:1: '%each' takes a file or the rows below it, not both"
    ]
