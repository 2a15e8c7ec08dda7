"""What each kind of placeholder takes."""

import pytest
from inprocess import failures, judged

from cctr.check.context import Deadline
from cctr.check.matching.matcher import match
from cctr.model.document import Capture, Kind
from cctr.model.plan import Binding

LONG = "x" * 5000


def captured(block, output, **options):
    judgement = judged(block, output, **options)
    return None if judgement.misses else {n: v.text for n, v in judgement.captures.items()}


# fmt: off
TAKES = [
    ("a {{ x }} c", "a b\nb c", {"x": "b\nb"}),
    ("a <<x>> c", "a  c", {"x": ""}),
    ("<<x>>-<<y>>", "a-b-c", {"x": "a", "y": "b-c"}),
    ("<<x>><<y>>", "ab", {"x": "", "y": "ab"}),
    ("<<x>>-1", "a-1-1", {"x": "a-1"}),
    ("<<x>>aa<<n: int>>", "aaa1", {"x": "a", "n": "1"}),
    ("<<x>> <<n: int>> <<y>>.", "a b 1 c.", {"x": "a b", "n": "1", "y": "c"}),
    ("<<x: string>>", "", {"x": ""}),
    ("ab<<x>>bc", "abc", None),
    ("a<<x>>", "ba", None),
    ("<<x>>a", "ab", None),
    ("<<x>>.*", "ab", None),
    ("<<n: number>>", "-12.50", {"n": "-12.50"}),
    ("<<n: number>><<x>>", "12.5s", {"n": "12.5", "x": "s"}),
    ("<<n: number>>.", "12.", {"n": "12"}),
    ("<<n: number>>.5", "12.5", {"n": "12"}),
    ("<<n: number>>0", "10", {"n": "1"}),
    ("<<x>><<n: number>>", "1.2.3", {"x": "1.", "n": "2.3"}),
    ("<<n: number>>5", "1.5", None),
    ("<<n: number>>1", "-1", None),
    *(("<<n: number>>", text, None) for text in ("", "1.", ".5", "+1", "1e3", "٣", "1 ", "-")),
    ("<<n: int>>", "-7", {"n": "-7"}),
    ("<<n: int>>", "7.5", None),
    ("<<x: line>>\n<<y: line>>", "a b", None),
    ("<<x: line>>\n<<y: line>>", "\na b", {"x": "", "y": "a b"}),
    ("<<x: line>> <<y: line>>", "a b c", {"x": "a", "y": "b c"}),
    ("<<x>> <<y: line>>", "a b\nc d", {"x": "a b\nc", "y": "d"}),
    ("<<x: line>>", "a\nb", None),
    ("<<x: word>><<y>>", "ab c", {"x": "a", "y": "b c"}),
    ("<<x>><<y: word>>", "ab cd", {"x": "ab ", "y": "cd"}),
    ("<<x>>,<<y: word>>", "a,b,c d,e", {"x": "a,b,c d", "y": "e"}),
    *(("<<x: word>>", text, None) for text in ("", "a b", "a\nb", "a\u00a0b")),
    ("<<x: /[a-c]+/>>", "abc", {"x": "abc"}),
    ("<<x: /a|ab/>>c", "abc", {"x": "ab"}),
    ("id <<x: /^a{2}$/>>.", "id aa.", {"x": "aa"}),
    ("<<x: /a+/>><<y>>", "aab", {"x": "a", "y": "ab"}),
    ("<<x: /x+y/>><<y>>", f"{LONG}y{LONG}", {"x": f"{LONG}y", "y": LONG}),
    (r"<<x: /x+\B(?!$)y/>><<y>>", "x" * 99 + "yz", {"x": "x" * 99 + "y", "y": "z"}),
    ("<<x: /a/>>", "ab", None),
    ("<<x: /a/>>", "ba", None),
    ("<<x: json string>>!", '"a\\n\\"b"!', {"x": 'a\n"b'}),
    ("<<x: json string>>!", f'"{LONG}"!', {"x": LONG}),
    ("<<x: json string>>", '"' + "\\ud83d\\ude00" * 50 + '"', {"x": "😀" * 50}),
    ("<<x: json bool>> <<y: json bool>>", "true false", {"x": "true", "y": "false"}),
    ("<<x: json array>>]", '["]",\n[]]]', {"x": '["]",\n[]]'}),
    ("<<x: json array>>", f"[{'false,' * 999}1]", {"x": f"[{'false,' * 999}1]"}),
    ("<<x>>\n<<y: json object>>", '{no}\n{"a": {}}', {"x": "{no}", "y": '{"a": {}}'}),
    *((f"<<x: json {kind}>>", text, None) for kind, text in [
        ("string", "a"), ("string", '"a'), ("bool", "null"), ("bool", "1"), ("array", "{}"),
        ("array", "[1,]"), ("array", "[NaN]"), ("object", "[]"), ("object", '{"a": 1'),
    ]),
    ("a\n<<x: optional>>\nb", "a\nb", {"x": None}),
    ("a\n<<x: optional>>\nb", "a\nc\nb", {"x": "c"}),
    ("a\n<<x: optional>>\nb", "a\n\nb", {"x": ""}),
    ("a\n<<x: optional>>\nb", "a\nc\nd\nb", None),
    ("a\n<<x: optional>>", "a", {"x": None}),
    ("a\n<<x: optional number>>", "a\n1", {"x": "1"}),
    ("a\n<<x: optional number>>", "a\nb", None),
    ("<<x: optional string>>", "", {"x": None}),
    ("<<x: optional>>\n<<y>>", "", {"x": None, "y": ""}),
    ("<<x: optional>>\n<<y>>", "\na", {"x": None, "y": "\na"}),
    ("<<x: optional>>\n<<y: optional>>\nz", "1\nz", {"x": "1", "y": None}),
    ("<<x: optional int>>\n<<y: optional>>\nz", "a\nz", {"x": None, "y": "a"}),
    ("a\n  <<x: optional>> \nb", "a\n  c \nb", {"x": "c"}),
    ("a\n  <<x: optional>>\nb", "a\nb", {"x": None}),
    ("a\n  <<x: optional>>\nb", "a\nc\nb", None),
    ("a<<x: optional>>", "a", {"x": None}),
    ("a<<x: optional>>", "ab", {"x": "b"}),
    ("a<<x: optional>>\nb", "b", None),
    ("<<x: optional>>a\nb", "b", None),
    ("<<n: int>><<x: optional>>\nb", "1\nb", {"n": "1", "x": None}),
    ("a<<x: optional int>>b", "ab", {"x": None}),
    ("a<<x: optional line>>b", "ab", {"x": None}),
    ("a<<x: optional int>>b", "a1b", {"x": "1"}),
    ("a<<x: optional int>>b", "acb", None),
    ('<<"{{ x }}">> <<"a\\nb">>', "{{ x }} a\nb", {}),
    ('<<"{{ x }}">>', "y", None),
    *((text, text, {}) for text in ("cout << x >> y", "{{ w: a[0], h: 2 }}", "<<a b>>", "<<a >>")),
    ("<<a >>", "b", None),
    ("{{ x: json thing }}", "1", None),
    ("{{{ x }}} <<<y>>>", "{1} <2>", {"x": "1", "y": "2"}),
    ("{{ n: nubmer }}", "abc", {"n": "abc"}),
]
# fmt: on


