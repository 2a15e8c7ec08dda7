import pytest

from cctr.openapi.yaml_text import parse_yaml


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("200: x", {"200": "x"}),
        (
            "{on: off, true: no, null: 1.10, 1.10: y}",
            {"on": "off", "true": "no", "null": 1.1, "1.10": "y"},
        ),
        (
            "[2024-01-01, 12:30, 012, 1_000, =, .inf]",
            ["2024-01-01", "12:30", "012", "1_000", "=", ".inf"],
        ),
        (
            "[1, -2, 1e3, 0.5, '1', !!str 1, true, ~, 'null']",
            [1, -2, 1000.0, 0.5, "1", "1", True, None, "null"],
        ),
        ("a: &x {b: 1, c: 1}\nd: {c: 2, <<: *x}", {"a": {"b": 1, "c": 1}, "d": {"b": 1, "c": 2}}),
        ("a: &x {b: 1, c: 1}\nd: {<<: *x, c: 2}", {"a": {"b": 1, "c": 1}, "d": {"b": 1, "c": 2}}),
        ("\ufeff---\r\na: |\r\n  1\r\n---\r\n", {"a": "1\n"}),
    ],
)
def test_yaml_means_what_json_would(text, value):
    assert repr(sorted(parse_yaml(text.encode()), key=str)) == repr(sorted(value, key=str))
    assert parse_yaml(text.encode()) == value


@pytest.mark.parametrize("character", "\uffff\ufffe\x7f\x85\x9f\u2028")
@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_a_string_may_hold_any_character_but_the_first_controls(character, quote):
    text = f"[¡-{character}]\U0010fffd"
    assert parse_yaml(f"pattern: {quote}^{text}{quote}".encode()) == {"pattern": f"^{text}"}


def test_utf_16_is_read():
    assert parse_yaml("a: é".encode("utf-16")) == {"a": "é"}


GROWING = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (GROWING.encode(), "aliases pass the limit of 1,000,000 values"),
        (b"[" * 300 + b"]" * 300, "deeper than the limit of 200"),
        (b"[" * 100_000, "line 1: "),
        (b"a: &a [*a]", r"line 1: the alias \*a"),
        (b"a: 1\n\tb: 2", "line 2: "),
        (b"a: 1\n---\nb: 2", "line 2: it holds several YAML documents"),
        (b"[a]: 1", "a key is not a string"),
        (b"required: [a]\ntype: object\nrequired: [b]", "line 3: the key 'required' stands twice"),
        (b"\x89PNG\x00", "line 1: it is not text"),
        (b"a: 1\nb: caf\xe9", "line 2: it is not text in UTF-8"),
        ("é: 1\n\nb: \x1b".encode(), "line 3: it has a control character"),
    ],
    ids=range(11),
)
def test_what_is_refused(content, cause):
    with pytest.raises(ValueError, match=cause):
        parse_yaml(content)
