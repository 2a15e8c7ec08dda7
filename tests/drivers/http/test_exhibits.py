"""What a failure shows, and that its curl command repeats the request."""

import re
import subprocess

import pytest
from harness import case, require
from running import failure

NASTY = "@a'b\"c\\ $(touch run) `d` <é>\n\tnext;[1]"


def test_a_failure_shows_the_request_and_the_response(run, project, server):
    server.canned["c"] = 422, b"the reason", {"X_Request_Id": "r-17"}
    outcome = run(
        case('POST <<$API>>/canned/c\n\n{"a": "<<$V>>"}', "201", directives=["%header X-Team: b"]),
        *("--markdown", "m"),
        env={"V": "sent"},
    )
    shown = [f"POST {server.url}/canned/c", "X-Team: b", '{"a": "sent"}', "422 Unprocessable"]
    for text in (failure(outcome, "a"), (project / "m").read_text()):
        for part in [*shown, "X-Request-Id: r-17", "the reason", "curl "]:
            assert part in text
        assert "Date:" not in text


@pytest.mark.parametrize(
    ("directives", "command"),
    [
        ([], "GET /a?b[]=<<$V>>\nX-A: it's"),
        ([], "HEAD /a\nAccept:"),
        ([], 'DELETE /a\n\n{\n  "v": "<<$V>>"\n}'),
        ([], "POST /a\n\n<<$V>>"),
        (["%form v=<<$V>>"], "POST /a"),
        (["%form v=<<$V>>", "%form f=@a, b;c.txt"], "PUT /a"),
        (["%form v=<<$V>>;type=text/x", "%form f=@a, b;c.txt;type=a/b;filename=c d"], "PUT /a"),
        ([], "POST /a\nContent-Type: text/plain; charset=latin1\n\n<<$V>>"),
        (["%body a, b;c.txt"], "POST /a"),
        (["%follow"], "POST <<$API>>/redirect/303/%2Fa\n\ntext"),
    ],
)
def test_the_curl_command_sends_the_same_request(run, project, server, directives, command):
    require("curl")
    folder = project.write("s/fixture/a, b;c.txt", "content\n").parent
    cases = case("GET <<$API>>/login", name="in") + case(command, "500", directives=directives)
    [line] = re.findall(r"curl .*", failure(run(cases, env={"V": NASTY}), "a"))
    count = len(server.requests)
    subprocess.run(
        ["bash", "-c", f"{line} --noproxy '*'"], cwd=folder, check=True, capture_output=True
    )

    def essence(index):
        path, headers, body, _ = server.requests[index]
        kind, _, boundary = (headers["Content-Type"] or "").partition("; boundary=")
        named = [headers[name] for name in ("Cookie", "X-A", "Accept")]
        return server.methods[index], path, named, kind, body.replace(boundary, "")

    assert len(server.requests) == 2 * count - 1
    assert essence(count) == essence(1)
    assert essence(-1)[:2] == essence(count - 1)[:2]
    assert not (folder / "run").exists()