@pytest.mark.parametrize(("block", "output", "values"), TAKES, ids=lambda value: str(value)[:40])
def test_placeholders(block, output, values):
    assert captured(block, output) == values


def test_a_capture_keeps_its_type():
    captures = judged("<<a>> <<b: int>> <<c: optional json string>>", "1 2 ").captures
    assert captures == {
        "a": Binding("1"),
        "b": Binding("2", Kind.INT),
        "c": Binding(None, Kind.JSON_STRING),
    }


@pytest.mark.parametrize(
    ("block", "output", "passes"),
    [
        ("<<=id>>", "{{ x }}", True),
        ("<<=id>>", "other", False),
        (
            "<<=page.a>> <<page.a[0]>> <<=page[key][-1]>>",
            '[1.50,{"z":1,"b":"é"}] 1.50 {"z":1,"b":"é"}',
            True,
        ),
        ("<<=none>>", "null", True),
        ("<<unknown.a>>", "<<unknown.a>>", True),
    ],
)
def test_earlier_values_stand_for_their_text(block, output, passes):
    page = '{"a": [1.50, {"z": 1, "b": "é"}]}'
    earlier = {"id": "{{ x }}", "page": page, "key": "a", "none": Binding(None)}
    assert (captured(block, output, earlier=earlier) == {}) is passes


