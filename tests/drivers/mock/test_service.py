"""A mock in a run."""

from harness import case

CURL = "curl --silent --noproxy '*'"


def mock(replies, *directives):
    return case(replies, name="provider", directives=["%mock pay", *directives])


def request(text, expected, *directives, **options):
    method, rest = text.split(" ", 1)
    return case(
        f"{method} <<pay.url>>{rest}", expected, directives=["%http", *directives], **options
    )


def test_a_later_mock_has_new_replies_and_an_empty_list_at_the_same_address(project, cctr):
    project.write("s/_setup.txt", mock("GET /a -> 200") + case("echo <<pay.url>>", "<<first>>"))
    project.write(
        "s/t.txt",
        request("GET /a", "200", where=["len(pay.requests) == 1"])
        + mock("GET /a -> 404")
        + request("GET /a", "404", where=["len(pay.requests) == 1", "pay.url == first"])
        + case("true", directives=["%stop pay"])
        + case(f"! {CURL} <<pay.url>>/a")
        + mock("GET /a -> 410")
        + request("GET /a", "410", "%restart pay", where=["pay.url == first"]),
    )
    project.write("s/_teardown.txt", request("GET /a", "410", where=["len(pay.requests) == 2"]))
    outcome = cctr("s", "--strict")
    assert outcome.code == 0, outcome.text


def test_a_mock_ends_with_its_file(project, cctr):
    project.write("s/a.txt", mock("GET /a -> 200") + case("echo <<pay.url>> > url"))
    project.write("s/b.txt", case(f"{CURL} $(cat url)/a", directives=["%exit 7"]))
    assert cctr("s", "--strict").code == 0


def test_references_are_filled_as_data(project, cctr):
    text = case("""echo 'a/"b' 202""", "<<id: word>> <<status: int>>")
    text += mock('GET /a/<<id>> -> <<status>>\n{"id": "<<id>>"}')
    project.write("s/t.txt", text + request("GET /a/<<id>>", '202\n{"id": "a/\\"b"}'))
    outcome = cctr("s", "--strict")
    assert outcome.code == 0, outcome.text


def test_the_list_is_that_of_the_moment(project, cctr):
    late = f"(sleep 0.2; {CURL} <<pay.url>>/hook -d [5]) > /dev/null 2>&1 &"
    project.write(
        "s/t.txt",
        mock("POST /hook -> 204")
        + case(late)
        + case("true", directives=["%wait 30s"], where=["len(pay.requests) == 1"])
        + case("echo <<pay.requests[0].json[0]>>", "5")
        + case("echo <<count>>", "1", directives=["%let count = len(pay.requests)"]),
    )
    outcome = cctr("s", "--strict")
    assert outcome.code == 0, outcome.text


def test_a_stray_request_fails_the_run_though_every_case_passes(project, cctr):
    project.write(
        "s/t.txt", mock("GET /a -> 200\nPOST /refund -> 200") + request("POST /refunds", "501")
    )
    outcome = cctr("s", "--events", "log.jsonl")
    assert outcome.code == cctr("--replay", "log.jsonl").code == 1
    assert "got POST /refunds, which no line matches" in outcome.text
    assert "the nearest is POST /refund, at s/t.txt:6" in outcome.text


def test_a_failing_case_shows_what_was_received_without_its_secrets(project, cctr):
    header = '"Authorization: Bearer $(echo never)-declared"'
    send = f"{CURL} <<pay.url>>/a -H {header} -d card=$CARD"
    failing = case(send, where=["len(pay.requests) == 2"])
    project.write("s/t.txt", "%secret CARD\n" + mock("POST /a -> 204") + failing)
    reports = "--events", "e.jsonl", "--html", "p.html", "--junit", "j.xml", "--markdown", "m.md"
    outcome = cctr("s", "-v", *reports, env={"CARD": "4242-4242"})
    assert outcome.code == 1
    assert "POST /a -> 204" in outcome.text
    for text in (outcome.text, *((project / name).read_text() for name in reports[1::2])):
        assert "4242-4242" not in text
        assert "never-declared" not in text


def test_a_failing_case_shows_what_was_received_before_it_as_plain_text(project, cctr):
    send = case(rf"printf 'ear\0\033[2Jly' | {CURL} <<pay.url>>/a --data-binary @-", name="send")
    failing = case("true", where=["len(pay.requests) == 2"])
    project.write("s/t.txt", mock("POST /a -> 204") + send + failing)
    assert "before it:]\n  | POST /a -> 204\n  | early" in cctr("s").out


def test_a_failure_that_does_not_read_the_mock_lacks_its_earlier_requests(project, cctr):
    text = mock("POST /a -> 204") + request("POST /a", "204", name="send") + case("false")
    project.write("s/t.txt", text)
    outcome = cctr("s")
    assert (outcome.code, "Log of pay" in outcome.out) == (1, False)


def test_a_mock_and_a_service_cannot_share_a_name(project, cctr):
    project.write(
        "s/t.txt", case("exec sleep 60", directives=["%service pay"]) + mock("GET /a -> 200")
    )
    outcome = cctr("s")
    assert outcome.code == 1
    assert "a service 'pay' is running already" in outcome.text
