import pytest
from descriptions import content, document, finding, loaded, message, wrongs

from cctr.openapi.documents import DESCRIPTION_BYTES, Flaw

GET = {"get": {"responses": {"200": {}}}}


def name_of(description, request):
    endpoint, _ = description.find(*request.split())
    return endpoint and endpoint.name


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not an API description"),
        ("<html></html>", "not an API description"),
        ('{"type": "object"}', "not an API description"),
        ("openapi: 4.0.0", "is of version 4.0.0"),
        ("openapi: 3.0\npaths: {}", "describes no operation"),
        ("swagger: 2.0\npaths: [a]", "api.yaml#/paths is not an object"),
        ('{"openapi": "3.0.0",\n"paths": {"a" "b"}}', "line 2"),
        (" " * (DESCRIPTION_BYTES + 1), "larger than the limit of 32 MiB"),
    ],
    ids=range(8),
)
def test_what_is_no_description_is_refused(text, cause):
    with pytest.raises(Flaw, match=cause):
        loaded(text)


@pytest.mark.parametrize(
    ("request_line", "name"),
    [
        ("GET /items/mine", "GET /items/mine"),
        ("GET /items/7", "GET /items/{id}"),
        ("DELETE /items/mine", "DELETE /items/{id}"),
        ("GET /items/a%2Fb", "GET /items/{id}"),
        ("GET /items/a.b.json", "GET /items/{id}.json"),
        ("GET /items/a/b", None),
        ("GET /items/", None),
        ("PUT /items/7", None),
    ],
)
def test_the_most_concrete_path_is_taken(request_line, name):
    paths = {"/items/{id}": GET | {"delete": {}}, "/items/{id}.json": GET, "/items/mine": GET}
    assert name_of(loaded(document(paths)), request_line) == name


@pytest.mark.parametrize(
    ("server", "inside", "outside"),
    [
        ({"url": "https://api.example.test/v1/"}, "/v1/a", "/a"),
        ({"url": "/v1"}, "/v1/a", "/v11/a"),
        ({"url": "https://api.example.test"}, "/a", "/v1/a"),
        (
            {"url": "{scheme}://{host}:{port}/{v}", "variables": {"v": {"enum": ["v1", "v2"]}}},
            "/v2/a",
            "/v3/a",
        ),
        ({"url": "/{tenant}", "variables": {"tenant": {"default": "demo"}}}, "/acme/a", "/a"),
        (
            {"url": "{root}/v1", "variables": {"root": {"default": "http://h/api"}}},
            "/api/v1/a",
            "/v1/a",
        ),
    ],
)
def test_paths_lie_below_a_server(server, inside, outside):
    for fields in (
        {"paths": {"/a": GET}, "servers": [server]},
        {"paths": {"/a": GET | {"servers": [server]}}},
    ):
        description = loaded(document(**fields))
        assert name_of(description, f"GET {inside}") == "GET /a"
        assert name_of(description, f"GET {outside}") is None


def test_paths_lie_below_the_base_path():
    description = loaded(document({"/a": GET, "/": GET}, "2.0", basePath="/api"))
    names = [name_of(description, f"GET {path}") for path in ("/api/a", "/api", "/a")]
    assert names == ["GET /a", "GET /", None]


def test_a_description_in_several_files():
    beside = {
        "paths/a.yaml": {"get": {"responses": {"200": content({"$ref": "../my%20types.yaml#/A"})}}},
        "my types.yaml": {"A": {"items": {"$ref": "#/B"}}, "B": {"type": "integer"}},
    }
    description = loaded(document({"/a": {"$ref": "paths/a.yaml"}}), beside)
    assert wrongs(description, response=message([1])) == []
    (wrong,) = finding(description, response=message([1, "2"])).response
    assert wrong.message == 'the response body at $[1]: "2" is not of type integer'
    assert wrong.place == "my types.yaml#/B/type"


INTEGER = {"type": "integer"}


