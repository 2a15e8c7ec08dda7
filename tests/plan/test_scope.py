"""How far a directive and a captured name reach."""

import pytest
from harness import case
from inprocess import cases_of, said

from cctr.directives.families.choosing import PLATFORM, REQUIRE, SKIP, TAG
from cctr.directives.families.comparing import JSON
from cctr.directives.families.environment import ENV
from cctr.directives.families.http import HTTP
from cctr.directives.families.shells import SHELL
from cctr.directives.families.timing import TIMEOUT, WAIT
from cctr.directives.families.verdicts import EXIT, SILENT
from cctr.directives.resolver import UNSETTLED, settle
from cctr.model.observation import Refused
from cctr.plan.build import build_plan


def suite_cases(*paths, warnings=()):
    plan = build_plan(paths or ["s"])
    assert [(found.kind, found.span.path) for found in plan.diagnostics] == list(warnings)
    return {found.info.name: found for found in plan.suites[0].cases()}


def test_the_nearest_setting_wins_and_lists_add_up(folder):
    folder(
        {
            "s/_setup.txt": "%timeout 1s\n%tag suite\n%exit 0\n",
            "s/a.txt": "%timeout 2s\n%tag file\n"
            + case("true", name="own", directives=["%timeout 3s", "%tag case"])
            + case("true", name="file"),
            "s/b.txt": case("true", name="suite"),
            "s/_teardown.txt": case("true", name="teardown"),
        }
    )
    assert {n: (c.settings[TIMEOUT], c.settings[TAG]) for n, c in suite_cases().items()} == {
        "own": (3, ("suite", "file", "case")),
        "file": (2, ("suite", "file")),
        "suite": (1, ("suite",)),
        "teardown": (1, ("suite",)),
    }


def test_the_classic_directives_stay_in_the_setup_file(folder):
    top = "%skip\n%require\n%shell sh\n%platform linux\n"
    folder({"s/_setup.txt": top + case("true", name="setup"), "s/t.txt": case("true", name="test")})
    setup, test = (found.settings for found in suite_cases().values())
    others = (REQUIRE, PLATFORM, SHELL)
    assert [len(setup[SKIP]), *map(setup.__getitem__, others)] == [1, True, ("linux",), "sh"]
    assert [test[SKIP], *map(test.__getitem__, others)] == [(), False, (), "bash"]


@pytest.mark.parametrize("path", ["s", "s/b.txt"])
def test_names_reach_from_setup_to_all_and_from_all_to_teardown(folder, path):
    use = "echo <<token>> <<id>>"
    folder(
        {
            "s/_setup.txt": case("login", "<<token>>"),
            "s/a.txt": case("create", "<<id>>"),
            "s/b.txt": case(use, name="other file"),
            "s/_teardown.txt": case(use, name="teardown"),
        }
    )
    # Only where the other file is planned too is it known whose name that is.
    cases = suite_cases(path, warnings=[("unknown-reference", "s/b.txt")] * (path == "s"))
    assert (cases["other file"].uses, cases["teardown"].uses) == ({"token"}, {"token", "id"})


def test_a_name_is_a_reference_only_below_its_definition():
    before, defining, after = cases_of(
        case("a <<id>>") + case("b <<id>>", "<<id>>") + case("c <<id>> {{ id }}")
    )
    assert (before.command, defining.command) == (("a <<id>>",), ("b <<id>>",))
    assert (after.command[::2], after.uses, defining.defines) == (
        ("c ", " {{ id }}"),
        {"id"},
        {"id"},
    )


def test_an_inherited_directive_governs_the_cases_that_can_see_its_names(folder):
    folder(
        {
            "s/_setup.txt": "%env T=<<token>>\n",
            "s/a.txt": case("login", "<<token>>", name="login") + case("true", name="after"),
            "s/b.txt": case("true", name="elsewhere"),
        }
    )
    assert [name for name, found in suite_cases().items() if found.settings[ENV]] == ["after"]
    assert list(suite_cases("s/b.txt")) == ["elsewhere"]


def test_an_inherited_directive_that_governs_nothing_is_an_error():
    login = case("login", "<<token>>")
    assert said(f"%env T=<<tokn>>\n{login}") == [
        "1:10: nothing defines 'tokn' (did you mean 'token'?)"
    ]
    assert said(f"%env T=<<token>>\n{login}") == [
        "1:6: no case comes after the one that defines this"
    ]


def test_a_teardown_step_needs_only_the_variables_that_it_names(folder):
    steps = case("rm x", name="plain") + case("logout $T", name="logout")
    setup = "%env T=<<token>>\n" + case("login", "<<token>>")
    folder({"s/_setup.txt": setup, "s/t.txt": case("true"), "s/_teardown.txt": steps})
    assert (suite_cases()["plain"].uses, suite_cases()["logout"].uses) == (set(), {"token"})


def test_arguments_wait_for_a_value_and_the_nearest_still_wins():
    text = (
        "%timeout <<t>>\n" + case("a", "<<t>>") + case("b") + case("c", directives=["%timeout 9s"])
    )
    _, inherits, overrides = (found.settings[UNSETTLED] for found in cases_of(text))
    assert [settle(s, lambda _: "2m").settings[TIMEOUT] for s in (inherits, overrides)] == [120, 9]
    with pytest.raises(Refused, match="%timeout <<t>>: 'soon' is not a duration"):
        settle(inherits, lambda _: "soon")


def test_a_case_drops_what_it_inherits_but_has_no_use_for():
    service, terminal, request = cases_of(
        "%http\n%exit 0\n%wait 1s\n%json\n%silent\n"
        + case("serve", directives=["%service api", "%port port", "%ready if: cat <<api.log>>"])
        + case("ask", directives=["%pty", "%exit 1"])
        + case("GET http://localhost:<<port>>/", "200\n<<port>>")
    )
    assert (service.settings[HTTP], service.settings[WAIT], service.settings[JSON]) == (
        False,
        None,
        None,
    )
    assert (service.defines, service.uses) == ({"api", "port"}, set())
    assert (terminal.settings[HTTP], terminal.settings[EXIT]) == (False, 1)
    assert (request.settings[EXIT], request.settings[SILENT]) == (None, False)
    assert (request.defines, request.uses) == (set(), {"port"})
