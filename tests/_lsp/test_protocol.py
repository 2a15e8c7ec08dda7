"""What an author gets from `cctr --lsp`, asked for as an editor asks."""

import signal

import pytest
from editor import Editor, Refusal
from harness import alive, case, eventually
from samples import write_all

from cctr.directives.registry import REGISTRY
from cctr.syntax.expression import FUNCTIONS

SHOP = {
    "c/_setup.cctr": "%shared\n%secret token\n%header X: <<token>>\n"
    + case("echo 7 t0ps3cret", "<<id: int>> {{ token }}", name="log in"),
    "c/s/t.cctr": case(
        "echo 😀 <<id>> <<seats>>",
        "😀 <<=id>> <<total: int>>",
        name="quote <<seats>>",
        directives=["%each", "| seats | note |", "|2|<<id>>|", "%defer echo <<total>>"],
        where=["total == seats and id > 0", "id > 0 forall id in [1]"],
    )
    + case("echo <<plan>>", "<<plan>>", name="plans", directives=["%each ../plans.csv"]),
    "c/s/_teardown.txt": case("echo <<id>>", name="delete"),
    "c/s/guide.md": "- Try:\n\n  ```console\n  $ echo é <<id>>\n  é <<=id>>\n  ```\n",
    "c/plans.csv": "\ufeffNote;Plan\r\né;free\r\n",
    "c/other/t.txt": case("echo 1", "<<total>>", where=["total == 1"])
    + case("echo <<plan>>", name="b", directives=["%each ../plans.csv"]),
}
T = "c/s/t.cctr"


@pytest.fixture
def shop(editor, project):
    write_all(project, SHOP)
    assert editor.type(T) == []
    return editor


@pytest.mark.parametrize("encoding", ["utf-8", "utf-32"])
def test_positions_count_in_the_units_that_the_editor_chose(project, encoding):
    editor = Editor(project.root, encoding=encoding)
    (found,) = editor.type("t.cctr", case("true", "<<n>>", where=['"😀é" == nn']))
    assert editor.covered("t.cctr", found["range"]) == "nn"
    assert "captures" in editor.ask("hover", "t.cctr", "<<^n>>")["contents"]["value"]
    assert editor.quit() == 0


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_a_mistake_is_underlined_and_mended_in_a_file_that_is_not_on_disk(editor, start, end):
    text = case("printf 'a\fb\u2028c\rd'", "<<total>>", where=['"😀" != totl'])
    text = start + f"%tiemout 1s\n{text}".replace("\n", end)
    found = editor.type("new/t.cctr", text)
    assert [
        (f["code"], editor.covered("new/t.cctr", f["range"]), f["severity"]) for f in found
    ] == [
        ("unknown-directive", "%tiemout", 1),
        ("undefined-name", "totl", 1),
    ]
    editor.apply(editor.actions("new/t.cctr", "^totl")["Write 'total'"]["edit"])
    editor.apply(editor.actions("new/t.cctr", "%^tiemout")["Write '%timeout'"]["edit"])
    assert editor.text("new/t.cctr") == text.replace("totl", "total").replace("tiem", "time")
    assert editor.type("new/t.cctr") == []


def test_an_edit_of_a_setup_or_a_table_reaches_the_files_that_rest_on_it(shop):
    shop.type("c/_setup.cctr", SHOP["c/_setup.cctr"].replace("<<id", "<<key"))
    shop.until(lambda: "undefined-name" in shop.codes(T) and shop.codes("c/s/_teardown.txt"))
    shop.close("c/_setup.cctr")
    shop.until(lambda: not shop.codes(T) and not shop.codes("c/s/_teardown.txt"))
    shop.put("c/plans.csv", "plan,x\nfree\n")
    shop.until(lambda: shop.codes("c/plans.csv") == ["row-width"])
    shop.put("c/plans.csv", "tier\nfree\n")
    shop.until(lambda: shop.codes(T) and not shop.codes("c/plans.csv"))


