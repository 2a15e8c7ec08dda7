"""What each directive's arguments come to, and what is said when they are wrong."""

import re

import pytest
from harness import case
from inprocess import cases_of, said

from cctr.directives.registry import REGISTRY

COMPANY = {"abort": "%wait 1s", "ready": "%service a", "answer": "%pty", "press": "%pty"}
API = case("serve", directives=["%service api"])


def corpus(directive):
    """The directive stands on line 10."""
    name = directive[1:].partition(" ")[0]
    return API + case("GET http://localhost/", directives=[directive, COMPANY.get(name, "")])


def without_spans(value):
    if not isinstance(value, tuple):
        return value
    return tuple(without_spans(item) for item in value if not hasattr(item, "column"))


# fmt: off
MEANINGS = [
    ("%skip", ((("skipped",), None),)),
    ("%skip(see f(x) :)) if: test $(a) = b", ((("see f(x) :)",), ("test $(a) = b",)),)),
    ("%skip if:cat <<EOF>>log", ((("skipped",), ("cat <<EOF>>log",)),)),
    ("%require", True),
    ("%platform Linux,macos", ("linux", "macos")),
    ("%shell ZSH", "zsh"),
    ("%exit 255", 255),
    ("%exit nonzero", "nonzero"),
    ("%silent", True),
    ("%timeout 1m 30s", 90),
    ("%xfail (bug (7))", "bug (7)"),
    ("%xfail", "a known bug"),
    ("%wait 2m every 500ms", (120, 0.5)),
    ("%abort if: test -e x", ("test -e x",)),
    ("%retry 2 on timeout", (2, True)),
    ("%retry 1", (1, False)),
    ("%needs jq, $TOKEN ./tool", ("jq", "$TOKEN", "./tool")),
    ('%env A="b # $c"', (("A", ("b # $c",)),)),
    ("%env A=", (("A", ()),)),
    ('%env-file "../my env"', ("my env",)),
    ("%isolate", ()),
    ("%isolate keep A, $B", ("A", "B")),
    ("%secret $A, b", ("A", "b")),
    ("%tag slow, @smoke team:a", ("slow", "@smoke", "team:a")),
    ('%artifact logs/*.log, "a b"', ("logs/*.log", "a b")),
    ("%port a, b", (("a",), ("b",))),
    ("%ready http://localhost/a within 2m", ("url", ("http://localhost/a",), 120)),
    ("%ready tcp 80", ("tcp", ("80",), 60)),
    ("%ready log /up within 5s/", ("log", ("up within 5s",), 60)),
    ("%ready if: test -e x within 5s", ("if", ("test -e x",), 5)),
    ("%restart api kill", (("api", True, "SIGKILL"),)),
    ("%stop api", (("api", False, "SIGTERM"),)),
    ("%http", True),
    ("%json subset", "subset"),
    ("%pty 120x40", (120, 40)),
    ("%pty", (80, 24)),
    ('%answer /a"+/ "b\\"c"', ((('a"+',), True, ('b"c',), ("enter",)),)),
    ('%press "a" down, # ctrl-c', ((("a",), False, (), ("down", "#", "ctrl-c")),)),
]
DURATIONS = "(durations read 500ms, 30s, 5m or 1h)"
MISTAKES = [
    ("%requier", "1: there is no directive '%requier' (did you mean '%require'?)"),
    ("  %Skip", "3: there is no directive '%Skip' (did you mean '%skip'?)"),
    ("% a remark", "1: there is no directive '%' (a comment begins with '#')"),
    ("%one-shell", "1: '%one-shell' belongs above the file's first case"),
    ("%platform linux, macs", "18: there is no platform 'macs' (did you mean 'macos'?)"),
    ("%shell ruby", "8: there is no shell 'ruby' (there are bash, sh, zsh, powershell, cmd)"),
    ("%exit 256", "7: an exit status is at most 255 "
                  "(it reads: %exit 3  or  %exit nonzero  or  %exit any)"),
    ("%exit non-zero", "7: there is no exit status 'non-zero' (did you mean 'nonzero'?)"),
    ("%exit <<cod>>", "9: nothing defines 'cod'"),
    ("%timeout", "1: '%timeout' needs an argument (it reads: %timeout 30s)"),
    ("%timeout 30", f"10: '30' is not a duration {DURATIONS}"),
    ("%timeout 0s", f"10: '0s' is not a duration {DURATIONS}"),
    ("%wait 1m every so often", f"7: 'so often' is not a duration {DURATIONS}"),
    ("%env A=<<ap>>", "10: nothing defines 'ap' (did you mean 'api'?)"),
    ("%tag <<api.pid>>", "6: '%tag' cannot wait for the value of <<api.pid>>"),
    ("%source no.sh", "9: cannot read s/no.sh: No such file or directory "
                      "(the path counts from the folder of the corpus file)"),
    ("%artifact ../x", "11: an artifact must be inside the work directory "
                       "(it reads: %artifact logs/*.log)"),
    ("%restart apj", "10: no earlier case starts a service 'apj' (did you mean 'api'?)"),
    ("%stop api SIGKIL", "11: there is no signal 'SIGKIL' (did you mean 'SIGKILL'?)"),
    ('%press "a" entr', "12: there is no key 'entr' (did you mean 'enter'?)"),
    ("%grid a by b: C", "1: '%grid' needs '%each'"),
]
WRONG_ARGUMENTS = [
    "%skip later", "%skip if false", "%skip if:", "%skip(a", "%skip(a) iff: f(x)", "%require yes",
    "%platform", "%shell sh zsh", "%exit", "%exit -1", "%exit 1, 2", "%silent true", "%xfail bug",
    "%xfail(a) if: f(x)", "%wait", "%abort false", "%retry twice", "%retry 2 on error", "%needs",
    "%needs $", "%needs jq # to parse", "%needs(jq)", "%env A", "%env 1=2", "%env-file",
    "%isolate A", "%isolate keep", "%source", "%secret a-b", "%tag", "%tag(slow)", "%tag: slow",
    '%tag "slow"', "%artifact", "%artifact ,", "%service", "%service a b", "%port 8080",
    "%ready", "%ready localhost:80", "%ready tcp 70000", "%ready log up", "%ready log /(/",
    "%restart", "%stop api now please", "%http GET", "%json exact", "%pty 0x0",
    '%answer "a"', "%answer a b", '%answer /(/ "b"', '%press "a"',
]
# fmt: on


