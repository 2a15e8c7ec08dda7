import pytest
from descriptions import content, document, finding, loaded, message, wrongs

from cctr.model.exchange import Message

INTEGER = {"type": "integer"}
INTEGERS = {"type": "array", "items": INTEGER}
OBJECT = {"type": "object", "required": ["n"], "properties": {"n": INTEGER}}
FORM = "application/x-www-form-urlencoded"


def operation(fields, version="3.0.3", path="/a", **top):
    return loaded(document({path: {"get": {"responses": {"200": {}}, **fields}}}, version, **top))


def answering(**responses):
    return operation({"responses": {key.lstrip("_"): value for key, value in responses.items()}})


@pytest.mark.parametrize(
    ("status", "fails"), [(200, False), (201, True), (302, True), (404, False), (500, False)]
)
def test_only_a_refusal_may_be_undescribed(status, fails):
    assert bool(wrongs(answering(_200={}), status=status)) == fails
    assert finding(answering(_200={}), status=status).call.status == status


@pytest.mark.parametrize(("status", "fails"), [(200, True), (302, True), (404, False)])
def test_an_undescribed_operation_must_be_refused(status, fails):
    wrong = "the description has no such operation; the nearest is GET /a"
    assert wrongs(answering(default={}), "GET /aa", status) == [wrong] * fails


def test_the_closest_status_describes_the_response():
    constants = {key: content({"enum": [key]}) for key in ("404", "4xx", "default")}
    for status, key in ((404, "404"), (400, "4xx"), (200, "default")):
        assert wrongs(answering(**constants), status=status, response=message(key)) == []
        assert wrongs(answering(**constants), status=status, response=message("other"))


@pytest.mark.parametrize(
    ("media", "response", "wrong"),
    [
        ("application/json", message({"n": 1}, content_type="Application/JSON; charset=utf-8"), ""),
        (
            "application/json",
            message(b"{}", content_type="text/html"),
            "the content type text/html",
        ),
        ("application/json", message(b"{}"), "no content type"),
        ("application/json", message(), "has no body"),
        ("application/json", message(b"", content_type="application/json"), "is not JSON"),
        (
            "application/json",
            message(b'{"n": NaN}', content_type="application/json"),
            "is not JSON",
        ),
        (
            "application/*",
            message({}, content_type="application/problem+json"),
            "'n' is a required",
        ),
        ("*/*", message(b"<p>Oops", content_type="text/html"), "is not of type object"),
        ("application/xml", message(b"<a/>", content_type="application/xml"), ""),
        ("text/event-stream", Message({"content-type": "text/event-stream"}, None), ""),
    ],
)
def test_the_body_and_its_type(media, response, wrong):
    found = wrongs(answering(_200=content(OBJECT, media)), response=response)
    assert [wrong in text for text in found] == [True] * bool(wrong)


def test_swagger_names_its_content_types_apart():
    description = operation(
        {"responses": {"200": {"schema": OBJECT}}}, "2.0", produces=["application/json"]
    )
    assert wrongs(description, response=message({"n": 1})) == []
    assert wrongs(description, response=message({"n": 1}, content_type="text/plain"))


def test_headers_of_the_response():
    headers = {"X-Left": {"required": True, "schema": INTEGER}, "X-Other": {"schema": INTEGER}}
    description = answering(_200={"headers": headers})
    assert wrongs(description, response=message(x_left="3")) == []
    assert wrongs(description) == ["the response lacks the required header 'x-left'"]
    assert wrongs(description, response=message(x_left="3", x_other="many")) == [
        "the response's header 'x-other': \"many\" is not of type integer"
    ]


@pytest.mark.parametrize(
    ("parameter", "right", "wrong"),
    [
        ({"schema": INTEGER | {"maximum": 5}}, "p=5", "p=6"),
        ({"schema": INTEGER}, "p=-1&other=x", "other=1"),
        ({"schema": INTEGER}, "p=1", "p=x&p=1"),
        ({"schema": {"type": "boolean"}}, "p=true", "p=yes"),
        ({"schema": {"type": "string", "minLength": 2}}, "p=12", "p="),
        ({"schema": {"enum": [1, 2]}}, "p=1", "p=3"),
        ({"schema": {"anyOf": [INTEGER, {"type": "null"}]}}, "p=1", "p=x"),
        ({"schema": INTEGERS}, "p=1&p=2", "p=1,2"),
        ({"schema": INTEGERS, "explode": False}, "p=1,2", "p=1,x"),
        ({"schema": INTEGERS, "style": "pipeDelimited"}, "p=1|2", "p=1,2"),
        ({"schema": OBJECT, "style": "deepObject", "explode": True}, "p[n]=1", "p[n]=x"),
        ({"schema": OBJECT}, "n=1", "n=x"),
        ({"schema": OBJECT, "explode": False}, "p=n,1", "p=n,x"),
        (content(OBJECT), 'p={"n":1}', "p={}"),
        (INTEGERS, "p=1,2", "p=1,x"),
        (INTEGERS | {"collectionFormat": "multi"}, "p=1&p=2", "p=1,2"),
    ],
)
def test_query_parameters(parameter, right, wrong):
    version = "2.0" if "type" in parameter else "3.1.0"
    description = operation(
        {"parameters": [{"name": "p", "in": "query", "required": True, **parameter}]}, version
    )
    assert wrongs(description, f"GET /a?{right}") == []
    assert len(wrongs(description, f"GET /a?{wrong}")) == 1
    assert wrongs(description, f"GET /a?{wrong}", 400) == []


