import pytest
from descriptions import content, document, excused, finding, loaded, message, unchecked, wrongs

from cctr.model.observation import Message

INTEGER = {"type": "integer"}
INTEGERS = {"type": "array", "items": INTEGER}
OBJECT = {"type": "object", "required": ["n"], "properties": {"n": INTEGER}}
FREE_FORM = {"type": "object", "additionalProperties": INTEGER}
NESTED = {"properties": {"o": OBJECT, "all": INTEGERS, "os": {"type": "array", "items": OBJECT}}}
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
    assert not wrong or excused(answering(_200=content(OBJECT, media)), response=response) == []


@pytest.mark.parametrize(
    ("stated", "value", "is_right"),
    [
        ("application/json; version=1", "one", True),
        ("application/json; version=1", "two", False),
        ('application/json;charset=utf-8;Version="2"', "two", True),
        ("application/json; version=3", "two", False),
        ("application/json", "one", True),
        ("application/json", "two", True),
        ("application/json", "three", False),
    ],
)
def test_the_parameters_of_a_media_type_choose_its_schema(stated, value, is_right):
    described = {
        "application/json; version=1": {"schema": {"enum": ["one"]}},
        "application/json; version=2; charset=UTF-16": {"schema": {"enum": ["two"]}},
    }
    found = wrongs(
        answering(_200={"content": described}), response=message(value, content_type=stated)
    )
    assert (found == []) == is_right


@pytest.mark.parametrize(
    ("media", "schema", "body", "is_told"),
    [
        ("application/xml", OBJECT, b"<a/>", True),
        ("application/json", OBJECT, None, True),
        ("application/jsonl", INTEGERS, b"[1]\n[2]\n", True),
        ("text/csv", {"type": "string"}, b"a,b", False),
        ("image/png", {"type": "string", "format": "binary"}, b"PNG", False),
    ],
)
def test_a_body_that_is_not_read_is_told(media, schema, body, is_told):
    description = answering(_200=content(schema, media))
    assert wrongs(description, response=Message({"content-type": media}, body)) == []
    assert len(unchecked(description)) == is_told


@pytest.mark.parametrize(
    ("media", "body"),
    [
        ("application/jsonl", b'{"n": 1}\n%s\n'),
        ("application/json-seq", b'\x1e{"n":\n1}\n\x1e%s\n'),
    ],
)
def test_each_item_of_a_sequence_has_the_item_schema(media, body):
    response = {"content": {media: {"$ref": "#/components/mediaTypes/Items"}}}
    shared = {"mediaTypes": {"Items": {"itemSchema": OBJECT}}}
    description = operation({"responses": {"200": response}}, "3.2.0", components=shared)
    assert wrongs(description, response=message(body % b'{"n": 2}', content_type=media)) == []
    assert wrongs(description, response=message(body % b"{}", content_type=media)) == [
        "the response body at $[1]: 'n' is a required property"
    ]


def test_swagger_names_its_content_types_apart():
    description = operation(
        {"responses": {"200": {"schema": OBJECT}}}, "2.0", produces=["application/json"]
    )
    assert wrongs(description, response=message({"n": 1})) == []
    for wrong in (
        message({"n": 1}, content_type="text/plain"),
        message(b"a", content_type="text/html"),
    ):
        assert wrongs(description, response=wrong)
        assert excused(description, response=wrong) == []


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
        ({"schema": OBJECT, "explode": False}, "p=n,1", "p=n,1,m"),
        ({"schema": OBJECT, "style": "spaceDelimited"}, "p=n%201", "p=n%20x"),
        ({"schema": FREE_FORM}, "page=4&size=50", "page=4&size=x"),
        ({"schema": {"type": "object"}}, "anything=1", ""),
        ({"schema": NESTED, "style": "deepObject"}, "p[o][n]=1", "p[o][n]=x"),
        ({"schema": NESTED, "style": "deepObject"}, "p[o][n]=1", "p[o][n]=1&p[o]=1"),
        ({"schema": NESTED, "style": "deepObject"}, "p[all][]=1&p[all][]=2", "p[all][]=x"),
        ({"schema": NESTED, "style": "deepObject"}, "p[os][0][n]=1", "p[os][0][n]=1&p[os][1][m]=1"),
        ({"schema": INTEGER, "allowEmptyValue": True}, "p=", "p=x"),
        ({"schema": INTEGER | {"readOnly": True}}, "p=1", "p="),
        (INTEGER | {"allowEmptyValue": True, "readOnly": True}, "p", "p=x"),
        (INTEGERS | {"items": INTEGER | {"readOnly": True}}, "p=1", "p=x"),
        (content(OBJECT), 'p={"n":1}', "p={}"),
        ({"in": "querystring", **content(OBJECT, FORM)}, "n=1", "n=x"),
        ({"in": "querystring", **content(OBJECT)}, "%7B%22n%22%3A1%7D", ""),
        (INTEGERS, "p=1,2", "p=1,x"),
        (INTEGERS | {"collectionFormat": "multi"}, "p=1&p=2", "p=1,2"),
    ],
)
def test_query_parameters(parameter, right, wrong):
    version = "2.0" if "type" in parameter else "3.2.0"
    description = operation(
        {"parameters": [{"name": "p", "in": "query", "required": True, **parameter}]}, version
    )
    assert wrongs(description, f"GET /a?{right}") == []
    assert len(wrongs(description, f"GET /a?{wrong}")) == 1
    assert wrongs(description, f"GET /a?{wrong}", 400) == []
    assert excused(description, f"GET /a?{wrong}") == []


