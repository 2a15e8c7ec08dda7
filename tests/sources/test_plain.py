"""The structure of a corpus file, and what is said about each mistake in it."""

import pytest
from harness import case
from inprocess import cases_of, said

from cctr.directives.families.choosing import REQUIRE
from cctr.sources.plain import parse

OK = case("echo hi", "hi")
HEADER_HINT = "a name takes one line; below it come directives, and comments that begin with '#'"
LENGTH_HINT = "the file's first '=' line fixes the length of all its delimiters"
NOT_ALONE = "a delimiter must stand alone at the start of its line"
FULL = """\
A title
# and a comment
%platform unix
| a table | in the description |

====\t
# why
 first case\t

%require
  # indented
====
echo a
---
 ----
----\x20

 b\x20
===

\x20
----
# before

where
* 1 == 1

# between
  *2 == 2
====
# 2 is a name
====
true
----
----"""


def test_every_part_of_a_file_is_read():
    document = parse(FULL, "t.txt")
    first, second = document.cases
    assert (document.diagnostics, document.delimiter) == ((), 4)
    assert [directive[:2] for directive in document.directives] == [("platform", "unix")]
    assert (first.name, first.line, first.directives[0].span.line) == ("first case", 6, 10)
    assert (first.command, first.command_line) == ("echo a\n---\n ----", 13)
    assert (first.expected, first.expected_line) == ("\n b \n===", 17)
    assert [(c.text, *c.span[1:3]) for c in first.constraints] == [
        ("1 == 1", 26, 3),
        ("2 == 2", 29, 4),
    ]
    assert (second.name, second.expected, second.constraints) == ("# 2 is a name", "", ())


@pytest.mark.parametrize("name", ["% of users", "%d formats", "| piped", "* starred", "where"])
def test_a_name_may_look_like_something_else(name):
    (found,) = cases_of(case("true", name=name, directives=["%require"]))
    assert (found.info.name, found.settings[REQUIRE]) == (name, True)


@pytest.mark.parametrize(
    "saved",
    [
        FULL.encode("utf-8-sig"),
        FULL.replace("\n", "\r\n").encode(),
        FULL.replace("\n", "\r\n", 12).encode("utf-8-sig"),
        f"{FULL}\n\n \n".encode(),
    ],
    ids=["bom", "crlf", "mixed", "blank-end"],
)
def test_a_file_as_people_save_it_means_the_same(saved):
    assert cases_of(saved) == cases_of(FULL)


UTF_16 = (
    "1:1: the file holds NUL bytes, so its encoding is UTF-16 or it is not text (save it as UTF-8)"
)

# fmt: off
MISTAKES = [
    (OK.encode("utf-16"), UTF_16),
    (OK.encode("utf-16-be"), UTF_16),
    (case("echo café").encode("cp1252"),
     "4:9: the file's encoding is not UTF-8 (byte 0xe9) (save it as UTF-8)"),
    (OK.replace("\n", "\r"), "1:1: lines end in CR alone (save with LF or CRLF)"),
    ("", "1:1: there is no '===' line in this file, so it holds no case"),
    (" ===\n a\n ===\n true\n ---\n", f"1:1: {NOT_ALONE}"),
    (" ===\n" + OK, f"1:2: {NOT_ALONE}"),
    (OK + " " + OK, f"8:1: {NOT_ALONE}"),
    (OK + "\ufeff" + OK,
     "8:1: the character U+FEFF ZERO WIDTH NO-BREAK SPACE keeps this line from being a delimiter"
     " (delete it, or type a plain space)"),
    (OK + OK.replace("===", "===\u00a0", 1),
     "8:4: the character U+00A0 NO-BREAK SPACE keeps this line from being a delimiter"
     " (delete it, or type a plain space)"),
    ("---\n" + OK, "1:1: '---' stands above the first case "
                   "(a case begins with '==='; a comment begins with '#')"),
    ("===\na\n====\ntrue\n---\n",
     f"3:1: delimiter length mismatch: expected 3 '=' characters but found 4 ({LENGTH_HINT})"),
    (OK + "=" + OK,
     f"8:1: delimiter length mismatch: expected 3 '=' characters but found 4 ({LENGTH_HINT})"),
    (OK + OK[1:],
     f"8:1: delimiter length mismatch: expected 3 '=' characters but found 2 ({LENGTH_HINT})"),
    ("===\na\n===\ntrue\n----\n",
     f"5:1: delimiter length mismatch: expected 3 '-' characters but found 4 ({LENGTH_HINT})"),
    (case("true", where=["true"]) + "====\n",
     f"10:1: delimiter length mismatch: expected 3 '=' characters but found 4 ({LENGTH_HINT})"),
    ("===\na\ntrue\n---\n", "1:1: this '===' opens a header that no '===' closes "
                            "(a case reads: ===, name, ===, command, ---, expected output)"),
    ("===\na\n===\ntrue\n" + OK, "3:1: no '---' follows this case's command "
     "(end the command with a line of '---', even if no output is expected)"),
    ("===\n\n===\ntrue\n---\n", "1:1: this case has no name (write it on the next line)"),
    ("===\n%skip\na\n===\ntrue\n---\n", "2:1: a directive stands where the name belongs "
                                        "(the name comes first, and directives below it)"),
    (case("true", directives=["more", "and more"]),
     f"3:1: stray text in a case's header ({HEADER_HINT})"),
    (case("true", directives=["skip(later)"]),
     "3:1: stray text in a case's header (did you mean '%skip'?)"),
    (case("true", directives=["| a |", "| 1 |"]), "3:1: a table needs '%each' above it"),
    (OK + "---\n* true\n", "9:1: 'where' is missing above the constraints"),
    (OK + "---\nWhere:\n* true\n",
     "9:1: stray text after the expected output (did you mean 'where'?)"),
    (OK + "---\nwhere\n- true\n- true\n", "10:1: stray text after the expected output (after a "
     "second '---' come 'where' and lines that begin with '*' or 'let';"
     " a comment begins with '#')"),
    (OK + "where\n# why\n\n* true\n", "warning 8:1: this 'where' is part of the expected output "
     "(put '---' on the line above if these are constraints)"),
    *((case("true", directives=[directive]) + OK.replace("===", "====").replace("---", "----"),
       "warning 1:1: this case's expected output holds another case "
       "(each delimiter of this file is 3 characters, at the start of a line)")
      for directive in ("%skip", "%xfail")),
    (case(""), "warning 1:1: this case has no command"),
    (case("a", "x\n<<a>> {{ a }}"), "7:7: 'a' is captured twice in one block "
     "(give each its own name, and compare them in a constraint)"),
    (case("a", "<<a: /(/>>"), "6:1: /(/ is not a regular expression: missing )"),
    (case("a", "a {{ n: nubmer }}"),
     "warning 6:3: there is no type 'nubmer', so 'n' takes anything (did you mean 'number'?)"),
    (case("a", "{{ width: 2 }} {{ top: y }}"), "warning 6:16: there is no type 'y', so 'top' takes "
     'anything (write <<"{{ top: y }}">> if this is literal text)'),
    (case("a", "<<token>>") + case("a", "x <<=tokn>>"),
     "13:6: nothing defines 'tokn' (did you mean 'token'?)"),
    (case("a", "<<xs>>") + case("a\n <<xs[role]>>"), "12:7: nothing defines 'role'"),
]