@pytest.mark.parametrize(("directive", "value"), MEANINGS)
def test_meaning(directive, value):
    setting = REGISTRY[re.findall(r"[\w-]+", directive)[0]].setting
    assert without_spans(cases_of(corpus(directive))[1].settings[setting]) == value


@pytest.mark.parametrize(("directive", "message"), MISTAKES)
def test_mistake(directive, message):
    assert said(corpus(directive)) == [f"10:{message}"]


@pytest.mark.parametrize("directive", WRONG_ARGUMENTS)
def test_wrong_arguments_are_refused_with_the_right_forms(directive):
    name = max((name for name in REGISTRY if directive.startswith(f"%{name}")), key=len)
    (message,) = said(corpus(directive))
    assert message.startswith("10:")
    assert f"(it reads: {REGISTRY[name].forms[0]}" in message


@pytest.mark.parametrize(
    ("top", "own", "message"),
    [
        ("%service a", [], "1:1: '%service' belongs in a case's header, below its name"),
        ("", ["%exit 1", "%exit 2"], "5:1: '%exit' is given twice (the other is on line 4)"),
        ("", ["%abort if: true"], "4:1: '%abort' needs '%wait'"),
        ("", ["%ready tcp 1"], "4:1: '%ready' needs '%service'"),
        ("", ['%answer "a" "b"'], "4:1: '%answer' needs '%pty'"),
        ("", ["%http", "%pty"], "5:1: '%pty' does not go with '%http'"),
        ("%http", ["%exit 3"], "4:1: '%exit' does not go with '%http'"),
        ("%pty", ["%http", '%press "a" b'], "5:1: '%press' does not go with '%http'"),
        ("", ["%service a", "%wait 1s"], "5:1: '%wait' does not go with '%service'"),
        ("", ["%silent"], "4:1: a '%silent' case cannot expect output"),
        ("", ["%tag a", "| b |"], "4:1: a table belongs right below '%each', not below '%tag'"),
        (
            "%platform macos",
            ["%shell cmd"],
            "4:1: shell 'Cmd' is not compatible with platforms [MacOS]",
        ),
        (
            "%shell sh",
            ["%platform windows"],
            "1:1: shell 'Sh' is not compatible with platforms [Windows]",
        ),
        ("%one-shell", ["%shell cmd"], "4:1: '%one-shell' and '%source' need bash, sh or zsh"),
    ],
)
def test_directives_that_do_not_fit_together(top, own, message):
    assert said(f"{top}\n" + case("GET http://localhost/", "200", directives=own)) == [message]
