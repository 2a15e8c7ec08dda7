import pytest
from descriptions import (
    described,
    finding,
    given,
    message,
    taken,
)

from cctr.openapi import validation
from cctr.openapi.files import Flaw

TEXT = {"type": "string"}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


@pytest.mark.parametrize(
    ("version", "schema", "right", "wrong"),
    [
        ("3.0.3", TEXT, "", None),
        ("3.0.3", TEXT | {"nullable": True}, None, 1),
        ("3.0.3", {"allOf": [ref("Text")], "nullable": True}, None, 1),
        ("3.0.3", ref("Text") | {"maxLength": 1}, "void beside a reference", None),
        ("3.0.3", {"minimum": 1, "exclusiveMinimum": True}, 2, 1),
        ("3.0.3", {"multipleOf": 0.01}, 19.99, 19.999),
        ("3.0.3", {"format": "date-time"}, "2024-01-01T00:00:00Z", "2024-01-01"),
        ("3.0.3", {"format": "int32"}, 5, 2**31),
        ("3.1.0", {"format": "int64"}, -(2**63), -(2**63) - 1),
        ("3.0.3", {"items": False}, [], [1]),
        ("3.0.3", TEXT | {"dependencies": {"a": {"$ref": "nowhere.json"}}}, "", {"a": 1}),
        ("3.0.3", {"pattern": r"^\p{L}+$"}, "é", "1"),
        ("3.0.3", {"properties": {"id": TEXT, "$ref": TEXT}}, {"id": "a"}, {"$ref": 1}),
        ("3.0.3", {"additionalProperties": False}, {}, {"a": 1}),
        ("2.0", TEXT | {"x-nullable": True}, None, 1),
        ("2.0", ref("Text") | {"x-nullable": True}, None, 1),
        ("2.0", {"type": ["string", "null"]}, None, 1),
        ("3.1.0", {"type": ["string", "null"]}, None, 1),
        ("3.1.0", TEXT | {"nullable": True}, "", None),
        ("3.1.0", ref("Text") | {"maxLength": 1}, "a", "ab"),
        ("3.1.0", {"$ref": "#text"}, "a", 1),
        ("3.1.0", {"exclusiveMinimum": 1}, 2, 1),
        ("3.1.0", {"prefixItems": [{"const": 1}], "items": False}, [1], [1, 2]),
        ("3.1.0", ref("Tree") | {"unevaluatedProperties": False}, {"name": "a"}, {"nme": "a"}),
        (
            "3.0.3",
            ref("Tree"),
            {"kids": [{"kids": [{"name": "a"}]}]},
            {"kids": [{"kids": [{"name": 1}]}]},
        ),
    ],
)
def test_dialects(version, schema, right, wrong):
    tree = {"properties": {"name": TEXT, "kids": {"items": ref("Tree")}}}
    description = described(schema, version, Text=TEXT | {"$anchor": "text"}, Tree=tree)
    assert given(description, right) == taken(description, right) == []
    assert len(given(description, wrong)) == len(taken(description, wrong)) == 1


@pytest.mark.parametrize("version", ["2.0", "3.0.3", "3.1.0"])
def test_read_only_and_write_only(version):
    properties = {"id": ref("Id"), "password": TEXT | {"writeOnly": True}}
    schema = {"required": ["id", "password"], "properties": properties}
    description = described(schema, version, Id={"readOnly": True})
    assert given(description, {"id": 1}) == taken(description, {"password": "p"}) == []
    assert given(description, {}) == ["the response body: 'id' is a required property"]
    assert taken(description, {}) == ["the request body: 'password' is a required property"]
    assert given(description, {"id": 1, "password": "hunter2"}) == [
        "the response body at $.password: it is writeOnly, and must not be in a response"
    ]
    # 3.1 lets a server pass over a readOnly property.
    assert bool(taken(description, {"id": 1, "password": "p"})) == (version != "3.1.0")


@pytest.mark.parametrize("version", ["3.0.3", "3.1.0"])
def test_a_discriminator_chooses_among_schemas_that_extend_it(version):
    discriminator = {"propertyName": "kind", "mapping": {"hound": "Dog"}}
    description = described(
        ref("Pet"),
        version,
        Pet={"oneOf": [ref("Cat"), ref("Dog")], "discriminator": discriminator},
        Cat={"allOf": [ref("Pet"), {"properties": {"lives": {"type": "integer"}}}]},
        Dog={"required": ["bark"]},
        Anything={},
    )
    assert given(description, {"kind": "Cat", "lives": 9, "bark": 1}) == []
    assert given(description, {"kind": "hound", "bark": 1}) == []
    assert finding(description, response=message({"kind": "Cat", "lives": "9"})).response == [
        (
            'the response body at $.lives: "9" is not of type integer',
            "api.yaml#/components/schemas/Cat/allOf/1/properties/lives/type",
        )
    ]
    for wrong in ({"kind": "hound"}, {"kind": "Anything"}, {"kind": ["Cat"]}, {}, 1):
        assert given(description, wrong)


@pytest.mark.parametrize(
    ("version", "stated"), [("2.0", "kind"), ("3.0.3", {"propertyName": "kind"})]
)
def test_a_discriminator_of_a_parent_brings_in_its_heir(version, stated):
    description = described(
        ref("Pet"),
        version,
        Pet={"required": ["kind"], "discriminator": stated},
        Cat={"allOf": [ref("Pet"), {"required": ["lives"]}]},
        Lion={"allOf": [ref("Cat"), {"required": ["mane"]}]},
        Stone={"required": ["weight"]},
    )
    for right in ({"kind": "Pet"}, {"kind": "Cat", "lives": 9}, {"kind": "Stone"}):
        assert given(description, right) == []
    assert given(description, {"kind": "Lion", "lives": 9}) == [
        "the response body: 'mane' is a required property"
    ]


def test_a_long_chain_of_references_is_read():
    chain = {f"S{n}": {"properties": {"next": ref(f"S{n + 1}")}} for n in range(3000)}
    assert given(described(ref("S0"), **chain), {"next": {}}) == []


def test_a_schema_that_branches_without_end_meets_the_limit(monkeypatch):
    monkeypatch.setattr(validation, "JUDGING_SECONDS", 0.05)
    doubling = {f"S{n}": {"allOf": [ref(f"S{n + 1}")] * 2} for n in range(40)}
    with pytest.raises(Flaw, match="ran past the limit"):
        given(described(ref("S0"), **doubling, S40={}), 1)


def test_a_pattern_has_a_time_limit(monkeypatch):
    monkeypatch.setattr(validation, "REGEX_SECONDS", 0.05)
    with pytest.raises(Flaw, match="pattern ran past the limit"):
        given(described({"pattern": "^(a|aa)+$"}), "a" * 80 + "b")


@pytest.mark.parametrize(
    ("version", "word"), [("2.0", "'x-nullable: true'"), ("3.0.3", "'nullable: true'")]
)
def test_nulls_are_told_once_and_hide_no_other_drift(version, word):
    description = described({"items": {"additionalProperties": TEXT}}, version)
    other, nulls = given(description, [{"a": None}] * 20 + [{"b": None}, {"c": 1}])
    assert other == "the response body at $[21].c: 1 is not of type string"
    assert nulls == (
        "the response body at $[0].a, $[20].b: null is not allowed; "
        f"a field that may be null needs {word}"
    )
