"""The stored form of the event log, and `--replay`."""

import hashlib
import json
import os
import random
import shutil
from enum import Enum
from importlib.resources import files
from pathlib import Path
from typing import get_args

import pytest
from harness import case
from jsonschema import Draft202012Validator
from samples import (
    REPORTS,
    VARIED,
    junit_is_red,
    junit_names,
    records,
    report_flags,
    sealed,
    write_all,
)

from cctr.log import codec
from cctr.log.inputs import Inputs
from cctr.log.storage import read_log
from cctr.model import events

SCHEMA = json.loads(files("cctr.log").joinpath("schema.json").read_text())
STORED = Path(__file__).with_name("format-1.jsonl")
OTHER_EVENTS = {
    "c/b/t.txt": "%independent files\n%source <<$CCTR_TEST_PATH>>/lib.sh\n"
    + case("true", directives=["%defer true"]),
    "c/b/u.txt": "%independent files\n" + case("true", directives=["%defer true"]),
    "c/b/v.txt": case("GET /a -> 200", directives=["%mock api"])
    + case("GET <<api.url>>/a", directives=["%http", "%openapi api.json"]),
    "c/b/w.txt": case("echo 7", "<<id: int>>", directives=["%defer false <<id>>"]),
    "c/b/lib.sh": "true",
    "c/b/api.json": '{"openapi": "3.1.0", "paths": {"/a": {"get": {"responses": {"200": {}}}}}}',
}


@pytest.fixture
def green(project, cctr):
    project.write("s/t.txt", case("echo hi", "hi") + case("true", name="b"))
    assert cctr("s", "--events", "r.jsonl").code == 0
    return project / "r.jsonl"


def test_replay_rebuilds_everything_byte_for_byte_from_a_log_that_fits_the_schema(project, cctr):
    write_all(project, VARIED | OTHER_EVENTS)
    flags = ["-v", "--github", "--artifacts", "kept"]
    first = cctr("c", "--audit", "--events", "r.jsonl", *flags, *report_flags("first"))
    shutil.rmtree(project / "c")
    again = cctr("--replay", "r.jsonl", *flags, *report_flags("again"))
    assert (first.code, again) == (1, first)
    for suffix in REPORTS.values():
        assert (project / f"again.{suffix}").read_bytes() == (
            project / f"first.{suffix}"
        ).read_bytes()
    log = records(project / "r.jsonl")
    for record in log:
        Draft202012Validator(SCHEMA).validate(record)
    assert {r["event"] for r in log} == {*codec.EVENTS, "log_closed"} - {"file_updated"}


def test_an_update_is_replayed_too(project, cctr):
    project.write("s/t.txt", case("echo new", "old"))
    assert cctr("s", "-u", "-vv", "--events", "r.jsonl").code == 1
    assert "Updated: s/t.txt" in cctr("--replay", "r.jsonl").out
    assert {r["event"] for r in records(project / "r.jsonl")} <= {*codec.EVENTS, "log_closed"}


def test_the_schema_says_what_the_codec_does():
    """A change to the model is a change to a stored format. Make it in schema.json too."""
    Draft202012Validator.check_schema(SCHEMA)

    def compare(kind, schema, more=()):
        schema = schema.get("anyOf", [schema])[0]
        schema = SCHEMA["$defs"][schema["$ref"].split("/")[-1]] if "$ref" in schema else schema
        if hasattr(kind, "_fields"):
            fields = codec.fields(kind)
            assert {*(field.name for field in fields), *more} == set(schema["properties"]), kind
            for name, inner, default in fields:
                about = schema["properties"][name]
                assert (name in schema["required"]) == (default is codec.REQUIRED), name
                assert name in schema["required"] or json.dumps(default) == json.dumps(
                    about["default"]
                )
                compare(inner, about)
        elif isinstance(kind, type) and issubclass(kind, Enum):
            assert {member.value for member in kind} == set(schema["enum"])
        elif get_args(kind) and kind != tuple[str, str]:
            compare(get_args(kind)[0], schema.get("items", schema))

    for name, kind in (codec.EVENTS | codec.RECOVERY_EVENTS).items():
        compare(kind, SCHEMA["$defs"][name], ("format", "inputs") if name == "run_started" else ())
    compare(Inputs, SCHEMA["$defs"]["inputs"])
    never_stored = {events.Output, events.Waiting, events.Held, events.Proposed, events.CaseEnded}
    never_stored |= {events.Stopping, *codec.JOURNAL_EVENTS.values()}
    assert set(get_args(events.Event)) - never_stored == set(codec.EVENTS.values())


def test_a_stored_log_of_format_1_is_still_read(project, cctr):
    for record in records(STORED):
        Draft202012Validator(SCHEMA).validate(record)
    assert read_log(str(STORED)).damage is None
    outcome = cctr("--replay", STORED, *report_flags("r"))
    assert outcome.code == 1
    assert "Summary: 7 passed, 3 failed, 1 skipped, 1 failed as expected, 1 blocked" in outcome.out
    for text in (
        "where n = 5",
        "With <<bucket>> = b7",
        "Row: c/a/t.csv:2",
        "3 | %tiemout",
        "+é b7",
    ):
        assert text in outcome.out
    assert "breaks a rule" in junit_names(project / "r.xml")


