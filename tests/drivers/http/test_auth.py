"""`%auth` against lighttpd and MinIO, and what it keeps secret."""

import re
import subprocess
import sys
from base64 import b64encode
from urllib.parse import quote

import pytest
from harness import case, eventually, require
from running import assert_passes, failure, verdicts

from cctr.drivers.service import is_listening
from cctr.process.machine import Ports

PASSWORD = "Zk39 'fjQ81é$mx"
KEYS = {"AWS_ACCESS_KEY_ID": "dummy-id", "AWS_SECRET_ACCESS_KEY": "dummy/key+0123456"}
ALGORITHMS = ["MD5", "SHA-256", "SHA-512-256"]
USERS = ["ada", "Zoë"]


def serve(command, port, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **quiet, **options) as process:
        try:
            eventually(lambda: is_listening("127.0.0.1", port, 1), 90)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


@pytest.fixture(scope="module")
def lighttpd(tmp_path_factory):
    """Basic guards /basic, and Digest a path for each algorithm."""
    require("lighttpd")
    root, port = tmp_path_factory.mktemp("lighttpd"), Ports().take()
    rules = {name: f'"method" => "digest", "algorithm" => "{name}"' for name in ALGORITHMS}
    rules["basic"] = '"method" => "basic"'
    for name in rules:
        (root / name).mkdir()
        (root / name / "index.html").write_text("welcome")
    (root / "users").write_text("".join(f"{user}:{PASSWORD}\n" for user in USERS))
    guards = ", ".join(
        f'"/{name}" => ({rule}, "realm" => "a, b", "require" => "valid-user")'
        for name, rule in rules.items()
    )
    (root / "conf").write_text(f"""
        server.modules = ("mod_auth", "mod_authn_file")
        server.document-root = "{root}"
        server.bind = "127.0.0.1"
        server.port = {port}
        index-file.names = ("index.html")
        auth.backend = "plain"
        auth.backend.plain.userfile = "{root}/users"
        auth.require = ({guards})
    """)
    yield from serve(["lighttpd", "-D", "-f", root / "conf"], port)