@pytest.mark.parametrize(
    ("reference", "schemas"),
    [
        ("https://a.test/n", {"N": {"$id": "https://a.test/n", **INTEGER}}),
        ("urn:example:n", {"N": {"$id": "urn:example:n", **INTEGER}}),
        ("n", {"N": {"$id": "n", **INTEGER}}),
        (
            "https://a.test/s/a",
            {
                "A": {"$id": "https://a.test/s/a", "$ref": "../n#/$defs/n"},
                "N": {"$id": "https://a.test/n", "$defs": {"n": INTEGER}},
            },
        ),
        ("urn:a", {"A": {"$id": "urn:a", "$ref": "#/$defs/n", "$defs": {"n": INTEGER}}}),
        ("urn:a", {"A": {"$id": "urn:a", "$ref": "#/components/schemas/N"}, "N": INTEGER}),
        (
            "urn:a",
            {
                "Other": {"$anchor": "n", "type": "string"},
                "A": {"$id": "urn:a", "$ref": "#n", "$defs": {"n": {"$anchor": "n", **INTEGER}}},
            },
        ),
        ("https://a.test/api#/components/schemas/N", {"N": INTEGER}),
    ],
)
def test_a_reference_follows_the_id_of_a_schema_and_of_the_document(reference, schemas):
    paths = {"/a": {"get": {"responses": {"200": content({"$ref": reference})}}}}
    top = {"components": {"schemas": schemas}, "$self": "https://a.test/api"}
    description = loaded(document(paths, "3.2.0", **top))
    assert wrongs(description, response=message(1)) == []
    assert wrongs(description, response=message("1")) == [
        'the response body: "1" is not of type integer'
    ]


def test_version_3_2_has_more_methods():
    item = {"query": {}, "additionalOperations": {"COPY": {}}, **GET}
    names = {
        version: [one.name for one in loaded(document({"/a": item}, version)).api.operations]
        for version in ("3.1.1", "3.2.0")
    }
    assert names == {"3.1.1": ["GET /a"], "3.2.0": ["QUERY /a", "GET /a", "COPY /a"]}


@pytest.mark.parametrize(
    ("location", "reference"),
    [
        ("api.yaml", "http://127.0.0.1:1/b.json"),
        ("api.yaml", "//127.0.0.1/b.json"),
        ("http://127.0.0.1:1/api.json", "b.json"),
        ("http://127.0.0.1:1/api.json", "file:///b.json"),
    ],
)
def test_no_reference_is_fetched(location, reference):
    paths = {"/a": {"get": {"responses": {"200": content({"$ref": reference})}}}}
    description = loaded(document(paths), {reference: {}}, location)
    with pytest.raises(Flaw, match="nothing is fetched"):
        finding(description, response=message({}))


@pytest.mark.parametrize(
    "item",
    [
        {"$ref": "missing.yaml"},
        {"$ref": "#/paths/~1b"},
        {"get": "text"},
        {"get": {"responses": []}},
        {"get": {"parameters": [{"name": "x"}], "responses": {"200": {}}}},
        {"get": {"security": [{"nothing": []}], "responses": {"200": {}}}},
        {"get": {"responses": {"200": {"$ref": "#/nothing"}}}},
        *(
            {"get": {"responses": {"200": content(schema)}}}
            for schema in (
                {"$ref": "#/nothing"},
                {"type": "strng"},
                {"minLength": "two"},
                {"pattern": "("},
                {"enum": "a, b"},
                {
                    "allOf": [
                        {"$ref": "#/paths/~1b/get/responses/200/content/application~1json/schema"}
                    ]
                },
                "string",
            )
        ),
    ],
)
def test_a_flaw_fails_only_its_own_operation(item):
    description = loaded(document({"/a": GET, "/b": item}))
    assert len(description.api.operations) == 2
    assert wrongs(description, "GET /a") == []
    with pytest.raises(Flaw):
        finding(description, "GET /b", response=message("a"))


def test_an_api_is_the_same_wherever_it_was_read():
    here, there = (
        loaded(document({"/a": GET}), location=at).api for at in ("a.yaml", "http://h:2/")
    )
    assert here == there
    assert here.key != loaded(document({"/b": GET})).api.key
