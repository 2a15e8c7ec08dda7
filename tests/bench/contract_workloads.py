"""What it costs to hold requests to a description."""

import json
import subprocess
import sys
from contextlib import contextmanager

import yaml
from workloads import CCTR, Job, Ratio, ratio, write

SERVER = r"""
import socketserver
BODY = b'{"id": 1, "name": "a", "note": null, "tags": ["x", "y"], "owner": {"id": 2}}'
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        for line in self.rfile:
            if line == b"\r\n":
                self.wfile.write(HEAD % len(BODY) + BODY)
with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
    print(server.server_address[1], flush=True)
    server.serve_forever()
"""
PARSERS = {
    "json": "import json, sys; json.load(open(sys.argv[1], 'rb'))",
    "yaml": "import yaml, sys; yaml.load(open(sys.argv[1], 'rb'), yaml.CSafeLoader)",
}


@contextmanager
def served():
    with subprocess.Popen([sys.executable, "-c", SERVER], stdout=subprocess.PIPE) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


def item_schema(extra_fields):
    extra = {
        f"field_{n}": {"type": "string", "maxLength": 80, "description": f"Field {n}. " * 10}
        for n in range(extra_fields)
    }
    properties = {
        "id": {"type": "integer"},
        "name": {"type": "string"},
        "note": {"type": "string", "nullable": True},
        "tags": {"type": "array", "items": {"type": "string"}},
        "owner": {"type": "object", "properties": {"id": {"type": "integer"}}},
    }
    return {"type": "object", "required": ["id", "name"], "properties": properties | extra}


def description(operations, extra_fields):
    def operation(n):
        schema = {"$ref": f"#/components/schemas/Item{n}"}
        return {
            "parameters": [{"name": "id", "in": "path", "schema": {"type": "integer"}}],
            "responses": {"200": {"content": {"application/json": {"schema": schema}}}},
        }

    return {
        "openapi": "3.0.3",
        "paths": {f"/items{n}/{{id}}": {"get": operation(n)} for n in range(operations)},
        "components": {
            "schemas": {f"Item{n}": item_schema(extra_fields) for n in range(operations)}
        },
    }


def suite(folder, name, url, directive, count):
    cases = "".join(f"===\n{n}\n===\nGET /items{n % 50}/{n}\n---\n200\n\n" for n in range(count))
    return Job(name, [CCTR, write(folder / name / "t.txt", f"%base {url}\n{directive}\n\n{cases}")])


def added(title, kind, without, target=None):
    def value(m):
        return (m[kind].seconds - m[without].seconds) / m[f"parse {kind}"].seconds

    return Ratio(f"what 10 MB of {kind.upper()} adds to {title} / parsing it", value, target)


@contextmanager
def large_description(folder):
    document = description(1000, 60)
    write(folder / "api.json", json.dumps(document))
    write(folder / "api.yaml", yaml.dump(description(1000, 48), Dumper=yaml.CSafeDumper))
    write(folder / "small.json", json.dumps(description(1, 0)))
    with served() as url:
        jobs = [
            suite(folder, "unchecked", url, "", 1),
            suite(folder, "small", url, "%openapi ../small.json", 1),
        ]
        for kind, parser in PARSERS.items():
            assert (folder / f"api.{kind}").stat().st_size >= 10_000_000
            jobs.append(suite(folder, kind, url, f"%openapi ../api.{kind}", 1))
            jobs.append(Job(f"parse {kind}", [sys.executable, "-c", parser, f"api.{kind}"]))
        ratios = [added("a run without a description", kind, "unchecked", 3) for kind in PARSERS]
        yield jobs, [*ratios, added("a run with a small one", "json", "small")]


NULLABLE = {"nullable": True}
OVERLAYS = {
    "named": [
        {"target": f"$.components.schemas.Item{n}.properties.name", "update": NULLABLE}
        for n in range(100)
    ],
    "wildcard": [
        {"target": "$.components.schemas.*.properties.name", "update": NULLABLE},
        {"target": "$.paths.*.get.parameters[?@.name == 'id']", "update": {"required": True}},
    ],
    "descendant": [{"target": "$..properties.name", "update": NULLABLE}],
    "filtered descendant": [{"target": "$..[?@.type == 'integer']", "update": NULLABLE}],
}


def overlaid(name):
    def value(m):
        plain, unchecked = m["plain"].seconds, m["unchecked"].seconds
        return (m[name].seconds - unchecked) / (plain - unchecked)

    return Ratio(f"reading 10 MB of JSON with an overlay of {name} targets / without", value, 2)


@contextmanager
def large_overlay(folder):
    write(folder / "api.json", json.dumps(description(1000, 60)))
    with served() as url:
        jobs = [
            suite(folder, "unchecked", url, "", 1),
            suite(folder, "plain", url, "%openapi ../api.json", 1),
        ]
        for name, actions in OVERLAYS.items():
            write(folder / f"{name}.yaml", yaml.dump({"overlay": "1.0.0", "actions": actions}))
            jobs.append(suite(folder, name, url, f"%openapi ../api.json with ../{name}.yaml", 1))
        yield jobs, list(map(overlaid, OVERLAYS))


@contextmanager
def checked_requests(folder):
    write(folder / "api.json", json.dumps(description(50, 5)))
    with served() as url:
        jobs = [
            suite(folder, "checked", url, "%openapi ../api.json", 1000),
            suite(folder, "unchecked", url, "", 1000),
        ]
        yield jobs, [ratio("1,000 requests, checked / unchecked", "checked", "unchecked", 2)]


WORKLOADS = {large_description: 3, large_overlay: 11, checked_requests: 5}