def test_a_free_form_object_leaves_other_parameters_and_keys_alone():
    parameters = [
        {"name": "rest", "in": "query", "schema": FREE_FORM},
        {"name": "sort", "in": "query", "schema": {"type": "string"}},
    ]
    schemes = {"key": {"type": "apiKey", "in": "query", "name": "k"}}
    fields = {"parameters": parameters, "security": [{"key": []}]}
    description = operation(fields, components={"securitySchemes": schemes})
    assert wrongs(description, "GET /a?sort=name&k=abc&page=1") == []


@pytest.mark.parametrize(
    ("style", "explode", "texts"),
    [
        ("simple", False, ("1", "1,2", "n,1,m,2")),
        ("simple", True, ("1", "1,2", "n=1,m=2")),
        ("label", False, (".1", ".1,2", ".n,1,m,2")),
        ("label", False, (".1", ".1.2", ".n.1.m.2")),
        ("label", True, (".1", ".1.2", ".n=1.m=2")),
        ("matrix", False, (";p=1", ";p=1,2", ";p=n,1,m,2")),
        ("matrix", True, (";p=1", ";p=1;p=2", ";n=1;m=2")),
    ],
)
def test_path_parameters(style, explode, texts):
    values = (1, [1, 2], {"n": 1, "m": 2})
    for schema, value, text in zip((INTEGER, INTEGERS, FREE_FORM), values, texts, strict=True):
        parameter = {"name": "p", "in": "path", "style": style, "explode": explode}
        parameter["schema"] = schema | {"enum": [value]}
        description = operation({"parameters": [parameter]}, path="/a/{p}")
        assert wrongs(description, f"GET /a/{text}") == []
        assert wrongs(description, f"GET /a/{text}x")


@pytest.mark.parametrize(("version", "is_held"), [("2.0", True), ("3.0.3", False)])
def test_only_swagger_has_a_parameter_for_authorization(version, is_held):
    parameter = {"name": "Authorization", "in": "header", "required": True}
    description = operation({"parameters": [parameter]}, version)
    assert wrongs(description, sent=message(authorization="a")) == []
    assert (
        wrongs(description) == ["the request lacks the required header 'authorization'"] * is_held
    )
    assert len(unchecked(description)) == (not is_held)


def test_headers_and_cookies_of_the_request():
    parameters = [
        {"name": "N", "in": at, "required": True, "schema": INTEGER} for at in ("header", "cookie")
    ]
    description = operation({"parameters": parameters})
    assert wrongs(description, sent=message(n="1", cookie="a=b; N=2")) == []
    assert len(wrongs(description, sent=message(n="x", cookie="n=2"))) == 2


def multipart(value, name="n"):
    head = f'--b\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n'
    body = head.encode() + value + b"\r\n--b--\r\n"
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


def test_the_name_of_a_field_may_be_any_text():
    schema = {"required": ["größe"], "properties": {"größe": {"enum": ["weiß"]}}}
    description = operation({"requestBody": content(schema, "*/*")})
    assert wrongs(description, sent=multipart("weiß".encode(), "größe")) == []
    assert wrongs(description, sent=message(b"gr%C3%B6%C3%9Fe=wei%C3%9F", content_type=FORM)) == []


@pytest.mark.parametrize(
    ("schema", "encoding", "right", "wrong"),
    [
        (NESTED, {"style": "deepObject"}, "f[o][n]=1", "f[o][n]=x"),
        (INTEGERS, {"style": "deepObject"}, "f[]=1&f[]=2", "f[0]=x"),
        (INTEGERS, {"explode": False}, "f=1,2", "f=1,x"),
        (INTEGERS, {"style": "pipeDelimited"}, "f=1|2", "f=1,2"),
        (OBJECT, {"style": "form"}, "n=1", "n=x"),
        (FREE_FORM, {"explode": True}, "a=1&b=2", "a=x"),
        (INTEGERS, {"contentType": "application/json"}, "f=[1,2]", 'f=["1"]'),
        ({"enum": ["a"]}, {"contentType": "application/json"}, 'f="a"', 'f="b"'),
        (OBJECT, {}, 'f={"n":1}', "f={}"),
    ],
)
def test_the_encoding_of_a_form(schema, encoding, right, wrong):
    properties = {"f": schema, "word": {"type": "string"}}
    whole = {"required": ["f", "word"], "properties": properties, "additionalProperties": False}
    media = {"schema": whole, "encoding": {"f": encoding}}
    description = operation({"requestBody": {"content": {FORM: media}}})
    found = [
        wrongs(description, sent=message(f"word=a&{body}".encode(), content_type=FORM))
        for body in (right, wrong)
    ]
    assert list(map(len, found)) == [0, 1], found


@pytest.mark.parametrize("version", ["2.0", "3.2.0"])
@pytest.mark.parametrize(
    ("request_line", "status"),
    [("GET /a/1", 200), ("GET /a/1?k=1", 201), ("PUT /a/1", 200), ("GET /it's", 302)],
)
def test_an_operation_a_status_and_credentials_can_be_excused(version, request_line, status):
    schemes = {"key": {"type": "apiKey", "in": "query", "name": "k"}}
    top = {"securityDefinitions": schemes, "components": {"securitySchemes": schemes}}
    description = operation({}, version, "/a/{id}", security=[{"key": []}], **top)
    assert wrongs(description, request_line, status)
    assert excused(description, request_line, status) == []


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
