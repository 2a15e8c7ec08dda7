"""Corpora and helpers that the tests of logs share."""

import hashlib
import json
import xml.etree.ElementTree as ElementTree

from harness import case

REPORTS = {"--junit": "xml", "--tap": "tap", "--markdown": "md", "--html": "html"}
# For processes that are killed, or that repeat what others measure. Coverage doubles their cost.
UNMEASURED = {"COVERAGE_PROCESS_CONFIG": "", "COVERAGE_PROCESS_START": ""}

# Between them these give every verdict but those of an interrupt, and nearly every field.
VARIED = {
    "c/a/_setup.txt": case("echo b7", "<<bucket>>", name="create")
    + case("echo up; exec sleep 60", name="serve", directives=["%service api", "%ready log /up/"]),
    "c/a/_teardown.txt": case("echo <<bucket>>", "b7", name="delete"),
    "c/a/t.txt": "%source lib.sh\n\n"
    + case("hello", "hi", name="passes")
    + case(r"printf 'é <<bucket>> \377 <b>\n'; exit 3", "other", name="differs")
    + case("echo 5", "<<n>>", name="breaks a rule", where=["n > 6"])
    + case("echo >> n; wc -l < n", "2", name="flaky", directives=["%retry 2", "%artifact n"])
    + case("false", name="known", directives=["%xfail(a bug)"])
    + case("true", name="skipped", directives=["%skip(not today)"])
    + case("true", name="blocked", directives=["%needs $NOT_SET_ANYWHERE"])
    + case("echo '{}'", "<<o>>", name="conforms", where=['conforms(o, "o.json")'])
    + case("echo 1", "<<n>>", name="<<x>> <<y>>", directives=["%each t.csv", "%grid n by y: A, B"]),
    "c/a/lib.sh": "hello() { echo hi; }\n",
    "c/a/o.json": '{"type": "object"}',
    "c/a/t.csv": "x,A,B\nrow,1,2\n",
    "c/a/fixture/deep/data": "data\n",
    "c/broken/t.txt": case("true", directives=["%tiemout 1s"]),
}


def step(name, then="true", expected="", directives=()):
    return case(f'echo {name} >> "$HERE/ran"; {then}', expected, name=name, directives=directives)


def steps(project):
    """The steps that ran since the last call."""
    names = (project / "ran").read_text().split()
    project.write("ran", "")
    return names


SCOPED = {
    "c/_setup.txt": "%shared\n" + step("up", "echo here", "<<site>>"),
    "c/_teardown.txt": step("down"),
    "c/free/_setup.txt": "%independent files\n" + step("ready"),
    **{f"c/free/{name}.txt": step(name) for name in "xyz"},
    "c/plain/t.txt": step("makes", "echo 7", "<<id: int>>")
    + step("owes", directives=['%defer echo paid-<<id>> >> "$HERE/ran"']),
}


def write_all(project, files):
    for path, text in files.items():
        project.write(path, text)


def report_flags(stem):
    return [word for flag, suffix in REPORTS.items() for word in (flag, f"{stem}.{suffix}")]


def records(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def sealed(path, entries):
    """Write these records as a log with a true digest."""
    lines = (json.dumps(entry) + "\n" for entry in entries if entry["event"] != "log_closed")
    body = "".join(lines).encode()
    closing = {"event": "log_closed", "sha256": hashlib.sha256(body).hexdigest()}
    path.write_bytes(body + json.dumps(closing).encode() + b"\n")


def junit_is_red(path):
    root = ElementTree.parse(path).getroot()
    return bool(root.findall(".//failure") + root.findall(".//error"))


def junit_names(path):
    return sorted(node.get("name") for node in ElementTree.parse(path).iter("testcase"))