JSON_MISTAKES = [
    ([], '{"a": 1,\n"b"}', "8:1: the expected block is not JSON: Expecting ':' delimiter"),
    ([], "[NaN]", "7:1: the expected block is not JSON, which has no NaN"),
    ([], '{"a": 1, "a": 2}', "7:1: the expected JSON has the key 'a' twice"),
    ([], "{<<k>>: 1}", "7:1: a placeholder cannot capture a key of the expected JSON"),
    ([], "[" * 101 + "]" * 101, "7:1: the expected JSON is past the limit of 100 levels"),
    ([], "1e99999999999999999999", "7:1: a number is past the limit of 4,000 digits"),
    (["%http"], "200\n{", "9:1: the expected block is not JSON: "
                          "Expecting property name enclosed in double quotes"),
    *((["%http"], block, "8:1: the block of an '%http' case begins with the status")
      for block in ("{}", '{\n"a": 1\n}', "\n{}")),
]
# fmt: on


@pytest.mark.parametrize(("text", "message"), MISTAKES, ids=range(len(MISTAKES)))
def test_mistake(text, message):
    assert said(text) == [message]


@pytest.mark.parametrize(("more", "block", "message"), JSON_MISTAKES, ids=range(len(JSON_MISTAKES)))
def test_mistake_in_a_json_block(more, block, message):
    assert said(case("GET http://localhost/", block, directives=["%json", *more])) == [message]


def test_a_request_is_read_into_its_parts():
    command = "\nPOST http://localhost/<<$A>> HTTP/1.1\nX-A:  b: c \n \n{\n\n}"
    method, url, headers, body = cases_of(case(command, directives=["%http"]))[0].parsed
    assert (method, headers, body) == (("POST",), ((("X-A",), ("b: c",)),), ("{\n\n}",))
    assert (url[0], url[1].name) == ("http://localhost/", "$A")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("curl http://localhost/", "5:1: this is not a method in capitals and an http(s) URL"),
        ("GET /health", "5:1: this URL has no host (write it in full, or give a '%base URL')"),
        ('POST http://localhost/\nA: b\n{"a": 1}', "7:1: this is not a header"),
    ],
)
def test_mistake_in_a_request(command, message):
    (found,) = said(case(command, directives=["%http"]))
    assert found.startswith(message)
    assert "has no host" in found or "(a request reads: METHOD URL" in found


def test_a_let_stands_among_the_constraints_and_defines_its_name():
    lines = "---\nwhere\n  let twice = n * 2\n* twice > 0\nlet all[n] = twice\n"
    text = case("a", "<<n: int>>").rstrip() + f"\n{lines}" + case("b <<twice>> <<all>>")
    first, second = cases_of(text)
    assert [line.binds for line in first.text.constraints] == ["twice", "", "all"]
    assert (first.defines, first.extends) == ({"n", "twice", "all"}, {"all"})
    assert second.uses == {"twice", "all"}
    assert "nothing defines 'twice'" in said(text.replace("n * 2", "twice"))[0]
    assert "'where' is missing" in said(text.replace("where\n", ""))[0]
    assert "is part of the expected" in said(case("a", "b\nwhere\nlet c = 1"))[0]
    assert "cannot get a new value" in said("%port twice\n" + text)[0]