def test_prose_draws_no_diagnostics_and_a_secret_is_not_repeated(editor):
    assert editor.type("README.md", "# Title\n") == []
    text = case(
        "true", directives=["%secret pw", "%timeout <<pw>>", "%each", "|pw|", "|hunter2222|"]
    )
    (found,) = editor.type("t.cctr", text)
    assert "hunter2222" not in found["message"]


def offered(editor, text, path="c/s/new.cctr"):
    """The text that each item puts at `^`, by its label."""
    editor.type(path, text.replace("^", ""))
    items = editor.ask("completion", path, text)
    return {item["label"]: item["textEdit"]["newText"] for item in items}


def test_completion_offers_the_directives_that_may_stand_there(shop):
    top, header = offered(shop, "%^"), offered(shop, "===\nhalf a case\n%ti^")
    setup = offered(shop, "%^\n", "c/s/_setup.txt")
    assert {*top, *header, *setup} == {f"%{name}" for name in REGISTRY}
    assert {"%one-shell", "%timeout"} <= top.keys() and {"%each", "%shared"}.isdisjoint(top)
    assert "%each" in header and "%one-shell" not in header
    request = offered(shop, case("GET http://a/", directives=["%http", "%^"]))
    assert "%follow" in request and "%pty" not in request
    assert "%follow" not in offered(shop, case("ls", directives=["%^"]))
    assert list(offered(shop, "%wait ^")) == list(REGISTRY["wait"].forms)
    assert offered(shop, case("%^")) == {}
    assert "%exit" in offered(shop, "<!-- cctr %^ -->\n```console\n$ ls\n```\n", "c/s/a.md")


def test_completion_offers_the_names_types_and_functions_in_reach(shop):
    above = case("echo 1", "<<early>>", directives=["%each", "| gone |", "| 1 |"])
    below = case("echo 1", "<<late>>")

    def at(command="true", expected="<<own>>", **more):
        table = ["%each", "| cell |", "| 1 |"]
        return offered(shop, above + case(command, expected, directives=table, **more) + below)

    assert at("echo <<^") == {name: f"{name}>>" for name in ("id", "token", "early", "cell")}
    assert at(expected="<<^>>") == {
        "id": "=id",
        "token": "=token",
        "early": "=early",
        "cell": "cell",
    }
    assert {"int", "json object", "optional"} <= at(expected="<<n: ^").keys()
    in_constraint = at(where=["1 < ^"])
    assert {"own", "cell", "id", "stdout", "contains", *FUNCTIONS} <= in_constraint.keys()
    assert {"late", "gone", "total", "response"}.isdisjoint(in_constraint)
    assert {"id", "uuid"} <= offered(shop, case("true", directives=["%let a = ^"])).keys()
    assert "id" in offered(shop, "> ```console\n> $ echo <<^\n> ```\n", "c/s/a.md")


@pytest.mark.parametrize(
    ("mark", "words"),
    [
        ("%^each", ["%each plans.csv", "Make one case from each row"]),
        ("😀 <<i^d>>", ["**fills**", "a capture of `log in`", "_setup.cctr:9"]),
        ("<<^=id>>", ["**compares**", "_setup.cctr:9"]),
        ("<<total: i^nt>>", ["**captures**"]),
        ("== se^ats", ["**read**", "a column", "t.cctr:4"]),
        ("---\n<<pl^an>>", ["**compares**", "plans.csv:1"]),
    ],
)
def test_hover(shop, mark, words):
    shown = shop.ask("hover", T, mark)["contents"]["value"]
    assert [word for word in words if word not in shown] == []


def test_hover_tells_functions_new_captures_and_text_apart(shop):
    shop.type(T, case("echo <<nobody>>", "<<id>>", where=["len(stdout) > 0"]))
    for mark, words in {
        "l^en(": FUNCTIONS["len"].help,
        "<<i^d>>": "`<<=id>>` would compare",
        "<<no^body": "stays as it is",
        "std^out": "built in",
    }.items():
        assert words in shop.ask("hover", T, mark)["contents"]["value"]
    assert shop.ask("hover", T, "ec^ho") is None


