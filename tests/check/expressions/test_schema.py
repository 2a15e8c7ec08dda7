"""`conforms` against the jsonschema library, which reads the same files in its own way."""

import itertools
import json
import re

import jsonschema
import pytest
from referencing import Registry, Resource
from referencing.jsonschema import specification_with

from cctr.check.expressions.conformance import violations
from cctr.check.expressions.values import Wrong, parse_json
from cctr.model.observation import Refused
from cctr.syntax.schema_files import files_of

DRAFTS = {
    "3": "http://json-schema.org/draft-03/schema#",
    "4": "http://json-schema.org/draft-04/schema#",
    "6": "http://json-schema.org/draft-06/schema#",
    "7": "http://json-schema.org/draft-07/schema#",
    "2019": "https://json-schema.org/draft/2019-09/schema",
    "2020": "https://json-schema.org/draft/2020-12/schema",
}
# Each means something else in at least two drafts, or is where a validator of our own would slip.
BODIES = [
    {"type": "integer"},
    {"dependencies": {"card": ["cvv"]}},
    {"dependentRequired": {"card": ["cvv"]}},
    {"properties": {"card": {"required": True}}},
    {"required": ["card"]},
    {"minimum": 1, "exclusiveMinimum": True},
    {"exclusiveMinimum": 1},
    {"const": 1},
    {"enum": [1, [1]]},
    {"divisibleBy": 2},
    {"multipleOf": 0.5},
    {"extends": {"type": "string"}},
    {"items": [{"type": "string"}], "additionalItems": False},
    {"prefixItems": [{"type": "string"}], "items": False},
    {"contains": {"type": "string"}, "minContains": 2},
    {"uniqueItems": True},
    {"if": {"type": "string"}, "then": {"pattern": "^a"}},
    {"patternProperties": {"^c": {"type": "string"}}, "additionalProperties": False},
    {"allOf": [{"patternProperties": {"^ca": {}}}], "unevaluatedProperties": False},
    {
        "anyOf": [{"properties": {"card": {"type": "string"}}}, {"properties": {"cvv": {}}}],
        "not": {"properties": {"other": {}}, "required": ["none"]},
        "unevaluatedProperties": False,
    },
    {
        "if": {"properties": {"card": {"type": "string"}}},
        "then": {"$ref": "#/$defs/a"},
        "$defs": {"a": {"patternProperties": {"vv": {}}}},
        "unevaluatedProperties": {"type": "null"},
    },
    {"allOf": [{"unevaluatedProperties": True}], "unevaluatedProperties": False},
    {"definitions": {"a": {"type": "string"}}, "$ref": "#/definitions/a", "maxLength": 1},
    {"$defs": {"a": {"$anchor": "x", "type": "string"}}, "items": {"$ref": "#x"}},
    {"$recursiveAnchor": True, "items": {"$recursiveRef": "#"}, "type": "array"},
    {"$dynamicAnchor": "n", "items": {"$dynamicRef": "#n"}, "type": "array"},
]
VALUES = """1  1.0  1.5  2  1e2  true  null  "a"  "a\\n"  "ab"  []  [[]]  ["a"]  ["a", 1]  [1, 1.0]
{}  {"card": 1}  {"card": "x", "cvv": "y"}  {"other": 1}""".replace("\n", "  ").split("  ")


def reader(files):
    def read(path):
        if path not in files:
            raise Refused(f"cannot read {path}")
        return json.dumps(files[path])

    return read


def conforms(value, schema, files):
    return not violations(parse_json(value), schema, reader(files))


def outcome(decide, *args):
    try:
        return decide(*args)
    except (Wrong, jsonschema.SchemaError, jsonschema.exceptions._RefResolutionError):
        return "error"


def library(files, base):
    root = files["root.json"]
    kind = jsonschema.validators.validator_for(root)
    for schema in files.values():
        jsonschema.validators.validator_for(schema, kind).check_schema(schema)
    default = specification_with(root["$schema"])
    resources = [(base + name, Resource.from_contents(s, default)) for name, s in files.items()]
    return kind(root, registry=Registry().with_resources(resources))


