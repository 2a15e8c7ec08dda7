import pytest
from descriptions import content, document, finding, loaded, message, wrongs

from cctr.openapi.files import DESCRIPTION_BYTES, Flaw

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
    assert finding(description, response=message([1, "2"])).response == [
        ('the response body at $[1]: "2" is not of type integer', "my types.yaml#/B/type")
    ]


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