def places(editor, found):
    paths = [editor.path(item["uri"]) for item in found]
    return [
        (path, item["range"]["start"]["line"] + 1, editor.covered(path, item["range"]))
        for path, item in zip(paths, found, strict=True)
    ]


def test_a_name_is_followed_through_setup_files_tables_and_teardown(shop):
    assert places(shop, shop.ask("definition", T, "and i^d")) == [("c/_setup.cctr", 9, "id")]
    assert places(shop, shop.ask("definition", T, "echo <<^plan")) == [("c/plans.csv", 1, "Plan")]
    found = shop.ask("references", T, "and i^d", context={"includeDeclaration": False})
    assert [place[:2] for place in places(shop, found)] == [
        ("c/s/_teardown.txt", 4),
        *(("c/s/guide.md", line) for line in (4, 5)),
        *((T, line) for line in (5, 8, 10, 13)),
    ]


@pytest.mark.parametrize(
    ("path", "mark", "old", "paths"),
    [
        ("c/_setup.cctr", "<<^id", "id", ["c/_setup.cctr", T, "c/s/_teardown.txt", "c/s/guide.md"]),
        ("c/_setup.cctr", "secret t^oken", "token", ["c/_setup.cctr"]),
        (T, "* to^tal", "total", [T]),
        (T, "| se^ats", "seats", [T]),
        (T, "echo <<p^lan", "plan", [T, "c/plans.csv", "c/other/t.txt"]),
        ("c/plans.csv", "P^lan", "plan", [T, "c/plans.csv", "c/other/t.txt"]),
    ],
)
def test_rename(shop, path, mark, old, paths):
    assert shop.covered(path, shop.ask("prepareRename", path, mark)).lower() == old
    edit = shop.ask("rename", path, mark, newName="größe")
    assert sorted(map(shop.path, edit["changes"])) == sorted(paths)
    shop.apply(edit)
    for each in paths:
        renamed = (
            SHOP[each]
            .lstrip("\ufeff")
            .replace(old, "größe")
            .replace("Plan", "größe" if old == "plan" else "Plan")
        )
        # The name of a case, the path of a file and the name of a loop are not this name.
        for same in ("plans", "id > 0 forall id"):
            renamed = renamed.replace(same.replace(old, "größe"), same)
        assert shop.text(each) == renamed


@pytest.mark.parametrize("name", ["id", "seats", "a b", "", "_", "true", "token"])
def test_a_rename_that_would_change_a_case_is_refused(shop, name):
    with pytest.raises(Refusal, match="not renamed"):
        shop.ask("rename", T, "* to^tal", newName=name)


def test_a_rename_is_refused_while_an_error_may_hide_a_use(shop):
    shop.type("c/s/u.txt", case("true", where=["id >"]))
    with pytest.raises(Refusal, match="an error may hide a use"):
        shop.ask("rename", T, "and i^d", newName="key")


def test_the_item_of_a_loop_belongs_to_its_case(editor):
    text = case("echo <<x>>", directives=["%for x in [1]"], where=["x > 0"])
    editor.type("t.cctr", text + case("echo 1", "<<x>>", name="b"))
    assert "the item of a %for" in editor.ask("hover", "t.cctr", "<<^x")["contents"]["value"]
    assert "x" in {item["label"] for item in editor.ask("completion", "t.cctr", "echo <<^x")}
    editor.apply(editor.ask("rename", "t.cctr", "<<^x", newName="y"))
    assert editor.text("t.cctr") == text.replace("x", "y") + case("echo 1", "<<x>>", name="b")


