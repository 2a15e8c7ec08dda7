"""`%shared`: one setup for many suites."""

import pytest
from harness import case
from running import journal, meeting, note, statuses


def shared(name, command="true", top="", **more):
    return f"%shared\n{top}\n" + case(f"{note('up', name)}; {command}", name=f"up {name}", **more)


def down(name, command="true"):
    return case(f"{command}; {note('down', name)}", name=f"down {name}")


NESTED = {
    "g/_setup.txt": shared("g", "echo g > who; echo k1", "%env FROM=g", expected="<<key: word>>"),
    "g/_teardown.txt": down("g", "test <<key>> = k1"),
    "g/own.txt": case(note("own", '$(cat who "$CCTR_SHARED_DIR/who")')),
    "g/m/_setup.txt": shared("m", "echo m > who", "%env KEY=<<key>>"),
    "g/m/_teardown.txt": down("m", "test $KEY = k1"),
    "g/m/x/y/t.txt": case(note("y", '$FROM $KEY $(cat "$CCTR_SHARED_DIR/who") $(ls)')),
    "g/z/_setup.txt": case(note("up z")),
    "g/z/t.txt": case(note("z", '$(cat "$CCTR_SHARED_DIR/who")')),
    "g/z/_teardown.txt": down("z", "test <<key>> = k1"),
}
INNERMOST = ["up g", "up m", "y g k1 m", "down m", "down g"]


def test_shared_setups_nest_and_run_once(project, run):
    assert run(NESTED, "g", jobs=1, strict=True)
    assert journal(project) == [
        "up g", "up m", "y g k1 m", "down m", "up z", "z g", "down z", "own g g", "down g",
    ]  # fmt: skip
    assert not list(project.tmp.iterdir())


@pytest.mark.parametrize("path", ["g/m", "g/m/x/y", "g/m/x/y/t.txt", "g/m/x/y/t.txt:2"])
def test_anything_below_brings_them_along(project, run, path):
    assert run(NESTED, path, strict=True)
    assert journal(project) == INNERMOST


def test_a_setup_that_serves_no_selected_suite_does_not_run(project, run):
    files = {**NESTED, "g/z/t.txt": case(note("z"), directives=["%tag only"])}
    assert run(files, "g", tags=["only"])
    assert journal(project) == ["up g", "up z", "z", "down z", "down g"]


def test_the_suites_run_at_once_and_use_one_service(run):
    service = ["%service api", "%ready if: true"]
    files = {"g/_setup.txt": "%shared\n" + case("sleep 60", directives=service)}
    for own, other in ("ab", "ba"):
        files[f"g/{own}/t.txt"] = case(f"{meeting(own, other)}; kill -0 <<api.pid>>")
    assert run(files, "g", timeout=30, strict=True)


def test_a_suite_can_restart_a_shared_service_for_those_after_it(run):
    service = ["%service api", "%ready if: true"]
    files = {
        "g/_setup.txt": "%shared\n" + case("exec sleep 60", directives=service),
        "g/a/t.txt": case("true", directives=["%restart api"]),
        "g/b/t.txt": case("kill -0 <<api.pid>>"),
    }
    assert run(files, "g", jobs=1, strict=True)


@pytest.mark.parametrize(
    ("setup", "status", "code", "steps"),
    [
        (shared("g", "false"), "skipped", 1, ["up g", "down g"]),
        (shared("g", top="%needs no-such-program"), "blocked", 2, []),
        (shared("g", "echo SKIP: no cloud >&2; false"), "skipped", 0, ["up g", "down g"]),
    ],
)
def test_its_fate_is_that_of_the_suites(project, run, setup, status, code, steps):
    files = {"g/_setup.txt": setup, "g/_teardown.txt": down("g")}
    files |= {"g/a/t.txt": case(note("a")), "g/a/_teardown.txt": down("a")}
    result = run(files, "g")
    assert (result.exit_code, dict(statuses(result))["a"], journal(project)) == (
        code,
        status,
        steps,
    )


def test_nothing_runs_below_one_that_does_not_parse(project, run):
    result = run({"g/_setup.txt": "%shared\n%nonsense\n", "g/a/t.txt": case(note("a"))}, "g/a")
    assert (result.exit_code, journal(project)) == (1, [])
    assert [(p.file, p.line) for p in result.problems] == [("g/_setup.txt", 2)]


def test_its_secrets_are_hidden_below(run):
    setup = shared("g", "echo sw0rdf1sh", "%secret key", expected="<<key: word>>")
    result = run({"g/_setup.txt": setup, "g/a/t.txt": case("echo <<key>>", "x")}, "g/a")
    assert not result and "sw0rdf1sh" not in repr(result)


