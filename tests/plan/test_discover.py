"""Which files the paths on the command line lead to."""

import io
import os
import sys

import pytest
from harness import case

from cctr.plan.build import build_plan

OK = case("true")


def found(*paths):
    plan = build_plan(paths)
    suites = {suite.name: [file.path for file in suite.all_files()] for suite in plan.suites}
    return suites, [f"{d.severity} {d.span.path}: {d.message}" for d in plan.diagnostics]


def test_suites_are_named_by_their_path_and_files_run_in_byte_order(folder):
    names = ["_setup", "B", "a", "a_b", "aa", "é", "_teardown"]
    folder({f"c/api/v1/{name}.txt": OK for name in names} | {"c/t.txt": OK, "c/api/t.md": OK})
    suites = {"api/v1": [f"c/api/v1/{name}.txt" for name in names], "c": ["c/t.txt"]}
    assert found("c") == (suites, [])
    assert found("c/", "./c", "c/t.txt") == (suites, [])


def test_what_discovery_passes_over_can_be_named(folder):
    hidden = ["s/fixture/t.txt", "s/.git/t.txt", "s/node_modules/t.txt", "s/_t.txt", "s/._t.txt"]
    folder(dict.fromkeys(["s/t.txt", *hidden], OK))
    said = "note s/_t.txt: this file holds cases and never runs, since its name begins with '_'"
    assert found("s") == ({"s": ["s/t.txt"]}, [said])
    assert found("s", "s/_t.txt") == ({"s": ["s/_t.txt", "s/t.txt"]}, [])
    assert found("s/fixture") == ({"fixture": ["s/fixture/t.txt"]}, [])
    assert found("s/_t.txt") == ({"s": ["s/_t.txt"]}, [])


def test_a_named_file_brings_setup_and_teardown(folder):
    folder({f"s/{name}.txt": OK for name in ("_setup", "a", "b", "_teardown")})
    assert found("s/b.txt")[0] == {"s": ["s/_setup.txt", "s/b.txt", "s/_teardown.txt"]}
    assert found("s/_teardown.txt")[0] == {"s": ["s/_setup.txt", "s/_teardown.txt"]}


def test_suites_of_one_name_are_told_apart(folder):
    folder({"a/s/t.txt": OK, "b/s/t.txt": OK})
    assert list(found("a", "b")[0]) == ["a/s", "b/s"]


def test_standard_input_is_a_suite_of_its_own(folder, monkeypatch):
    folder({"stdin/t.txt": OK, "stdin/_setup.txt": OK})
    monkeypatch.chdir("stdin")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(OK.encode())))
    assert found("-", ".") == ({".": ["_setup.txt", "t.txt"], "stdin": ["stdin"]}, [])


def test_links_are_followed_and_a_loop_is_survived(folder):
    folder({"c/real/t.txt": OK, "elsewhere/t.txt": OK})
    os.symlink("..", "c/real/loop")
    os.symlink("real", "c/alias")
    os.symlink("../elsewhere", "c/linked")
    os.symlink("self", "c/self")
    assert found("c") == ({"linked": ["c/linked/t.txt"], "real": ["c/real/t.txt"]}, [])
    assert found("c/linked/../c/real/t.txt")[0] == {"real": ["c/real/t.txt"]}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("u.txt", "cannot read s/u.txt: it is a link that leads nowhere"),
        ("_teardown.txt", "cannot read s/_teardown.txt: it is a link that leads nowhere"),
        ("fixture", "the fixture is a link that leads nowhere"),
    ],
)
def test_a_dangling_link_stops_its_suite(folder, name, message):
    folder({"s/t.txt": OK})
    os.symlink("nowhere", f"s/{name}")
    assert found("s") == ({}, [f"error s/{name}: {message}"])


def test_a_pipe_that_is_merely_found_is_not_opened(folder):
    folder({"s/t.txt": OK})
    os.mkfifo("s/u.txt")
    assert found("s") == ({}, ["error s/u.txt: cannot read s/u.txt: it is not a regular file"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_text_that_is_no_corpus_is_passed_over_unless_it_is_named(folder, encoding):
    folder({"s/t.txt": OK, "s/notes.txt": "café>=8\n".encode(encoding)})
    warning = "warning s/notes.txt: there is no '===' line in this file, so it was passed over"
    assert found("s") == ({"s": ["s/t.txt"]}, [warning])
    assert found("s/notes.txt")[1][0].startswith("error s/notes.txt: ")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize(("name", "text"), [("u", case("echo é")), ("_setup", "%env A=é\n")])
def test_a_corpus_in_another_encoding_is_never_passed_over(folder, encoding, name, text):
    folder({"s/t.txt": OK, f"s/{name}.txt": text.encode(encoding)})
    suites, (error,) = found("s")
    assert (suites, error.startswith("error"), "encoding" in error) == ({}, True, True)


def test_what_is_left_out_by_mistake_is_mentioned(folder):
    folder({"s/t.txt": OK, "s/_tear_down.txt": OK, "empty/readme.md": ""})
    assert found("s", "empty", "missing", "") == (
        {"s": ["s/t.txt"]},
        [
            "error missing: the path does not exist",
            "error : the path does not exist",
            "warning empty: there is no test file here",
            "warning s/_tear_down.txt: this file never runs",
        ],
    )


def test_a_parse_error_stops_its_own_suite_only(folder):
    folder({"c/a/t.txt": OK, "c/a/_teardown.txt": "===\n", "c/b/t.txt": OK})
    plan = build_plan(["c"])
    assert ([s.name for s in plan.suites], [s.name for s in plan.broken]) == (["b"], ["a"])


def test_the_inputs_of_a_suite_are_all_the_files_that_it_reads(folder):
    header, where = ["%source lib.sh", "%each rows.csv"], ['conforms(n, "a.json")']
    files = {
        "s/t.txt": case("true", directives=header, where=where),
        "s/lib.sh": "",
        "s/rows.csv": "n\n1\n",
        "s/a.json": '{"$ref": "b.json#/x"}',
        "s/b.json": '{"x": {"$ref": "a.json"}}',
    }
    folder(files)
    assert set(build_plan(["s"]).suites[0].inputs) == set(files)
