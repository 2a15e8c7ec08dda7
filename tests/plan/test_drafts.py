"""Unsaved text gives the plan that the same text gives once it is saved."""

import pytest
from harness import case
from samples import write_all

from cctr.plan.build import build_plan
from cctr.plan.drafts import Drafts

FILES = {
    "c/_setup.cctr": "%shared\n" + case("echo 1", "<<site>>"),
    "c/s/_setup.txt": "%source lib.sh\n%openapi api.json\n" + case("echo <<site>>", "<<id>>"),
    "c/s/_teardown.txt": case("echo <<n>> <<id>>"),
    "c/s/t.cctr": case("echo <<a>>", "<<n>>", directives=["%each t.csv"], where=["n == id"])
    + case("echo {}", "<<o>>", name="b", where=['conforms(o, "o.json")', "site == nothing"]),
    "c/s/t.csv": "a\n1\n2\n",
    "c/s/lib.sh": "f() { :; }\n",
    "c/s/api.json": "{}",
    "c/s/o.json": '{"$ref": "inner.json"}',
    "c/s/inner.json": "{}",
}


def outline(plan):
    suites = (*plan.suites, *plan.broken)
    cases = [(item.info, item.uses, item.row) for suite in suites for item in suite.cases()]
    return cases, [suite.inputs for suite in suites], plan.diagnostics


@pytest.mark.parametrize("path", FILES)
@pytest.mark.parametrize("on_disk", [None, "other text"])
def test_a_draft_stands_for_any_file(project, monkeypatch, path, on_disk):
    monkeypatch.chdir(project.root)
    write_all(project, FILES)
    saved = outline(build_plan(["c"]))
    assert [found.code for found in saved[2]] == ["undefined-name"]
    project.write(path, on_disk) if on_disk else (project / path).unlink()
    assert outline(build_plan(["c"], Drafts({path: FILES[path].encode()}))) == saved


def test_a_draft_in_a_folder_that_does_not_exist_sees_the_shared_setup(project, monkeypatch):
    monkeypatch.chdir(project.root)
    project.write("c/_setup.cctr", FILES["c/_setup.cctr"])
    drafts = Drafts({"c/new/t.cctr": case("echo <<site>>").encode()})
    plan = build_plan(["c/new/t.cctr"], drafts)
    assert (plan.diagnostics, plan.suites[0].files[0].cases[0].uses) == ((), {"site"})
