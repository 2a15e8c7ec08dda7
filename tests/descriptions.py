"""Small API descriptions, and exchanges to hold to them."""

import json

from cctr.model.observation import Exchange, Message
from cctr.openapi.description import Description
from cctr.openapi.judge import judge
from cctr.openapi.overlay import Overlay

JSON = "application/json"


def loaded(document, beside=None, location="api.yaml", overlay=None):
    files = {location: document, **(beside or {})}

    def read(path):
        if path not in files:
            raise FileNotFoundError(2, "No such file or directory")
        return (files[path] if isinstance(files[path], str) else json.dumps(files[path])).encode()

    return Description(location, read, overlay and Overlay("known.yaml", overlay.encode()))


def excused(description, *arguments, version="1.0.0", **options):
    """What is still wrong with an exchange, once the actions that would excuse it are applied."""
    found = finding(description, *arguments, **options)
    excuses = [one for wrong in found.request + found.response for one in wrong.excuses]
    actions = dict.fromkeys(map(str, sorted(excuses, key=lambda one: one.turn)))
    overlay = "\n".join([f"overlay: {version}", "actions:", *actions])
    mended = loaded(description.root.value, overlay=overlay)
    return wrongs(mended, *arguments, **options) + mended.idle_actions


def unchecked(description):
    return sorted(remark.message for remark in description.unchecked)


def document(paths, version="3.0.3", **fields):
    return {"swagger" if version == "2.0" else "openapi": version, "paths": paths, **fields}


def content(schema, media=JSON):
    return {"content": {media: {"schema": schema}}}


def message(body=b"", **headers):
    """A body that is not bytes is sent as JSON."""
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    if isinstance(body, bytes):
        return Message(headers, body)
    return Message({"content-type": JSON, **headers}, json.dumps(body).encode())


def finding(description, request="GET /a", status=200, response=None, sent=None):
    method, target = request.split()
    url = f"http://127.0.0.1:1{target}"
    exchange = Exchange(method, url, sent or message(), status, response or message())
    return judge(description, exchange, with_request=200 <= status < 300)


def wrongs(description, *arguments, **options):
    found = finding(description, *arguments, **options)
    return [violation.message for violation in found.request + found.response]


def described(schema, version="3.0.3", **schemas):
    """`POST /a` takes the schema, and `GET /a` gives it."""
    if version == "2.0":
        takes, gives = (
            {"parameters": [{"in": "body", "name": "b", "schema": schema}]},
            {"schema": schema},
        )
    else:
        takes, gives = {"requestBody": content(schema)}, content(schema)
    item = {"get": {"responses": {"200": gives}}, "post": {**takes, "responses": {"200": {}}}}
    return loaded(document({"/a": item}, version, components={"schemas": schemas}))


def given(description, value):
    return wrongs(description, response=message(value))


def taken(description, value):
    return wrongs(description, "POST /a", sent=message(value))