@pytest.mark.parametrize(
    ("style", "right"), [("simple", "1,2"), ("label", ".1.2"), ("matrix", ";p=1,2")]
)
def test_path_parameters(style, right):
    parameter = {"name": "p", "in": "path", "style": style, "schema": INTEGERS}
    description = operation({"parameters": [parameter]}, path="/a/{p}")
    assert wrongs(description, f"GET /a/{right}") == []
    assert wrongs(description, f"GET /a/{right}x")


def test_headers_and_cookies_of_the_request():
    parameters = [
        {"name": "N", "in": at, "required": True, "schema": INTEGER} for at in ("header", "cookie")
    ]
    description = operation({"parameters": parameters})
    assert wrongs(description, sent=message(n="1", cookie="a=b; N=2")) == []
    assert len(wrongs(description, sent=message(n="x", cookie="n=2"))) == 2


def multipart(value):
    body = b'--b\r\nContent-Disposition: form-data; name="n"\r\n\r\n%s\r\n--b--\r\n' % value
    return message(body, content_type="multipart/form-data; boundary=b")


@pytest.mark.parametrize("version", ["2.0", "3.0.3"])
def test_forms(version):
    body = {
        "required": True,
        "content": {m: {"schema": OBJECT} for m in (FORM, "multipart/form-data")},
    }
    field = {"name": "n", "in": "formData", "required": True, **INTEGER}
    description = operation(
        {"parameters": [field]} if version == "2.0" else {"requestBody": body}, version
    )
    for right in (message(b"n=1", content_type=FORM), multipart(b"1")):
        assert wrongs(description, sent=right) == []
    for wrong in (
        message(b"n=x", content_type=FORM),
        multipart(b"x"),
        message({"n": 1}),
        message(),
    ):
        assert len(wrongs(description, sent=wrong)) == 1


def test_a_server_that_lets_in_a_request_without_credentials():
    schemes = {
        "token": {"type": "http", "scheme": "Bearer"},
        "key": {"type": "apiKey", "in": "query", "name": "k"},
    }
    top = {"security": [{"token": []}, {"key": []}], "components": {"securitySchemes": schemes}}
    description = operation({}, **top)
    assert wrongs(description, sent=message(authorization="Bearer a")) == []
    assert wrongs(description, "GET /a?k=1") == wrongs(description, status=401) == []
    assert wrongs(description, sent=message(authorization="Basic a")) == [
        "the request lacks the required credentials: "
        "the header 'authorization' (bearer), or the query parameter 'k'"
    ]
    assert wrongs(operation({"security": []}, **top)) == []
    assert wrongs(operation({"security": [{"key": []}, {}]}, **top)) == []


def test_each_way_to_bring_credentials_is_named_once():
    keys = {"a": "Authorization", "b": "K", "c": "K"}
    schemes = {name: {"type": "apiKey", "in": "header", "name": key} for name, key in keys.items()}
    schemes |= {"basic": {"type": "basic"}, "q": {"type": "apiKey", "in": "query", "name": "t"}}
    ways = [{"basic": []}, {"a": []}, {"b": []}, {"c": []}, {"q": [], "b": []}]
    assert wrongs(operation({}, "2.0", security=ways, securityDefinitions=schemes)) == [
        "the request lacks the required credentials: the header 'authorization' or 'k', "
        "or the query parameter 't' and the header 'k'"
    ]


def forge():
    paths = [
        *("/repos/{repo}", "/repos/{repo}/branches/{branch}", "/repos/{repo}/issues/{n}"),
        *("/repos/{repo}/files/{filepath}", "/repos/{repo}/files/{filepath}/history"),
        *("/repos/{repo}/keys/{key_id}", "/users/{name}", "/users/search"),
    ]
    number = {"name": "n", "in": "path", "schema": INTEGER}
    get = {"parameters": [number], "responses": {"200": {}}}
    return loaded(document({path: {"get": get} for path in paths}, servers=[{"url": "/v1"}]))


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("files/docs/deep/a.md", "files/{filepath}"),
        ("files/a/history", "files/{filepath}/history"),
        ("branches/fix/typo", "branches/{branch}"),
        ("branches/main/", None),
        ("secrets", None),
        ("issues/1/comments", None),
        ("keys/k1/owner", None),
    ],
)
def test_a_last_parameter_of_free_text_may_take_several_segments(path, name):
    found = finding(forge(), f"GET /v1/repos/r/{path}")
    assert found.is_described == bool(name) == (not found.request)
    assert not name or found.subject == f"GET /repos/{{repo}}/{name}"


def test_the_refusal_of_a_longer_path_covers_nothing():
    assert finding(forge(), "GET /v1/users/bob/typo", 404).call is None
    assert finding(forge(), "GET /v1/users/bob", 404).call


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/v1/repos/a-long-name-of-a-repository/isues/1", "/repos/{repo}/issues/{n}"),
        ("/v1/user/somebody", "/users/{name}"),
        ("/v1/user/search", "/users/search"),
        ("/repos/r/keys/1", "/repos/{repo}/keys/{key_id}"),
    ],
)
def test_the_nearest_operation_does_not_depend_on_the_values(path, name):
    assert wrongs(forge(), f"GET {path}")[0].endswith(f"the nearest is GET /v1{name}")
