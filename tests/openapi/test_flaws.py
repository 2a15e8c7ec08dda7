"""However a description is damaged, judging by it gives a finding or a flaw, and no other error."""

import copy
import random
from contextlib import suppress

import pytest
from descriptions import content, document, finding, loaded, message
from running import IS_SOAK

from cctr.openapi.documents import Flaw

JUNK = [
    None,
    True,
    0,
    -1.5,
    "",
    "x",
    "#/",
    "{",
    "//[",
    [],
    [1],
    [[]],
    [{}],
    {},
    {"a": 1},
    {"$ref": "#"},
]
ITEM = {
    "type": "object",
    "required": ["kind"],
    "properties": {
        "kind": {"type": "string", "enum": ["Item"], "pattern": "I", "format": "email"},
        "n": {"type": "number", "minimum": 0, "multipleOf": 0.5, "readOnly": True},
        "all": {"type": "array", "items": {"$ref": "#/definitions/Item"}, "maxItems": 2},
    },
    "additionalProperties": {"not": {"type": "boolean"}},
}
CHOICE = {
    "oneOf": [{"$ref": "#/definitions/Item"}],
    "discriminator": {"propertyName": "kind", "mapping": {"other": "Item"}},
}
NUMBERS = {"type": "array", "items": {"type": "integer", "enum": [1]}}
KEY = {"key": {"type": "apiKey", "in": "header", "name": "K"}}
OPERATION = {
    "parameters": [
        {"name": "id", "in": "path", "required": True, "schema": {"enum": [1]}},
        {
            "name": "q",
            "in": "query",
            "style": "form",
            "explode": False,
            "schema": NUMBERS,
            **NUMBERS,
        },
        {"name": "o", "in": "query", "schema": ITEM},
        {"name": "b", "in": "body", "schema": ITEM},
    ],
    "requestBody": content(CHOICE),
    "responses": {
        "200": {**content(CHOICE), "schema": ITEM, "headers": {"N": {"schema": NUMBERS}}}
    },
}
TOP = {
    "info": {"title": "T"},
    "servers": [
        {"url": "{root}/{v}", "variables": {"root": {"default": "http://h"}, "v": {"enum": ["v"]}}}
    ],
    "basePath": "/v",
    "produces": ["application/json"],
    "security": [{"key": []}],
    "securityDefinitions": KEY,
    "components": {"securitySchemes": KEY},
    "definitions": {"Item": ITEM},
}


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], list | dict):
            yield from places(value[key])


@pytest.mark.parametrize("version", ["2.0", "3.0.3", "3.1.0"])
def test_no_damage_gives_a_traceback(version):
    whole = document({"/a/{id}": {"put": OPERATION}}, version, **TOP)
    body = message({"kind": "Item", "n": 1, "all": [{"kind": 1}], "x": True}, n="1", k="1")
    chance, judged = random.Random(version), 0
    for _ in range(5000 if IS_SOAK else 400):
        damaged = copy.deepcopy(whole)
        owner, key = chance.choice(list(places(damaged)))
        owner[key] = chance.choice(JUNK)
        with suppress(Flaw):
            found = finding(loaded(damaged), "PUT /v/a/1?q=1,2&n=1", response=body, sent=body)
            judged += bool(found.call)
    assert judged > 100
