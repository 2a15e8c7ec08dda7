"""The functions that read pages, check signatures and round."""

import json

import pytest
from harness import case
from inprocess import failures

from cctr.model.document import Kind
from cctr.model.plan import Binding

PAGE = """<!doctype html><meta charset=latin1><table><tr><td>1<td>Zoë</table>
<p class=note>Tom &amp; <b>Jo</b><!-- no --><p>&eacute;&#x41;
<form><input name=_csrf VALUE="a&amp;b"><input disabled></form>"""
FEED = """
<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE f [<!ENTITY co "Zoë &amp; Co">]>
<f xmlns="urn:a" xmlns:m="urn:m"><e id="1" m:k="v"><div>4</div><and>&co;</and></e>
<m:e xml:lang="en"><div>2</div><and>a<b>b</b><![CDATA[<c>]]></and></m:e><!--why--></f>"""
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))

TRUTHS = r"""
css(page, "tbody > tr td") == ["1", "Zoë"]
css(page, "p, .note") == ["Tom & Jo", "éA\n"]
css(page, "input", "Value") == ["a&b"]
css(page, "input", "disabled") == [""]
css(page, "h1") == [] and css("", "p") == []
xpath(feed, "//and") == ["Zoë & Co", "ab<c>"]
xpath(feed, "/f/e[2]/div | //@k") == ["v", "2"]
xpath(feed, "//m:e/child::div/text()") == ["2"] and xpath(feed, "count(//m:*)") == 1
xpath(feed, "//e[div div 2 = 2 and and]/@id") == ["1"]
xpath(feed, "//*[div * 2 >= 8 or . = 'e/div']/@id") == ["1"]
xpath(feed, "sum(//div) div 4") == 1.5 and xpath(feed, "1 div 10") == 0.1
xpath(feed, "string(//@xml:lang)") == "en" and xpath(feed, "//comment()") == ["why"]
xpath(feed, "boolean(//absent)") == false and xpath(feed, "//absent") == []
xpath(feed, "/f/namespace::m") == ["urn:m"]
hmac("Jefe", "what do ya want for nothing?") == "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
unbase64("w7w/Pz4+") == "ü??>>" and unbase64("w7w_Pz4-") == "ü??>>"
unbase64("YQ==") == "a" and unbase64("YQ") == "a" and unbase64("YW\nJj") == "abc" and unbase64("") == ""
round(2.5, 0) == 3 and round(-2.5, 0) == -3 and round(1.005, 2) == 1.01 and round(0, 2) == 0
round(2 / 3, 3) == 0.667 and round(1250, -2) == 1300 and round(-0.04, 1) == 0
"""  # noqa: E501


def lets(**texts):
    return [f"%let {name} = {json.dumps(text, ensure_ascii=False)}" for name, text in texts.items()]


def test_values(cctr, project):
    texts = lets(page=PAGE, feed=FEED)
    truths = enumerate(TRUTHS.strip().split("\n"))
    cases = "".join(case("true", name=f"n{n}", where=[truth]) for n, truth in truths)
    project.write("s/t.txt", "\n".join([*texts, "", cases]))
    outcome = cctr("s", "--strict")
    assert outcome.code == 0, outcome.text


TEXTS = {"page": Binding(PAGE, Kind.STRING), "feed": Binding(FEED, Kind.STRING)}


@pytest.mark.parametrize("truth", TRUTHS.strip().split("\n"))
def test_each_value_and_not_its_denial(truth):
    assert failures("", "", where=[truth], earlier=TEXTS) == []
    (found,) = failures("", "", where=[f"not ({truth})"], earlier=TEXTS)
    assert found.message.endswith("not satisfied")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ('unbase64("YQ!!")', "the text is not base64"),
        ('unbase64("/w==")', "the base64 encodes bytes that are not UTF-8 text"),
        ("round(1, 0.5)", "type error: expected a whole number of places, got 0.5"),
        ('xpath("<a/>", "1 div 0")', "the query gives inf, which is no number"),
    ],
)
def test_the_cause_of_a_failed_call(call, cause):
    (found,) = failures("", "", where=[f"{call} != 7"])
    assert found.message == f"constraint '{call} != 7' failed: {cause}"