@pytest.mark.parametrize("barrier", ["repository", "writable"])
def test_the_search_stops_where_a_stranger_could_have_put_one(project, run, barrier):
    project.write("g/_setup.txt", shared("g"))
    (project / "g/a/.git" if barrier == "repository" else project / "g/a").mkdir(parents=True)
    (project / "g").chmod(0o777 if barrier == "writable" else 0o755)
    result = run({"g/a/t.txt": case(note("a"))}, "g/a")
    assert (result.ok, len(result.problems)) == (True, barrier == "writable")
    assert journal(project) == ["a"]
    assert "no suite uses" in run({}, "g", strict=True).problems[0].message


@pytest.mark.parametrize("name", ["_setup.txt", "_teardown.txt"])
def test_a_setup_or_teardown_that_no_suite_uses_is_a_warning(run, name):
    files = {f"g/{name}": case("false"), "g/a/t.txt": case("true")}
    assert run(files, "g")
    result = run({}, "g", strict=True)
    assert (result.exit_code, result.problems[0].file) == (1, f"g/{name}")


@pytest.mark.parametrize("text", ["%shared\n" + case("true"), case("true", directives=["%shared"])])
def test_it_stands_only_above_a_setup(run, text):
    assert "belongs above the first case of a _setup.txt" in run(text).problems[0].message


def _mock(status):
    return case(f"GET /a -> {status}\nPOST /a -> 204", name=f"m {status}", directives=["%mock m"])


def _asks(status, *where):
    return case("GET <<m.url>>/a", str(status), directives=["%http"], where=where)


@pytest.mark.parametrize("order", ["abcd", "dcba", "bdac"])
def test_a_shared_mock_is_the_same_for_each_suite_whenever_its_neighbours_run(run, order):
    counts, replaces, asks, counts_too = (f"s/{name}/t.txt" for name in order)
    files = {
        "s/_setup.txt": "%shared\n" + _mock(200) + _asks(200),
        counts: _asks(200, "len(m.requests) == 2"),
        replaces: _mock(404) + _asks(404, "len(m.requests) == 1"),
        asks: _asks(200),
        counts_too: case("echo <<m.requests[-1].path>>", "/a") + _asks(200, "len(m.requests) == 2"),
        "s/_teardown.txt": _asks(200, "len(m.requests) == 6"),
    }
    result = run(files, jobs=4)
    assert result.ok, statuses(result)


def test_suites_that_only_call_a_shared_mock_still_run_at_once(run):
    files = {"s/_setup.txt": "%shared\n%timeout 20s\n" + _mock(200)}
    for own, other in ("ab", "ba"):
        files[f"s/{own}/t.txt"] = _asks(200) + case(meeting(own, other), name="meet")
    assert run(files, jobs=2).ok


def test_a_secret_field_that_a_shared_mock_received_is_hidden(project, cctr):
    project.write("s/_setup.txt", "%shared\n" + _mock(200))
    body = '{"pin": "<<$ONE>>", "access_token": "<<$OTHER>>", "plan": "platinum"}'
    request = case(f"POST <<m.url>>/a\n\n{body}", "200", directives=["%http"])
    project.write("s/a/t.txt", "%secret pin\n" + request)
    outcome = cctr("s", env={"ONE": "Zk39fjQ81mxPq7Lw", "OTHER": "Hh72ksQ01bbVq3Xy"})
    assert outcome.code == 1 and "Log of m" in outcome.out and "platinum" in outcome.out
    assert "Zk39fjQ81mxPq7Lw" not in outcome.text and "Hh72ksQ01bbVq3Xy" not in outcome.text


@pytest.mark.parametrize("top", ["%shard", "%Shared", "\u200b%shared", "===\na\n%shared\n===\n---"])
def test_a_setup_above_that_may_be_meant_as_shared_draws_a_warning(project, cctr, top):
    project.write("s/_setup.txt", f"{top}\n")
    project.write("s/a/t.txt", case("true"))
    outcome = cctr("s/a", "--strict")
    assert (outcome.code, "do not run for the suites below" in outcome.out) == (1, True)
    assert cctr("s/a").code == 0
    project.write("s/_setup.txt", "%silent\n" + case("true", directives=["%typo"]))
    assert cctr("s/a", "--strict").code == 0


@pytest.mark.parametrize("folder", ["s", "s/m"])
def test_a_shared_setup_that_is_not_trusted_draws_a_warning(project, cctr, folder):
    project.write("s/_setup.txt", shared("s"))
    project.write("s/m/a/t.txt", case("true"))
    (project / folder).chmod(0o777)
    outcome = cctr("s/m/a", "--strict")
    assert (outcome.code, "others may write" in outcome.out, journal(project)) == (1, True, [])
