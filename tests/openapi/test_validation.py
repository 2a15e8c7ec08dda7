import pytest
from descriptions import (
    described,
    finding,
    given,
    message,
    taken,
    unchecked,
)

from cctr.openapi import validation
from cctr.openapi.documents import Flaw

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
    # Only Swagger says that it must not be sent.
    assert bool(taken(description, {"id": 1, "password": "p"})) == (version == "2.0")


@pytest.mark.parametrize(
    ("schema", "value", "is_taken"),
    [
        ({"allOf": [ref("Base"), {"required": ["id"]}]}, {}, True),
        ({"allOf": [ref("Base"), {"allOf": [{"required": ["id"]}]}]}, {}, True),
        ({"allOf": [ref("Base"), {"required": ["id", "name"]}]}, {}, False),
        ({"allOf": [{"items": ref("Base")}, {"items": {"required": ["id"]}}]}, [{}], True),
        ({"allOf": [ref("Base"), {"not": {"required": ["id"]}}]}, {}, True),
        ({"allOf": [ref("Base"), {"items": {"required": ["id"]}}]}, [{}], False),
    ],
)
def test_one_part_cannot_demand_what_another_makes_read_only(schema, value, is_taken):
    description = described(schema, Base={"properties": {"id": {"readOnly": True}}})
    assert (taken(description, value) == []) == is_taken


@pytest.mark.parametrize(
    ("version", "schema", "told"),
    [
        ("3.0.3", {"const": 1}, "schema/const is not checked, since version 3.0 has no such"),
        ("2.0", {"if": {}}, "schema/if is not checked"),
        ("3.0.3", {"exclusiveMinimum": 1}, "schema/exclusiveMinimum is not checked"),
        ("3.1.0", {"dependencies": {}}, "schema/dependencies is not checked"),
        ("3.0.3", ref("Any") | {"required": ["a"], "title": "a"}, "has 'required' beside a $ref"),
        ("3.0.3", {"format": "uri"}, "the format 'uri' is not checked"),
        ("3.0.3", {"pattern": "(?i)a"}, "schema/pattern is not a pattern of ECMA-262"),
        ("3.0.3", ref("Any") | {"nullable": True, "description": "a"}, ""),
        ("3.1.0", ref("Any") | {"required": ["a"], "const": 2}, ""),
    ],
)
def test_what_is_not_checked_is_told(version, schema, told):
    description = described(schema, version, Any={})
    assert given(description, 2) == []
    assert [told in remark for remark in unchecked(description)] == [True] * bool(told)
    assert not any(remark.is_slip for remark in description.unchecked)


@pytest.mark.parametrize(
    ("value", "is_right"),
    [
        ({"v": 1, "a": 0}, True),
        ({"v": 1, "b": 0}, False),
        ({"v": True, "b": 0}, True),
        ({"v": 3, "b": 0}, True),
        ({"v": 3}, False),
    ],
)
def test_a_discriminator_may_be_a_number(value, is_right):
    discriminator = {"propertyName": "v", "mapping": {"1": "A", "true": "B"}}
    schema = {"oneOf": [ref("A"), ref("B")], "discriminator": discriminator}
    description = described(schema, A={"required": ["a"]}, B={"required": ["b"]})
    assert (given(description, value) == []) == is_right


def test_a_discriminator_may_have_a_default():
    discriminator = {"propertyName": "v", "defaultMapping": "B"}
    schema = {"oneOf": [ref("A"), ref("B")], "discriminator": discriminator}
    description = described(schema, "3.2.0", A={}, B={"required": ["b"]})
    assert given(description, {"b": 0}) == given(description, {"v": "A"}) == []
    assert given(description, {"v": "C"}) == ["the response body: 'b' is a required property"]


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
    (found,) = finding(description, response=message({"kind": "Cat", "lives": "9"})).response
    assert found.message == 'the response body at $.lives: "9" is not of type integer'
    assert found.place == "api.yaml#/components/schemas/Cat/allOf/1/properties/lives/type"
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
    monkeypatch.setattr("cctr.syntax.schema_patterns.REGEX_SECONDS", 0.05)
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