@pytest.mark.parametrize(
    ("call", "text", "says"),
    [
        ('xpath(t, "//a")', "", "cannot be read as XML"),
        ('xpath(t, "//a")', "<p>one<br></p>", "cannot be read as XML"),
        (
            'xpath(t, "//a")',
            f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]><a>&e12;</a>',
            "without bound",
        ),
        ('xpath(t, "//a")', '<!DOCTYPE a [<!ENTITY e SYSTEM "s/t.txt">]><a>&e;</a>', "Entity 'e'"),
        ('xpath(t, "//x:a")', "<a/>", "does not declare the prefix 'x'"),
        ('xpath(t, "number(/a)")', "<a>x</a>", "no number"),
        ('css("", t)', "p >", "not a CSS selector"),
        ('css(1, "p")', "", "expected string"),
        ("unbase64(t)", "a!bc", "not base64"),
        ("unbase64(t)", "YWJjZ", "not base64"),
        ("unbase64(t)", "/w==", "not UTF-8"),
        ("round(1, 0.5)", "", "whole number"),
        ("round(1, 10 ^ 12)", "", "past the limit"),
    ],
)
def test_bad_input_fails_at_its_line(cctr, project, call, text, says):
    project.write("s/t.txt", case("true", directives=lets(t=text), where=[f"{call} != 7"]))
    outcome = cctr("s")
    assert outcome.code == 1
    assert says in outcome.text
    assert "t.txt:9" in outcome.text


def test_nothing_is_fetched(cctr, project, server):
    text = f'<!DOCTYPE a SYSTEM "{server.url}/a.dtd"><a>1</a>'
    project.write(
        "s/t.txt", case("true", directives=lets(t=text), where=['xpath(t, "/a") == ["1"]'])
    )
    assert (cctr("s").code, server.requests) == (0, [])


@pytest.mark.parametrize(
    "call",
    ['css("", "p[")', 'css("", "//p")', 'xpath("", "//a[")', 'xpath("", "//a[lower-case(.)]")'],
)
def test_a_wrong_selector_is_found_before_anything_runs(cctr, project, call):
    project.write("s/t.txt", case('touch "$HERE/ran"', where=[f"{call} == []"]))
    outcome = cctr("s")
    assert outcome.code
    assert "t.txt:8" in outcome.text
    assert not (project / "ran").exists()


def test_a_decoded_secret_stays_hidden(cctr, project):
    project.write("s/t.txt", case("true", where=['unbase64(env("A_TOKEN")) == "x"']))
    outcome = cctr("s", env={"A_TOKEN": "aHVudGVyMjItaHVudGVy"})
    assert outcome.code == 1
    assert "hunter22" not in outcome.text


@pytest.mark.parametrize(
    ("secret", "expression"),
    [
        ("aHVudGVyMjItaHVudGVy", 'unbase64(env("A_TOKEN"))'),
        ("eyJrIjoiaHVudGVyMjItaHVudGVyIn0", 'json(unbase64(env("A_TOKEN"))).k'),
        ('{"pw": "aHVudGVyMjItaHVudGVy"}', 'unbase64(json(env("A_TOKEN")).pw)'),
    ],
)
def test_a_decoded_secret_stays_hidden_under_a_name_of_its_own(cctr, project, secret, expression):
    project.write("s/t.txt", case("echo <<pw>>", "x", directives=[f"%let pw = {expression}"]))
    outcome = cctr("s", env={"A_TOKEN": secret})
    assert "+[secret A_TOKEN]" in outcome.text
    assert "hunter22" not in outcome.text