def test_the_opening_record_has_the_digest_of_every_input_and_of_no_env_file(project, cctr):
    write_all(project, VARIED)
    project.write("c/a/e.txt", "%env-file fixture/vars\n\n" + case("true", name="env"))
    for private in ("vars", ".env", "__pycache__/x.pyc"):
        project.write(f"c/a/fixture/{private}", "A=1")
    cctr(project / "c", "-p", "env", "--events", "r.jsonl")
    opening = records(project / "r.jsonl")[0]
    inputs = opening["inputs"]
    found = {path: sha for suite in inputs["suites"] for path, sha in suite["files"].items()}
    assert found | inputs["fixtures"]["c/a/fixture"] == {
        "c/a/fixture/vars": None,
        **{
            p: hashlib.sha256((project / p).read_bytes()).hexdigest()
            for p in (*VARIED, "c/a/e.txt")
        },
    }
    assert (opening["format"], opening["selection"]["pattern"]) == (1, "env")
    assert inputs["git_commit"] is None


def test_the_log_is_flushed_before_each_command(project, cctr):
    project.write(
        "s/t.txt", case('tail -n 1 "$HERE/r.jsonl" | cut -d, -f1', '{"event":"case_started"')
    )
    assert cctr("s", "--events", "r.jsonl").code == 0


def test_no_cut_or_changed_byte_is_green(green):
    whole, chance = green.read_bytes(), random.Random(5)
    lines = whole.splitlines(keepends=True)
    variants = [whole[:size] for size in range(0, len(whole) - 1, 23)]
    for index in range(len(lines)):
        variants += [b"".join(lines[:index] + lines[index + 1 :])]
        variants += [b"".join(lines[: index + 1] + lines[index:])]
    for _ in range(4000 if os.environ.get("CCTR_SOAK") else 150):
        place = chance.randrange(len(whole) - 1)
        byte = chance.choice([b for b in b'01a"{}[],:\n\xff-e.' if b != whole[place]])
        variants.append(whole[:place] + bytes([byte]) + whole[place + 1 :])
    for variant in variants:
        green.write_bytes(variant)
        assert read_log(str(green)).damage, variant


def test_line_ends_blank_lines_and_a_bom_are_no_alteration(green, cctr):
    green.write_bytes(b"\xef\xbb\xbf" + green.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert cctr("--replay", green).code == 0


def test_unknown_events_and_fields_are_passed_over(green, cctr):
    log = [{**record, "later": [1]} for record in records(green)]
    sealed(green, [log[0], {"event": "weather", "sky": "blue"}, *log[1:]])
    outcome = cctr("--replay", green)
    assert (outcome.code, "All 2 tests passed" in outcome.out) == (0, True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            b'"format":1',
            b'"format":2',
            "r.jsonl:1:1: the log has format 2, and this cctr reads only",
        ),
        (b'"format":1,', b"", "r.jsonl:1:1: this is not an event log"),
        (b'"fixtures":{}', b'"fixtures":3', "'inputs.fixtures' is not an object"),
        (
            b'"passed"',
            b'"fine"',
            ":4:1: in this case_finished event, 'result.status' is not one of",
        ),
        (
            b'"index":0',
            b'"index":"0"',
            ":3:1: in this case_started event, 'case.index' is not a whole",
        ),
        (b'"index":0,', b"", "'case.index' is missing"),
        (b'"time":', b'"time":1e999,"was":', "'time' is out of range"),
        (b'"name":"b"', b'"name":"c"', "r.jsonl:9:1: the log was altered"),
        (b'{"event":"suite_started"', b"oops", "r.jsonl:2:1: this line of the log is not JSON"),
        (
            b'{"event":"suite_started"',
            b"[" * 100_000,
            "r.jsonl:2:1: this line of the log is not JSON",
        ),
        (b'"event":"suite_started",', b"", "r.jsonl:2:1: this line of the log names no event"),
        (b'"log_closed"', b'"other"', "r.jsonl:9:1: the log is cut short"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_log_is_red_and_says_where(project, green, cctr, old, new, message):
    green.write_bytes(green.read_bytes().replace(old, new, 1))
    outcome = cctr("--replay", "r.jsonl", *report_flags("r"))
    assert (outcome.code, message in outcome.out) == (1, True), outcome.text
    assert junit_is_red(project / "r.xml")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read the log: No such file"),
        (b"", "the log is empty"),
        (b"<?xml version='1.0'?>", "this is not an event log"),
        (b'{"a": 1}\n', "this is not an event log"),
        ("{}".encode("utf-16"), "this is not an event log"),
    ],
)
def test_what_is_no_log_is_red(project, cctr, content, message):
    if content is not None:
        project.write("r.jsonl", content)
    outcome = cctr("--replay", "r.jsonl", *report_flags("r"))
    assert (outcome.code, message in outcome.out) == (1, True), outcome.text


def test_two_logs_in_one_file_are_red(green, cctr):
    green.write_bytes(green.read_bytes() * 2)
    outcome = cctr("--replay", green)
    assert (outcome.code, "a second run starts here" in outcome.out) == (1, True)


@pytest.mark.parametrize("more", [["--junit", "r.jsonl"], ["s"], ["-p", "a"], ["--strict"]])
def test_replay_refuses_what_it_could_not_honour(green, cctr, more):
    before = green.read_bytes()
    assert cctr("--replay", "r.jsonl", *more).code == 2
    assert green.read_bytes() == before
