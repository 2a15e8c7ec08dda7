"""The reader of shell text gives each part of a script at its offset."""

import random
import subprocess

import pytest
from running import IS_SOAK

from cctr.syntax.shell import Quoting, read


@pytest.mark.parametrize(
    ("text", "quoting"),
    [
        ("a @", "NONE"), ("a '@'", "SINGLE"), ("a $'\\'@'", "ANSI"), ('a "\'@"', "DOUBLE"),
        ('a "$(b @)"', "NONE"), ('a "$(case-convert) @"', "DOUBLE"), ("a # '\nb @", "NONE"),
        ('"$(case a in a) b;; esac) @"', "DOUBLE"), ('"$(echo case) @"', "DOUBLE"),
        ("a # @", "COMMENT"), ("a#@", "NONE"), ("$((1 + @))", "ARITHMETIC"),
        ("$((a @) | b)", "NONE"), ('"${a:-\'@\'}"', "DOUBLE"), ('"${a#@}"', "NONE"),
        ('"${a#\'@\'}"', "SINGLE"), ('"`a \\"@\\"`"', "DOUBLE"), ("`a \\\"@\\\"`", "NONE"),
        ("a <<E\n'@\nE", "DOCUMENT"), ("a <<'E'\n$(@\nE", "LITERAL_DOCUMENT"),
        ("a <<E\n\\\nE\n@\nE", "DOCUMENT"), ("a <<E <<'F'\n$(b)\nE\n@\nF", "LITERAL_DOCUMENT"),
        ("a=(b # '\n@)", "NONE"), ("$(a <<E\n'\nE)@", "NONE"),
        # Only zsh takes these.
        ('"$(for a (b c) d) @"', "DOUBLE"), ("{ a } always { b '@' }", "SINGLE"),
        ('"$(if [[ a ]] { b }) @"', "DOUBLE"), ('"$(ls *(.) a(N)) @"', "DOUBLE"),
    ],
)  # fmt: skip
def test_quoting(text, quoting):
    assert read(text).quoting_at(text.index("@")) is Quoting[quoting]


@pytest.mark.parametrize(
    ("text", "is_arithmetic"),
    [
        ('[[ "$(grep -c @ f)" -eq 1 ]]', False), ("[[ @ -eq 1 ]]", True), ("[ @ -eq 1 ]", False),
        ("curl -d user[@]=1", False), ("a[@]=1", True), ("declare -A a=([@]=1)", False),
        ("$(( ${a#@} ))", False), ("$(( ${a:-@} ))", True), ("echo let a=@", False),
    ],
)  # fmt: skip
def test_arithmetic(text, is_arithmetic):
    assert read(text.replace("@", "x")).is_arithmetic(text.index("@")) == is_arithmetic


def test_assignments():
    script = read(
        "a='1 2' b=$x run c=3; export d=\"\\$\" e $f; for g in h; do read -rp i j; done\n"
        "echo k=1 '${l:=1}' ${m:=1} $(n+=1); printf -v o p; local -n q=r"
    )
    assert {(each.name, each.value) for each in script.assignments} == {
        ("a", "1 2"), ("d", "$"), ("q", "r"), *((name, None) for name in ["", *"begjmno"])
    }  # fmt: skip
    assert [word.text for word in script.expansions] == ["x", "f", "m"]
    assert all(script.text[each.start] in (each.name, "$", "q") for each in script.assignments)


def test_calls_and_functions():
    script = read("f() { A=1 command 'c'd 2>&1 x; }; function g { $(exit); } # trap\necho exec")
    assert script.functions == ["f", "g"]
    assert [call.name for call in script.calls] == ["cd", "", "exit", "echo"]
    assert [word.text for word in script.calls[0].arguments] == ["x"]


@pytest.mark.parametrize(
    ("text", "bodies"),
    [
        ("cat <<E>>log\na\nE", ["a\n"]), ("cat 3<<-'A B'\n\ta\n\tA B\nb", ["\ta\n"]),
        ("cat <<E", [None]), ("echo <<id>>", [None]), ("cat <<E\n E", [None]),
        ("echo '<<a' \"<<b\" $((1 << c)) <<<d \\<<e # <<f", []), ("((a << b))", []),
    ],
)  # fmt: skip
def test_here_documents(text, bodies):
    script = read(text)
    assert [each.end and text[each.start : each.end] for each in script.documents] == bodies
    assert all(script.document_at(text.index("<<")) is each for each in script.documents)


PIECES = [
    *"'\"`\\(){};&|<>#$!= \n\n", "$(", "${", "$((", "))", "<<E", "\nE\n", "a", " b ", "a=(", "[[ ",
    " ]]", "if ", "; then ", "; fi", "for a in b", "; do ", "; done", "case a in ", ";;", " esac",
    "f()", "function ", "while ", "{ ", "; }", "read -", "export ", "a[", "]",
]  # fmt: skip


def test_any_text_is_read_and_what_bash_takes_is_understood():
    chance = random.Random(1)
    texts = ["".join(chance.choices(PIECES, k=chance.randint(1, 9))) for _ in range(3000)]
    for text in texts:
        starts = [stretch.start for stretch in read(text).stretches]
        assert starts == sorted(starts), text
    # bash looks inside most of these only when it runs them.
    plain = [
        text for text in texts if not any(map(text.__contains__, ("`", "((", "<<", "{", "a[")))
    ]
    for text in plain[: 1500 if IS_SOAK else 150]:
        checked = subprocess.run(["bash", "-nc", "--", text], capture_output=True, check=False)
        assert read(text).is_understood or checked.returncode or checked.stderr, text