def agree(files, base=""):
    """The number of different answers."""
    validator = outcome(library, files, base)
    answers = set()
    for value in VALUES[:1] if validator == "error" else VALUES:
        wanted = "error" if validator == "error" else outcome(validator.is_valid, json.loads(value))
        assert outcome(conforms, value, "root.json", files) == wanted, (files, value)
        answers.add(wanted)
    return len(answers)


@pytest.mark.parametrize("draft", DRAFTS)
def test_one_file(draft):
    telling = [agree({"root.json": {"$schema": DRAFTS[draft], **body}}) > 1 for body in BODIES]
    assert sum(telling) >= 7


@pytest.mark.parametrize(("outer", "inner"), list(itertools.product(DRAFTS, [*DRAFTS, None])))
def test_a_referenced_file_keeps_its_draft(outer, inner):
    root = {"$schema": DRAFTS[outer], "$ref": "other.json"}
    own = {"$schema": DRAFTS[inner]} if inner else {}
    bodies = [*BODIES[:3], BODIES[7], BODIES[22]]
    assert max(agree({"root.json": root, "other.json": own | body}) for body in bodies) > 1


@pytest.mark.parametrize("draft", DRAFTS)
@pytest.mark.parametrize(
    "reference",
    [
        "other.json",
        "https://example.com/v1/other.json",
        "/v1/other.json",
        "sub/third.json",
        "other.json#/definitions/a%20b",
        "https://example.com/v1/root.json#/definitions/own",
        "root.json#/definitions/own",
    ],
)
def test_references_count_from_the_id(draft, reference):
    files = {
        "root.json": {
            "$schema": DRAFTS[draft],
            "id" if draft in "34" else "$id": "https://example.com/v1/root.json",
            "definitions": {"own": {"type": "number"}},
            "items": {"$ref": reference},
        },
        "other.json": {"type": "string", "definitions": {"a b": {"type": "array"}}},
        "sub/third.json": {"$ref": "../other.json"},
    }
    assert agree(files, "https://example.com/v1/") == 2


@pytest.mark.parametrize("identity", ["urn:example:root", "root", "v1/root.json", "https://a.test"])
def test_a_file_beside_the_root_is_found_under_any_id(identity):
    files = {
        "s/root.json": {"$id": identity, "items": {"$ref": "other.json"}},
        "s/other.json": {"type": "string"},
    }
    assert [conforms(value, "s/root.json", files) for value in ('["a"]', "[1]")] == [True, False]


API = {
    "openapi": "3.1.0",
    "paths": {},
    "components": {
        "schemas": {
            "Id": {"type": "string"},
            "Client": {"properties": {"id": {"$ref": "#/components/schemas/Id"}}},
            "Broken": {"required": "id"},
        }
    },
}
FILES = {
    "api.json": API,
    "swagger.json": {"swagger": "2.0", "paths": {}},
    "wrapper.json": {"$ref": "api.json"},
    "client.json": {"$ref": "api.json#/components/schemas/Client"},
    "old.json": {"$schema": DRAFTS["7"], "definitions": {"a": {"dependencies": {"id": ["b"]}}}},
    "a#b.json": {"properties": {"id": {"type": "string"}}, "title": "x"},
    "future.json": {"$schema": "https://json-schema.org/draft/2099/schema"},
    "to-future.json": {"$ref": "future.json"},
    "inner.json": {"items": {"$schema": "mine"}},
    "far.json": {"$ref": "https://example.com/x.json"},
}