def coloured(editor, path):
    types = editor.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"]
    data, line, column, found = editor.ask("semanticTokens/full", path)["data"], 0, 0, {}
    for down, across, length, kind, _ in zip(*[iter(data)] * 5, strict=True):
        line, column = line + down, across + (0 if down else column)
        ends = {"start": column, "end": column + length}
        range = {end: {"line": line, "character": at} for end, at in ends.items()}
        found.setdefault(types[kind], []).append(editor.covered(path, range))
    return found


@pytest.mark.parametrize("path", ["t.cctr", "t.md"])
def test_colours_outline_and_folds(editor, path):
    table = ["# why", "%each", "| n |", "| 1 |"]
    text = case(
        "echo 😀 <<n>> <<no>>\n# shell",
        "<<m: int>>",
        name="é <<n>>",
        directives=table,
        where=['len("a") == m or 2'],
    )
    text += "===\nhalf\n%skip\n"
    above = 0 if path == "t.cctr" else 1
    editor.type(
        path,
        "> ```cctr\n" + "".join(f"> {line}\n" for line in text.splitlines()) if above else text,
    )
    assert coloured(editor, path) == {
        "keyword": ["===", "%each", "===", "---", "---", "where", "or", "===", "%skip"],
        "class": ["é ", "half"],
        "comment": ["# why"],
        "operator": ["|", "|", "|", "|", "*"],
        "parameter": ["n", "<<m: int>>"],
        "variable": ["<<n>>", "<<n>>", "m"],
        "function": ["len"],
        "string": ['"a"'],
        "number": ["2"],
    }
    (symbol,) = editor.ask("documentSymbol", path)
    assert symbol["name"] == editor.covered(path, symbol["selectionRange"]) == "é <<n>>"
    folds = [
        (f["startLine"] - above, f["endLine"] - above) for f in editor.ask("foldingRange", path)
    ]
    assert folds == [(1, 13), (4, 5)]


def test_formatting_aligns_tables_and_touches_nothing_else(editor):
    def corpus(*rows):
        text = case("echo <<a>> <<b>>  ", "|x|y|  \n|long|z|", directives=["%each", *rows])
        return (text + case("echo <<a>>", name="b", directives=["%each", "|a|", "|1|2|"])).replace(
            "\n", "\r\n"
        )

    editor.type("t.cctr", corpus("|a|b", "|-|--:|", "  | 日本語 |1|", "|x\\|y||"))
    editor.format("t.cctr")
    aligned = corpus(
        "| a      |   b |", "| ------ | --: |", "  | 日本語 |   1 |", "| x\\|y   |     |"
    )
    assert editor.text("t.cctr") == aligned
    assert editor.ask("formatting", "t.cctr", options={"tabSize": 4, "insertSpaces": True}) == []


def start(editor, path, mark, title="Run this case"):
    command = editor.actions(path, mark)[title]["command"]
    return editor.begin(
        "workspace/executeCommand", {key: command[key] for key in ("command", "arguments")}
    )


def test_nothing_runs_until_asked_and_then_only_the_case_and_what_it_needs(editor, project):
    def step(name, expected="", then=""):
        return case(f"echo {name} >> {project / 'ran'}; cat; {then}", expected, name=name)

    text = (
        step("makes", "<<id>>", "echo 7")
        + step("apart")
        + step("uses", "a\nb\n<<=id>>", "printf 'a\\nc\\n7'")
    )
    editor.type("s/t.cctr", text)
    assert len(editor.ask("codeLens", "s/t.cctr")) == 3
    assert not (project / "ran").exists()
    assert editor.answer(start(editor, "s/t.cctr", "^uses")) == "Failed: 1 failed, 1 passed"
    assert (project / "ran").read_text().split() == ["makes", "uses"]
    steps = [params["value"] for method, params in editor.heard if method == "$/progress"]
    assert [(step["kind"], step.get("message")) for step in steps[:3]] == [
        ("begin", None), ("report", "makes"), ("report", "uses"),
    ]  # fmt: skip
    assert steps[-1]["kind"] == "end"
    failure, note = editor.published["s/t.cctr"]["diagnostics"]
    assert note["code"] == "left-out"
    assert (failure["code"], editor.covered("s/t.cctr", failure["range"])) == ("failed", "b")
    editor.apply(editor.actions("s/t.cctr", "^b\n<<")["Accept the output"]["edit"])
    assert editor.type("s/t.cctr") == []
    assert editor.text("s/t.cctr") == text.replace("\nb\n", "\nc\n")
    assert editor.answer(start(editor, "s/t.cctr", "^uses")) == "Passed: 2 passed"
    assert not (project / "s").exists()


