"""Redraw coverage.png: a few requests under a small description, answered by a mock.

Needs the development dependencies and `chromium` on PATH: python docs/images/coverage_table.py
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from report import HERE, opened

DESCRIBED = {
    "GET /clients": [200],
    "POST /clients": [201, 409],
    "GET /clients/{name}": [200, 404],
    "DELETE /clients/{name}": [204, 404],
    "POST /clients/{name}/credits": [200],
    "GET /invoices": [200, 401],
}
ANSWERED = [
    ("GET /clients", 200),
    ("POST /clients", 201),
    ("GET /clients/acme", 200),
    ("GET /clients/nobody", 404),
    ("POST /clients/acme/credits", 200),
    ("POST /clients/other/credits", 403),
]


def description() -> str:
    paths: dict[str, dict[str, object]] = {}
    for operation, statuses in DESCRIBED.items():
        method, path = operation.split()
        responses = {status: {"description": ""} for status in statuses}
        paths.setdefault(path, {})[method.lower()] = {"responses": responses}
    info = {"title": "Billing", "version": "1"}
    return json.dumps({"openapi": "3.1.0", "info": info, "paths": paths})


def corpus() -> str:
    replies = "\n".join(f"{request} -> {status}" for request, status in ANSWERED)
    text = f"===\nthe server\n%mock api\n===\n{replies}\n---\n"
    for request, status in ANSWERED:
        header = f"{request}\n%base <<api.url>>\n%openapi api.json"
        text += f"\n===\n{header}\n===\n{request}\n---\n{status}\n"
    return text


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "api.json").write_text(description())
        Path(scratch, "clients.txt").write_text(corpus())
        command = [sys.executable, "-m", "cctr", "clients.txt", "--html", "report.html"]
        subprocess.run(command, cwd=scratch, check=True)
        with opened(Path(scratch, "report.html")) as page:
            page.locator("#coverage .panel").screenshot(path=HERE / "coverage.png")