@pytest.mark.parametrize(
    ("schema", "good"),
    [
        ("api.json#/components/schemas/Client", '{"id": "a"}'),
        ("client.json", '{"id": "a"}'),
        ("old.json#/definitions/a", '{"id": 1, "b": 1}'),
        ("a#b.json", '{"id": "a"}'),
    ],
)
def test_a_pointer_picks_one_schema(schema, good):
    assert conforms(good, schema, FILES)
    assert not conforms('{"id": 1}', schema, FILES)


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ("api.json", "api.json is an OpenAPI description, not a schema"),
        ("api.json#", "api.json is an OpenAPI description"),
        ("swagger.json", "swagger.json is an OpenAPI description"),
        ("wrapper.json", "api.json is an OpenAPI description"),
        ("api.json#/components/schemas", "api.json#/components/schemas is not one schema"),
        ("api.json#/components/schemas/Broken", "Broken is not a JSON Schema"),
        ("api.json#/components/schemas/No", "api.json has nothing at #/components/schemas/No"),
        ("a#b.json#/title", "is not a JSON Schema"),
        ("old.json#/definitions", "old.json#/definitions is not one schema"),
        ("future.json", "future.json has the unknown dialect"),
        ("to-future.json", "future.json has the unknown dialect"),
        ("inner.json", 'inner.json has the unknown dialect "mine"'),
        ("far.json", "which cannot be read"),
    ],
)
def test_what_is_no_schema_accepts_nothing(schema, cause):
    with pytest.raises(Wrong, match=re.escape(cause)):
        conforms("{}", schema, FILES)


def test_a_multiple_is_exact():
    files = {"price.json": {"multipleOf": 0.01}}
    verdicts = [conforms(value, "price.json", files) for value in ("19.99", "2.0", "1e40", "0.001")]
    assert verdicts == [True, True, True, False]


SLOW = "^(a|aa)+$"


@pytest.mark.parametrize("draft", ["2019", "2020"])
@pytest.mark.parametrize(
    "body",
    [
        {"propertyNames": {"pattern": SLOW}},
        {"patternProperties": {SLOW: {}}},
        {"additionalProperties": False, "patternProperties": {SLOW: {}}},
        {"unevaluatedProperties": False, "patternProperties": {SLOW: {}}},
    ],
)
def test_every_pattern_has_a_time_limit(monkeypatch, draft, body):
    monkeypatch.setattr("cctr.syntax.schema_patterns.REGEX_SECONDS", 0.01)
    files = {"root.json": {"$ref": "x.json"}, "x.json": {"$schema": DRAFTS[draft], **body}}
    with pytest.raises(Wrong, match="ran past the limit"):
        conforms(json.dumps({"a" * 36 + "!": 1}), "root.json", files)


@pytest.mark.parametrize("draft", DRAFTS)
def test_a_pattern_is_one_of_ecma_262_in_every_file_and_draft(draft):
    inner = {"$schema": DRAFTS[draft], "pattern": r"^\p{Lu}\d$"}
    files = {"root.json": {"$ref": "x.json"}, "x.json": inner}
    for name in files:
        verdicts = [conforms(json.dumps(text), name, files) for text in ("É1", "É1\n", "É١")]
        assert verdicts == [True, False, False]


def test_other_users_of_the_library_keep_its_own_patterns():
    schema = {"$schema": DRAFTS["7"], "pattern": r"^\d$"}
    assert not conforms('"1\\n"', "root.json", {"root.json": schema})
    assert jsonschema.validators.validator_for(schema) is jsonschema.Draft7Validator
    assert jsonschema.Draft7Validator(schema).is_valid("1\n")


def test_a_changed_file_is_read_again():
    files = {"root.json": {"$ref": "x.json"}}
    assert outcome(conforms, "1", "root.json", files) == "error"
    assert conforms("1", "root.json", files | {"x.json": {}})
    assert not conforms("1", "root.json", files | {"x.json": {"type": "string"}})


def test_the_files_are_those_that_are_really_referred_to():
    files = {
        "s/root.json": {
            "$id": "https://example.com/v1/root.json",
            "properties": {"enum": {"$ref": "a%20b.json"}, "x": {"$ref": "gone.json"}},
            "anyOf": [{"$ref": "https://example.com/v1/sub/c.json#/$defs/c"}],
            "const": {"$ref": "data.json"},
        },
        "s/a b.json": {"$ref": "root.json"},
        "s/sub/c.json": {"$defs": {"c": {"$dynamicRef": "../../d.json"}}},
        "d.json": {},
        "s/data.json": {},
    }
    found = files_of("s/root.json", reader(files))
    assert sorted(found) == ["d.json", "s/a b.json", "s/root.json", "s/sub/c.json"]
    assert files_of("s/none.json#/a", reader(files)) == []