def test_a_part_that_does_not_exist_fails_the_case():
    (found,) = failures("<<=page.b>>", "", earlier={"page": '{"a": 1}'})
    assert found.message == '<<=page.b>> has no value: key not found: b; keys that exist: ["a"]'


def test_a_regex_placeholder_that_would_never_end_is_stopped(monkeypatch):
    monkeypatch.setattr("cctr.check.matching.matcher.REGEX_SECONDS", 0.02)
    for pattern in ("(a|a)+", "(?=a)(a|a)+"):
        (found,) = failures(f"<<x: /{pattern}/>>", "a" * 60 + "b")
        assert found.message == f"/{pattern}/ ran past the limit of 20ms"


@pytest.mark.parametrize("kind", ["string", "line", "word", "int", "number", "optional"])
@pytest.mark.parametrize("gap", [" ", "\n"])
def test_the_search_for_a_match_that_is_not_there_stays_linear(monkeypatch, kind, gap):
    """Steps are counted, since time would depend on the machine."""
    steps = []
    monkeypatch.setattr(Deadline, "check", lambda _: steps.append(1))
    block = gap.join(f"<<v{n}: {kind}>>" for n in range(5))
    assert captured(f"<<first>>{block}<<end: json bool>>", gap.join(["1"] * 300)) is None
    assert 0 < len(steps) < 6 * (5 + 2) * 300


def test_placeholders_that_take_anything_search_the_output_once(monkeypatch):
    steps = []
    monkeypatch.setattr(Deadline, "check", lambda _: steps.append(1))
    for kind in ("string", "line"):
        block = " ".join(f"<<v{n}: {kind}>>" for n in range(50))
        assert captured(f"{block} <<end: json bool>>", "a " * 300) is None
    assert len(steps) < 2 * 4 * (50 + 300)


def test_a_regex_is_sought_and_not_tried_at_every_place():
    parts = [Capture("log", Kind.STRING), Capture("id", Kind.REGEX, pattern="cl_[0-9]+")]
    assert match(parts, "some log line\n" * 400_000 + "cl_1")["id"].text == "cl_1"


@pytest.mark.parametrize(("block", "output", "wanted"), [
    (r"<<a>>-<<b: /^[0-9]+$/>>", "x-y-12", {"a": "x-y", "b": "12"}),
    (r"<<a>>-<<b: /\bz\b/>>z", "x-zz", {"a": "x", "b": "z"}),
    (r"<<a>>-<<b: optional /[0-9]+/>>!", "x-!", {"a": "x", "b": None}),
    (r"<<a>>-<<b: optional int>>!", "x-!", {"a": "x", "b": None}),
    (r"<<a>>-<<b: /[0-9]+/>>!", "x-y!", None),
    (r"<<a: /x+(?<=xxx)y/>>", f"{LONG}y", {"a": f"{LONG}y"}),
    (r"<<a: /(?=.*y)x+y/>>", f"{LONG}y", {"a": f"{LONG}y"}),
    ("<<a: optional int>>-<<b>>", "-x", {"a": None, "b": "x"}),
    ("<<a: optional int>>\nb\n<<c>>", "b\nx", {"a": None, "c": "x"}),
    ("<<a: optional line>>\nb", "\nb", {"a": "", }),
    ("<<a>>-<<b: word>>-<<c: int>>", "x-y z-w-1", {"a": "x-y z", "b": "w", "c": "1"}),
    ("<<a>><<b: number>>.5", "x1.2.5", {"a": "x", "b": "1.2"}),
    ("<<a>><<b: number>>!", "12.3.4!", {"a": "12.", "b": "3.4"}),
])  # fmt: skip
def test_no_shortcut_of_the_search_loses_a_match(block, output, wanted):
    assert captured(block, output) == wanted