@pytest.fixture(scope="module")
def minio(tmp_path_factory):
    require("minio")
    root, port = tmp_path_factory.mktemp("minio"), Ports().take()
    names = ("MINIO_ROOT_USER", "MINIO_ROOT_PASSWORD")
    variables = dict(zip(names, KEYS.values(), strict=True))
    variables |= {"HOME": str(root), "MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    settings = [f"{name}={value}" for name, value in variables.items()]
    command = ["env", *settings, "minio", "server", "--address", f"127.0.0.1:{port}", root / "data"]
    yield from serve(command, port)


def repeated(outcome, name, variables):
    """What the failure's curl line prints."""
    require("curl")
    [line] = re.findall(r"curl .*", failure(outcome, name))
    exports = [f"{name}={value}" for name, value in variables.items()]
    command = ["env", *exports, "bash", "-c", f"{line} --noproxy '*'"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("path", ["basic", *ALGORITHMS])
def test_lighttpd_lets_in_only_the_right_password(run, lighttpd, path):
    scheme, url = "basic" if path == "basic" else "digest", f"GET /{path}/?a=b c"
    users = ["%each", "| user |", *(f"| {user} |" for user in USERS)]
    cases = [
        case(
            url,
            "200\nwelcome",
            name="<<user>>",
            directives=[*users, f"%auth {scheme} <<user>> <<$PW>>"],
        ),
        case(
            f"GET /{path}",
            "200\nwelcome",
            name="moved",
            directives=["%follow"],
            where=["len(response.redirects) == 1"],
        ),
        case(
            url,
            where=["response.status == 401"],
            expected="401\n<<_>>",
            name="wrong",
            directives=[f"%auth {scheme} ada other"],
        ),
        case(url, "401\n<<_>>", name="off", directives=["%auth off"]),
        case(url, "500", name="red"),
    ]
    top = [f"%auth {scheme} ada <<$PW>>"]
    outcome = run("".join(cases), "-v", base=lighttpd, top=top, env={"PW": PASSWORD})
    assert [name for name, verdict in verdicts(outcome).items() if verdict != "passed"] == ["red"]
    assert not re.search(r"fjQ81|YWRhOl|response=", outcome.text)
    if path != "SHA-512-256":
        assert repeated(outcome, "red", {"PW": PASSWORD}).endswith("welcome")


def test_minio_takes_the_signature_of_any_key_and_body(run, project, minio):
    keys = ["a b.txt", "Zoë/日本 語", "1+1=2 (a)&b,c;d@e$!*'~", "100%25", "a?b#c"]
    project.write("s/fixture/large", bytes(1_100_000))
    table = ["%each", "| key |", *(f"| {key} |" for key in keys)]
    listed = ", ".join(f'"{key}"' for key in sorted(keys))
    cases = [
        case("PUT /box", name="bucket", directives=["%wait 60s"]),
        case(
            "PUT /box/<<k>>\nX-Amz-Meta-By:  a   b\n\né",
            name="<<key>>",
            directives=[*table, "%let k = key"],
        ),
        case(
            "GET /box?list-type=2",
            where=[f'xpath(response.text, "//Key") == [{listed}]'],
            name="list",
        ),
        case("GET /box/Zoë/日本 語", "200\né", name="written"),
        case(f"GET /box/{quote(keys[2], safe='+=(),;@')}", "200\né", name="half encoded"),
        case(
            "GET /box?prefix=a+b&delimiter=/&versions",
            where=['xpath(response.text, "count(//Key)") == 1'],
            name="query",
        ),
        case("PUT /box/large", name="large", directives=["%body large"]),
        case("PUT /box/form", name="form", directives=["%form f=@large"]),
        case("PUT /box/free\nx-amz-content-sha256: UNSIGNED-PAYLOAD\n\nx", name="unsigned"),
        case("GET /box\nX-Amz-Date: 20200101T000000Z", "403\n<<_>>Skewed<<_>>", name="late"),
        case(
            "GET /box",
            "403\n<<_>>SignatureDoesNotMatch<<_>>",
            name="wrong",
            directives=["%env AWS_SECRET_ACCESS_KEY=another-key"],
        ),
        case("GET /box?prefix=Zoë/&list-type=2", "500", name="red list"),
        case("PUT /box/Zoë (2)\n\ntext", "500", name="red upload"),
    ]
    outcome = run("".join(cases), base=minio, top=["%auth aws us-east-1 s3"], env=KEYS)
    red = [name for name, verdict in verdicts(outcome).items() if verdict != "passed"]
    assert red == ["red list", "red upload"], outcome.text
    assert not re.search("dummy/key|Signature=", outcome.text)
    assert "<Key>Zoë/日本 語</Key>" in repeated(outcome, "red list", KEYS)
    assert repeated(outcome, "red upload", KEYS).startswith("HTTP/1.1 200")


def test_keys_come_from_the_cases_environment_alone(run, project, server):
    profile = "[default]\naws_access_key_id = of-file\naws_secret_access_key = of-file\n"
    project.write(".aws/credentials", profile)
    unset = dict.fromkeys([*KEYS, "AWS_SESSION_TOKEN"]) | {"HOME": str(project.root)}
    own = [f"%env {name}={value}" for name, value in KEYS.items()]
    cases = case("GET /a", name="none") + case("GET /b", name="own", directives=own)
    cases += case("true", name="shell") + case("GET /c", name="off", directives=["%auth off"])
    outcome = run(cases, top=["%auth aws eu-west-1 sts"], env=unset)
    assert verdicts(outcome) == dict.fromkeys(["own", "shell", "off"], "passed") | {
        "none": "blocked"
    }
    assert "needs $AWS_ACCESS_KEY_ID, $AWS_SECRET_ACCESS_KEY" in outcome.out
    signed, unsigned = (headers["Authorization"] for _, headers, *_ in server.requests)
    assert "Credential=dummy-id/" in signed
    assert unsigned is None
    isolated = run(case("GET /a", directives=["%isolate", "%auth aws eu-west-1 s3"]), env=KEYS)
    assert verdicts(isolated) == {"a": "blocked"}


def test_a_session_token_is_signed_and_hidden(run, server):
    outcome = run(
        case("GET /a", "500"),
        top=["%auth aws eu-west-1 sts"],
        env=KEYS | {"AWS_SESSION_TOKEN": "t0k"},
    )
    headers = server.requests[0][1]
    assert headers["X-Amz-Security-Token"] == "t0k"
    assert ";x-amz-security-token" in headers["Authorization"]
    assert "t0k" not in outcome.text
    assert headers["Authorization"][-64:] not in outcome.text
    assert '-H "X-Amz-Security-Token: $AWS_SESSION_TOKEN"' in outcome.text


def test_it_signs_where_a_default_header_would_be_sent(run, server, other_server):
    away = quote(f"{other_server.url}/a", safe="")
    cases = [
        case("GET /a", name="nearer than the file's header"),
        case("GET /a", name="nearer header", directives=["%header Authorization: near"]),
        case("GET /a\nAuthorization: own", name="own", directives=["%defer DELETE /a"]),
        case("GET /a\nAuthorization:", name="none"),
        case("GET /a", name="debt", directives=["%auth basic jo ''", "%defer DELETE /a"]),
        case(f"GET {other_server.url}/a", name="elsewhere"),
        case(f"GET <<$API>>/redirect/302/{away}", name="led away", directives=["%follow"]),
    ]
    outcome = run("".join(cases), top=["%header Authorization: far", '%auth basic ada "p w"'])
    assert outcome.code == 0, outcome.text
    ada, jo = (f"Basic {b64encode(pair).decode()}" for pair in (b"ada:p w", b"jo:"))
    sent = [headers["Authorization"] for _, headers, *_ in server.requests]
    assert sent == [ada, "near", "own", None, jo, ada, jo, "own"]
    assert [headers["Authorization"] for _, headers, *_ in other_server.requests] == [None, None]


def test_rows_that_sign_differently_share_no_cookies(run, server):
    table = ["%each", "| user |", "| ada |", "| jo |", "%auth basic <<user>> pw"]
    assert_passes(run(case("GET <<$API>>/login", name="<<user>>", directives=table)), 2)
    assert [headers["Cookie"] for _, headers, *_ in server.requests] == [None, None]


@pytest.mark.parametrize(
    ("challenge", "sent"),
    [
        ('Basic realm="x", digest Realm = "r\\"", NONCE=n, qop="auth-int, auth"', 'realm="r\\""'),
        (
            'Digest realm="r", nonce="n", algorithm=NEW, Digest realm="r", nonce="old"',
            'nonce="old"',
        ),
    ],
)
def test_the_first_usable_challenge_is_met_once(run, server, challenge, sent):
    server.canned["c"] = 401, b"", {"WWW_Authenticate": challenge, "Set_Cookie": "a=1"}
    assert_passes(
        run(case("POST <<$API>>/canned/c\n\nx", "401"), top=["%auth digest corp\\jo b"]), 1
    )
    _, (_, headers, body, _) = server.requests
    assert 'username="corp\\\\jo"' in headers["Authorization"]
    assert sent in headers["Authorization"]
    assert (headers["Cookie"], body) == ("a=1", "x")


def test_a_challenge_that_cannot_be_met_fails(run, server):
    server.canned["c"] = 401, b"", {"WWW_Authenticate": 'Digest realm="r", nonce="n", qop=auth-int'}
    outcome = run(case("GET <<$API>>/canned/c", "401"), top=["%auth digest a b"])
    assert "no algorithm or qop" in failure(outcome, "a")


@pytest.mark.parametrize(
    ("directive", "says"),
    [
        ("%auth basic ada hunter22", "--user ada\n"),
        ("%auth basic hunter22 ''", "--user '[secret password]':\n"),
        ("%auth basic ada my hunter22", "%auth basic USER PASSWORD"),
        ("%auth basic ada:hunter22", "%auth basic USER PASSWORD"),
        ("%auth basic hunter $HOME", "<<$NAME>>"),
        ("%auth bearer hunter22", "%auth basic USER PASSWORD"),
        ("%auth basic a:b hunter22", "cannot hold a colon"),
    ],
)
def test_a_written_password_is_never_shown(run, directive, says):
    outcome = run(case("GET /a", "500", directives=[directive]))
    assert outcome.code
    assert says in outcome.text
    assert "hunter22" not in outcome.text


def test_the_libraries_load_only_for_a_case_that_needs_them(project, server):
    project.write(
        "s/t.txt",
        case(
            f"GET {server.url}", directives=["%http", "%auth basic a b"], where=["round(1, 0) == 1"]
        ),
    )
    libraries = {"awscrt", "lxml", "selectolax"}
    script = f"import cctr, sys; cctr.run(['s']); print({libraries} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=project.root) == b"set()\n"
    assert server.requests