def test_accepting_by_a_lens_rewrites_a_cell_of_an_unsaved_table(editor, project):
    project.write("s/t.csv", "n,twice\n1,2\n")
    editor.put("s/t.csv", "n,twice\r\n1,2\r\n4,9\r\n")
    editor.type("s/t.txt", case("expr <<n>> \\* 2", "<<twice>>", directives=["%each t.csv"]))
    editor.answer(start(editor, "s/t.txt", "^expr"))
    assert [f["range"]["start"]["line"] for f in editor.published["s/t.csv"]["diagnostics"]] == [2]
    accept = editor.ask("codeLens", "s/t.txt")[-1]["command"]
    editor.request("workspace/executeCommand", accept)
    assert editor.text("s/t.csv") == "n,twice\r\n1,2\r\n4,8\r\n"
    assert (project / "s/t.csv").read_text() == "n,twice\n1,2\n"


@pytest.mark.parametrize(
    ("directive", "said"), [("%source lib.sh", "save"), ("%tiemout 1s", "nothing ran")]
)
def test_a_case_does_not_run_on_other_text_than_is_shown(editor, project, directive, said):
    project.write("s/lib.sh", "f() { true; }\n")
    editor.put("s/lib.sh", "f() { false; }\n")
    editor.type("s/t.txt", case("f", directives=[directive]))
    assert editor.answer(start(editor, "s/t.txt", "^f\n")) is None
    assert said in editor.heard[-1][1]["message"]


def test_what_a_teardown_leaves_behind_is_told_with_the_way_to_recover_it(editor, project):
    project.write("s/_teardown.txt", case("false", name="delete"))
    editor.type("s/t.txt", case("true"))
    editor.answer(start(editor, "s/t.txt", "^true"))
    assert (
        "--recover"
        in editor.until(lambda: [p for m, p in editor.heard if "showMessage" in m])[0]["message"]
    )
    assert editor.codes("s/_teardown.txt")[0] == "failed"


@pytest.mark.parametrize("how", ["request", "progress", "lens", "shutdown", "end", "signal"])
def test_cancelling_tears_down(editor, project, how):
    ends_server = how in ("shutdown", "end", "signal")
    editor = Editor(project.root) if ends_server else editor
    project.write("s/_teardown.txt", case(f"sleep 0.2; touch {project / 'down'}"))
    editor.type(
        "s/t.txt",
        case(f"echo $$ > {project / 'p'}; mv {project / 'p'} {project / 'pid'}; sleep 60"),
    )
    number = start(editor, "s/t.txt", "^echo")
    eventually((project / "pid").exists)
    if how == "request":
        editor.notify("$/cancelRequest", {"id": number})
    elif how == "progress":
        token = editor.until(lambda: editor.heard)[0][1]["token"]
        editor.notify("window/workDoneProgress/cancel", {"token": token})
    elif how == "lens":
        start(editor, "s/t.txt", "^echo", "Cancel the run")
    elif how == "signal":
        editor.process.terminate()
        assert editor.process.wait(60) == -signal.SIGTERM
    if ends_server:
        assert (editor.quit() if how == "shutdown" else editor.leave()) is not None
    else:
        editor.until(lambda: "cctr: Interrupted" in str(editor.heard))
    assert (project / "down").exists()
    assert not alive((project / "pid").read_text())
