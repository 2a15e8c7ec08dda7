"""Default headers, forms, files and certificates, as a real server gets them."""

import os
import ssl
from email import message_from_string
from urllib.parse import parse_qsl

import pytest
from harness import case
from running import assert_passes, failure, memory_cap, verdicts

NASTY = '@a&b=/"c\\ <é>#?%41+;'


def parts(request):
    _, headers, body, _ = request
    form = message_from_string(f"Content-Type: {headers['Content-Type']}\r\n\r\n{body}")
    assert not form.defects
    return [
        (part.get_param("name", header="Content-Disposition"), part.get_filename(), part._payload)
        for part in form.get_payload()
    ]


def test_the_nearest_header_wins_and_an_empty_one_sends_none(run, server):
    outcome = run(
        case("GET /a")
        + case("GET /a", directives=["%header x-team: case"])
        + case("GET /a\nX-TEAM: own", directives=["%header X-Team: <<$UNSET>>"])
        + case("GET /a\nX-Team:\nUser-Agent:")
        + case("GET /a", directives=["%header X-Team:"]),
        top=["%header X-Team: file"],
    )
    assert_passes(outcome, 5)
    sent = [headers for _, headers, *_ in server.requests]
    assert [h.get_all("X-Team") for h in sent] == [["file"], ["case"], ["own"], None, None]
    assert "User-Agent" not in sent[3]


def test_defaults_go_to_the_origin_of_the_base_alone(run, server, other_server):
    cases = case(f"GET {other_server.url}/a\nX-Own: 1") + case(f"GET {server.url}/elsewhere")
    assert_passes(run(cases, top=["%header X-Team: blue"]), 2)
    away, home = other_server.requests[0][1], server.requests[0][1]
    assert (away["X-Team"], away["X-Own"], home["X-Team"]) == (None, "1", "blue")


def test_a_value_cannot_add_a_default_header(run, server):
    outcome = run(case("GET /a"), top=["%header A: <<$V>>"], env={"V": "a\r\nB: c"})
    assert "holds a line break" in failure(outcome, "a")
    assert "s/t.txt:2" in failure(outcome, "a")
    assert not server.requests


def test_a_form_keeps_its_order_and_its_values_are_data(run, project, server):
    project.write("s/fixture/dir/a *;b.json", "one\ntwo")
    fields = ["%form v=<<$V>>", '%form handle="@bob"', "%form v=", "%form <<$V>>=1"]
    outcome = run(
        case("POST /a", directives=fields)
        + case("POST /a", directives=["%form f=@dir/<<$F>>", *fields[:3]])
        + case("POST /a\nContent-Type: multipart/form-data", directives=["%form a=b"]),
        top=["%header Content-Type: application/json"],
        env={"V": NASTY, "F": "a *;b.json"},
    )
    assert_passes(outcome, 3)
    plain, with_file, asked = server.requests
    pairs = [("v", NASTY), ("handle", "@bob"), ("v", "")]
    assert plain[1]["Content-Type"] == "application/x-www-form-urlencoded"
    assert parse_qsl(plain[2], keep_blank_values=True) == [*pairs, (NASTY, "1")]
    assert parts(with_file) == [("f", "a *;b.json", "one\ntwo"), *((n, None, v) for n, v in pairs)]
    assert "Content-Type: application/json\r\n" in with_file[2]
    assert parts(asked) == [("a", None, "b")]


def test_a_multipart_body_by_hand_has_crlf_and_its_values_stay_data(run, server):
    request = (
        "POST /a\nContent-Type: multipart/form-data; boundary=cut\n\n"
        '--cut\nContent-Disposition: form-data; name="a"; filename="<<$V>>"\n\n<<$V>>\n'
        '--cut\nContent-Disposition: form-data; name="b"\nContent-Type: application/json\n\n'
        '{"v": "<<$V>>"}\n--cut--'
    )
    outcome = run(
        case(request) + case(request, name="b", directives=["%env V=--cut"]), env={"V": 'x"\ny'}
    )
    assert verdicts(outcome) == {"a": "passed", "b": "failed"}
    assert "holds the boundary" in failure(outcome, "b")
    [sent] = server.requests
    assert parts(sent) == [("a", "x%22%0Ay", 'x"\ny'), ("b", None, '{"v": "x\\"\\ny"}')]
    assert sent[2].endswith("\r\n--cut--\r\n")


def test_a_body_is_the_bytes_of_its_file(run, project, server):
    project.write("s/fixture/all.bin", bytes(range(256)))
    project.write("s/fixture/a b.json", '{"<<$API>>": 1}\r\n')
    outcome = run(
        case("PUT /a", directives=["%body all.bin"])
        + case("PUT /a", directives=["%body a b.json"])
        + case("PUT /a\nContent-Type: text/x", directives=['%body "a b.json"'])
    )
    assert_passes(outcome, 3)
    _, headers, bodies, _ = zip(*server.requests, strict=True)
    assert bodies[0].encode(errors="surrogateescape") == bytes(range(256))
    assert bodies[1] == '{"<<$API>>": 1}\r\n'
    kinds = [sent["Content-Type"] for sent in headers]
    assert kinds == ["application/octet-stream", "application/json", "text/x"]


def test_a_body_larger_than_memory_is_streamed(project, server):
    os.truncate(project.write("big", ""), 150 << 20)
    directives = ["%http", f"%body {project / 'big'}"]
    request = case(f"PUT {server.url}/count", f"200\n{150 << 20}", directives=directives)
    assert_passes(project.corpus(request, **memory_cap(140)), 1)


