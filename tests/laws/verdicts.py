"""What each front end says of a run, in one form: `(file, name, verdict)` for each case."""

import json
import re
from xml.etree import ElementTree

# pytest and JUnit know fewer statuses than cctr does.
COARSE = {"flaky": "passed", "blocked": "failed", "xfailed": "skipped"}


def of_log(path, with_debts=True):
    events = map(json.loads, path.read_text().splitlines())
    results = [event["result"] for event in events if event["event"] == "case_finished"]
    results = [result for result in results if with_debts or not result["case"].get("debt")]
    return sorted((r["case"]["file"], r["case"]["name"], r["status"]) for r in results)


def of_api(outcome):
    cases = json.loads(outcome.out)["cases"]
    return sorted((case["file"], case["name"], case["status"]) for case in cases)


def of_junit(path):
    """The verdicts of pytest's items, and apart those which bear a failure that has no item."""
    found, with_errors = set(), set()
    for item in ElementTree.parse(path).iter("testcase"):
        case = item.get("file"), re.sub(r" \(\d+\)$", "", item.get("name"))
        tags = {child.tag for child in item}
        found.add(
            (*case, "failed" if "failure" in tags else "skipped" if "skipped" in tags else "passed")
        )
        with_errors |= {case} if "error" in tags else set()
    return {case for case in found if case[:2] not in with_errors}, with_errors


def coarse(verdicts):
    return sorted((file, name, COARSE.get(status, status)) for file, name, status in verdicts)


def without_times(text):
    """Times, the values that hold one, and the ports and temporary paths that each run picks."""
    text = re.sub(r'(time|timestamp|duration_ms)(="|: )[^"\n]*', r"\1", text)
    text = re.sub(r"response = .*", "response", text)
    text = re.sub(r"(?<=/state/cctr/)[\w-]+", "journal", text)
    return re.sub(
        r"\d+(\.\d+)? ?m?s\b|(?<=127.0.0.1:)\d+|(cctr-|boundary=)\w+|\b\d{4,}\b", "#", text
    )
