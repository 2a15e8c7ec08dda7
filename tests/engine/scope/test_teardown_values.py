"""Logs and journals get only what teardown reads, and never a credential."""

import json

import pytest
from harness import case
from running import journal, note

from cctr.process.machine import Ports

SECRET = "Zk39fjQ81mxPq7Lw"
OUTPUTS = {
    "bucket": {"value": "b1", "key": SECRET},
    "users": [{"name": "ada", "key": SECRET}, {"name": "bob", "key": SECRET}],
    "zones": ["x", "y"],
    "size": 1.50,
    "db": SECRET,
}
IS_UP = 'test -e "$HERE/up"; '


def stored(project, journals):
    return "".join(path.read_text() for path in (project / "log", *journals.iterdir()))


@pytest.mark.parametrize("declared", [{}, {"DB_PASSWORD": SECRET}], ids=["unknown", "secret"])
@pytest.mark.parametrize(
    ("step", "read"),
    [
        (case(IS_UP + note("<<out.bucket.value>> <<out.users[-1].name>>")), ["b1 bob"]),
        (case(IS_UP + note("$B"), directives=["%env B=<<out.bucket.value>>"]), ["b1"]),
        ("%let b = out.bucket.value\n" + case(IS_UP + note("<<b>>")), ["b1"]),
        (case(IS_UP + note("out"), where=['out.users[0].name == "ada"', "out.size > 1"]), ["out"]),
        (case(IS_UP + note("<<z>>"), directives=["%for z in out.zones"]), ["x", "y"]),
        (
            case(IS_UP + note("<<out[k].value>>"), directives=["%each", "| k |", "| bucket |"]),
            ["b1"],
        ),
        (case("true", directives=[f"%defer {IS_UP}{note('<<out.bucket.value>>')}"]), ["b1"]),
    ],
    ids=["command", "env", "let", "where", "for", "row", "defer"],
)
def test_only_the_part_that_is_read(project, cctr, journals, declared, step, read):
    project.write("s/fixture/out.json", json.dumps(OUTPUTS))
    project.write("s/_setup.txt", case("cat out.json", "<<out: json object>>"))
    project.write("s/t.txt", case("true"))
    project.write("s/_teardown.txt", step)
    assert cctr("s", "--events", "log", env=declared).code == 1
    assert SECRET not in stored(project, journals)
    project.write("up", "")
    assert (cctr("s", "--recover").code, journal(project)) == (0, read)


@pytest.mark.parametrize("is_deferred", [True, False], ids=["defer", "teardown"])
@pytest.mark.parametrize(
    "sending",
    [
        "%header Authorization: Bearer <<v>>",
        "%header Cookie: sid=<<v>>",
        "%auth basic ada <<v>>",
        "%env T=<<v>>\n%header X-Api-Key: <<$T>>",
        "%auth aws r s\n%env AWS_ACCESS_KEY_ID=a\n%env AWS_SECRET_ACCESS_KEY=<<v>>",
        "%base http://ada:<<v>>@<<host>>",
    ],
)
def test_a_captured_credential_is_not_stored(project, cctr, journals, sending, is_deferred):
    login = case("echo $PW <<api.url>>", "<<v: word>> http://<<host: word>>")
    project.write("s/_setup.txt", case("DELETE /x -> 500", directives=["%mock api"]) + login)
    sending = sending if "%base" in sending else f"%base <<api.url>>\n{sending}"
    owing = f"{sending}\n" + case("true", directives=["%defer DELETE /x"])
    project.write("s/t.txt", owing if is_deferred else case("true"))
    if not is_deferred:
        project.write("s/_teardown.txt", f"{sending}\n" + case("DELETE /x"))
    outcome = cctr("s", "--events", "log", env={"PW": SECRET})
    assert "got 500" in outcome.out, outcome.text
    assert SECRET not in stored(project, journals) + outcome.text


@pytest.mark.parametrize(
    ("sending", "login", "variables"),
    [
        ("%auth basic ada <<$PW>>", "", {"PW": SECRET}),
        ("%auth aws r s3", "", {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": SECRET}),
        ("", f"ada:{SECRET}@", {}),
    ],
    ids=["basic", "aws", "base"],
)
def test_a_debt_is_recovered_with_credentials_that_are_given_again(
    project, cctr, journals, sending, login, variables
):
    script = """
import http.server, os, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_DELETE(self):
        is_up = os.path.exists(os.environ["HERE"] + "/up")
        self.send_response(204 if is_up and self.headers["Authorization"] else 503)
        self.end_headers()
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""
    port = Ports().take()
    serving = ["%service api", f"%ready tcp 127.0.0.1:{port}"]
    project.write("s/fixture/api.py", script)
    project.write("s/_setup.txt", case(f"exec python api.py {port}", directives=serving))
    owing = case("true", directives=["%defer DELETE /x"])
    project.write("s/t.txt", f"%base <<$API>>\n{sending}\n{owing}")
    env = {"API": f"http://{login}127.0.0.1:{port}", **variables}
    assert cctr("s", "--events", "log", env=env).code == 1
    project.write("up", "")
    assert cctr("s", "--recover", env=dict.fromkeys(env)).code != 0
    assert SECRET not in stored(project, journals)
    assert cctr("s", "--recover", env=env).code == 0
