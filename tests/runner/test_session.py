"""`--min-coverage`, for a live run and for stored ones."""

import json

import pytest
from harness import case

PATHS = {f"/{name}": {"get": {"responses": {"204": {"description": ""}}}} for name in "abc"}


@pytest.fixture(autouse=True)
def _corpus(project):
    project.write("c/api.json", json.dumps({"openapi": "3.1.0", "paths": PATHS}))
    for name in "ab":
        mock = case(f"GET /{name} -> 204", directives=["%mock api"])
        request = case(f"GET <<api.url>>/{name}", directives=["%http", "%openapi ../api.json"])
        project.write(f"c/{name}/t.txt", mock + request)


def test_a_run_and_its_replay(project, cctr):
    assert cctr("c", "--min-coverage", "66", "--events", "r.jsonl").code == 0
    assert cctr("--replay", "r.jsonl", "--min-coverage", "66.6%").code == 0
    for mode in (["c"], ["--replay", "r.jsonl"]):
        outcome = cctr(*mode, "--min-coverage", "67")
        assert (outcome.code, "only 2 of 3 operations" in outcome.out) == (1, True)


def test_verify_adds_up_the_shards_and_knows_the_description(project, cctr):
    for number in (1, 2):
        cctr("c", "--shard", f"{number}/2", "--events", f"logs/{number}.jsonl")
    codes = [cctr("c", "--verify", "logs", "--min-coverage", least).code for least in (66, 67)]
    assert codes == [0, 1]
    project.write("c/api.json", (project / "c/api.json").read_text() + "\n")
    assert "c/api.json: stale" in cctr("c", "--verify", "logs").out


def test_no_description_is_never_enough(project, cctr):
    project.write("s/t.txt", case("true"))
    assert cctr("s", "--min-coverage", "0").code == 1


@pytest.mark.parametrize("flags", [["101"], ["nan"], ["-1"], ["0", "-l"]])
def test_wrong_usage(cctr, flags):
    assert cctr("c", "--min-coverage", *flags).code == 2


def test_a_minimum_that_looks_like_a_share_is_said_to_be_a_percentage(project, cctr):
    outcome = cctr("c", "--min-coverage", "0.9", "--strict", "--events", "r.jsonl")
    assert (outcome.code, "write --min-coverage 90" in outcome.out) == (0, True)
    assert "means 0.5 percent" in cctr("--replay", "r.jsonl", "--min-coverage", "0.5").out
    assert "percent" not in cctr("c", "--min-coverage", "50").out