def test_a_file_that_cannot_be_sent_fails_at_its_line(run, server):
    table = {
        "%body none.zip": "there is no file 'none.zip' in the work directory",
        "%form a=@none.zip": "there is no file 'none.zip' in the work directory",
        "%cert none.pem none.key": "there is no file 'none.pem' in the work directory",
        "%body .": "is not a regular file",
    }
    for directive, words in table.items():
        said = failure(run(case("POST /a", directives=[directive])), "a")
        assert words in said
        assert "s/t.txt:5" in said
    assert not server.requests


def test_a_client_certificate(run, secure_server):
    secure_server.context.verify_mode = ssl.CERT_REQUIRED
    table = {
        "right": "%cert me.pem me.key",
        "one file": "%cert both.pem",
        "none": "%cert off",
        "wrong key": "%cert me.pem ca.key",
        "swapped": "%cert me.key me.pem",
        "missing": "%cert me.pem my.key",
    }
    base = f"%base {secure_server.url}"
    outcome = run(
        case("cat me.pem me.key > both.pem", name="join")
        + "".join(case("GET /a", name=n, directives=[base, cert]) for n, cert in table.items()),
        top=["%env SSL_CERT_FILE=ca.pem"],
    )
    passed = [name for name, verdict in verdicts(outcome).items() if verdict == "passed"]
    assert passed == ["join", "right", "one file"]
    assert len(secure_server.requests) == 2
    assert "'ca.key' is not the key of the certificate 'me.pem'" in failure(outcome, "wrong key")
    assert "are not a certificate and its key" in failure(outcome, "swapped")
    assert "%cert" in failure(outcome, "none")
    assert "there is no file 'my.key'" in failure(outcome, "missing")


def test_a_default_may_wait_for_the_token_that_setup_earns(run, project, server):
    server.canned["token"] = 200, b"t-1", {}
    top = f"%base {server.url}\n%header Authorization: Bearer <<token>>\n\n"
    project.write("s/_setup.txt", top + case("POST /canned/token", "200\n<<token>>"))
    assert_passes(run(case("GET /a"), "--strict"), 2)
    assert [sent["Authorization"] for _, sent, *_ in server.requests] == [None, "Bearer t-1"]


def test_a_file_saved_on_windows_sends_the_same(cctr, project, server):
    directives = ["%header X-A: b", "%form c=d"]
    by_hand = "POST /a\nContent-Type: multipart/mixed; boundary=x\n\n--x\n\ne\n--x--"
    clean = f"%base {server.url}\n\n" + case("POST /a", directives=directives) + case(by_hand)
    untidy = clean.replace("/a\n", "/a  \n").replace("\n%", " \n%").replace("\n\n--x", "\n \n--x")
    for text in (clean, "\ufeff" + untidy.replace("\n", "\r\n")):
        project.write("s/t.txt", text)
        assert_passes(cctr("s", "--strict"), 2)
    sent = [(path, headers.items(), body) for path, headers, body, _ in server.requests]
    assert sent[:2] == sent[2:]


@pytest.mark.parametrize(
    ("kind", "directives", "body", "sent"),
    [
        ("text/plain; charset=ISO-8859-1", [], "é<<$V>>", b"\xe9\xfc"),
        ('application/json; charset="utf-16le"', [], "[<<$V>>]", '["ü"]'.encode("utf-16le")),
        ("application/x-www-form-urlencoded; charset=latin1", [], "a=<<$V>>", b"a=%FC"),
        ("application/x-www-form-urlencoded; charset=latin1", ["%form a=é"], "", b"a=%E9"),
        ("text/plain; charset=unheard-of", [], "é", "é".encode()),
    ],
)
def test_a_body_is_sent_in_its_own_charset(run, server, kind, directives, body, sent):
    request = f"POST /a\nContent-Type: {kind}\n\n{body}"
    assert run(case(request, directives=directives), env={"V": "ü"}).code == 0
    assert server.requests[0][2].encode(errors="surrogateescape") == sent


def test_a_body_that_its_charset_cannot_hold_is_not_sent(run, server):
    outcome = run(case("POST /a\nContent-Type: text/plain; charset=latin1\n\n日"))
    assert ("its charset, iso8859-1, lacks" in outcome.out, server.requests) == (True, [])


@pytest.mark.parametrize(
    ("field", "part"),
    [
        ('a={"b": 1};type=application/json', 'Content-Type: application/json\r\n\r\n{"b": 1}'),
        ('a="b; "; type=text/plain; charset=utf-8', "Type: text/plain; charset=utf-8\r\n\r\nb; "),
        ('a="b;type=c/d"', 'name="a"\r\n\r\nb;type=c/d'),
        ("a=<<$V>>", 'name="a"\r\n\r\nb;type=c/d'),
        ("a=@f.webp", 'filename="f.webp"\r\nContent-Type: image/webp\r\n\r\nx'),
        ("a=@f.webp;type=<<$T>>;filename=g.csv", '"g.csv"\r\nContent-Type: text/csv\r\n\r\nx'),
    ],
)
def test_a_part_has_the_type_that_is_written_after_it(run, project, server, field, part):
    project.write("s/fixture/f.webp", "x")
    request = case("POST /a\nContent-Type: multipart/form-data", directives=[f"%form {field}"])
    assert run(request, env={"V": "b;type=c/d", "T": "text/csv"}).code == 0
    assert f"{part}\r\n--" in server.requests[0][2]


def test_a_plain_form_has_no_parts_to_give_a_type(run, server):
    assert run(case("POST /a", directives=["%form a=b;type=c/d"])).code == 0
    assert server.requests[0][2] == "a=b%3Btype%3Dc%2Fd"
