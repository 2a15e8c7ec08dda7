"""On generated schemas, a body gets the answer that openapi-schema-validator gives it."""

import random

import openapi_schema_validator as library
import pytest
from descriptions import described, excused, given, message, taken
from jsonschema import validators
from running import IS_SOAK

LEAVES = [
    *({"type": name} for name in ("string", "integer", "number", "boolean")),
    {"type": "string", "minLength": 1, "pattern": "^a"},
    {"type": "string", "format": "date"},
    {"type": "integer", "format": "int32", "minimum": 1},
    {"type": "number", "maximum": 1.5},
]
SCALARS = [None, "", "a", "2024-02-30", "2024-02-29", 0, 1, 2**31, 1.5, True]


def any_schema(rng, version, depth=2):
    kind = rng.choice(["leaf", "array", "object", "object", "combined"]) if depth else "leaf"
    if kind == "combined":
        parts = [any_schema(rng, version, depth - 1) for _ in range(2)]
        return {rng.choice(["allOf", "anyOf", "oneOf"]): parts}
    if kind == "array":
        schema = {"type": "array", "items": any_schema(rng, version, depth - 1), "maxItems": 1}
    elif kind == "object":
        schema = {
            "type": "object",
            "properties": {name: any_field(rng, version, depth - 1) for name in "ab"},
            "required": rng.sample("ab", rng.randint(1, 2)),
            "additionalProperties": rng.random() < 0.5,
        }
    else:
        schema = dict(rng.choice(LEAVES))
    if rng.random() < 0.3:
        schema |= {"type": [schema["type"], "null"]} if version == "3.1.0" else {"nullable": True}
    return schema


def any_field(rng, version, depth):
    """The library has no direction for 3.1."""
    schema = any_schema(rng, version, depth)
    if version == "3.0.3" and "type" in schema and rng.random() < 0.4:
        schema[rng.choice(["readOnly", "writeOnly"])] = True
    return schema


def any_value(rng, schema):
    """Mostly of the schema's shape, so that its inner keywords decide."""
    parts = schema.get("allOf") or schema.get("anyOf") or schema.get("oneOf")
    if parts:
        return any_value(rng, rng.choice(parts))
    if "items" in schema and rng.random() < 0.8:
        return [any_value(rng, schema["items"]) for _ in range(rng.randint(0, 2))]
    if "properties" in schema and rng.random() < 0.8:
        fields = {name: any_value(rng, part) for name, part in schema["properties"].items()}
        kept = {name: value for name, value in fields.items() if rng.random() < 0.7}
        return kept | ({"c": 1} if rng.random() < 0.2 else {})
    return rng.choice(SCALARS)


# It refuses what is readOnly in a request, which the specification only advises against.
REQUEST_30 = validators.extend(library.OAS30WriteValidator, {"readOnly": lambda *_: None})


@pytest.mark.parametrize(
    ("version", "judge", "oracle", "formats"),
    [
        ("3.0.3", given, library.OAS30ReadValidator, library.oas30_format_checker),
        ("3.0.3", taken, REQUEST_30, library.oas30_format_checker),
        ("3.1.0", given, library.OAS31Validator, library.oas31_format_checker),
    ],
    ids=["3.0 response", "3.0 request", "3.1"],
)
def test_a_body_gets_the_librarys_answer(version, judge, oracle, formats):
    rng, answers = random.Random(0), []
    for _ in range(400 if IS_SOAK else 40):
        schema = any_schema(rng, version)
        description, theirs = described(schema, version), oracle(schema, format_checker=formats)
        for value in (any_value(rng, schema) for _ in range(8)):
            found = judge(description, value)
            assert (not found) == theirs.is_valid(value), (schema, value, found)
            answers.append(not found)
    assert 0.1 < sum(answers) / len(answers) < 0.9


@pytest.mark.parametrize("version", ["2.0", "3.0.3", "3.1.0"])
def test_the_actions_that_would_excuse_a_body_do(version):
    rng, tried = random.Random(1), 0
    for _ in range(2000 if IS_SOAK else 60):
        schema = any_schema(rng, version)
        description, value = described(schema, version), any_value(rng, schema)
        if given(description, value):
            tried += 1
            assert excused(description, response=message(value)) == [], (schema, value)
    assert tried > 20
