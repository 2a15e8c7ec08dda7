"""`%for`: one case that runs for each item of an array."""

import signal

import pytest
from harness import case
from running import HANG, await_file, failure, finish, journal, note, statuses, verdicts

ABC = '%for w in ["a", "b", "c"]'


@pytest.fixture
def gate(cctr, project):
    def gate(text, *args, **options):
        project.write("s/t.txt", text)
        return cctr("s", "-v", *args, **options)

    return gate


def test_it_is_one_case_whose_items_run_in_order_as_data(run, project):
    items = '%for it in [{"n": "a b"}, {"n": "$(exit 1)"}, {"n": 1.50}]'
    command = f"{note('<<it.n>>')}; echo <<it.n>>"
    result = run(case(command, "<<it.n>>", directives=[items], where=['it contains "n"']))
    assert statuses(result) == [("a", "passed")]
    assert journal(project) == ["a b", "$(exit 1)", "1.50"]


@pytest.mark.parametrize(
    "checks",
    [
        {"expected": "<<w>>", "command": f"{note('<<w>>')}; echo a"},
        {"where": ['w == "a"'], "command": note("<<w>>")},
        {"command": f"{note('<<w>>')}; test <<w>> = a"},
    ],
)
def test_a_test_ends_at_the_first_item_that_fails(gate, project, checks):
    outcome = gate(case(directives=[ABC], **checks))
    assert outcome.code == 1
    assert "item 2 of 3 failed: w = b" in failure(outcome, "a")
    assert journal(project) == ["a", "b"]


def test_teardown_goes_on_after_an_item_fails(gate, project):
    project.write(
        "s/_teardown.txt", case(f"{note('<<w>>')}; test <<w>> = c", name="clean", directives=[ABC])
    )
    outcome = gate(case("true"))
    assert outcome.code == 1
    assert "item 1 of 3 failed: w = a" in outcome.text
    assert "1 of the later items failed too" in outcome.text
    assert journal(project) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("expression", "says"),
    [
        ("[]", "nothing was checked"),
        ('"abc"', "needs an array, and got string"),
        ('{"a": 1}', "keys() or values()"),
        ('{"a": 1}.b', "key not found: b"),
        ('lines(env("MANY"))', "100,001 items are past the limit of 100,000"),
        ("absent", "nothing defines 'absent'"),
        ("[w]", "choose another name"),
        ("[1,", "ends too early"),
        ("", "%for NAME in EXPRESSION"),
    ],
)
def test_what_is_no_usable_array_fails_at_its_line(gate, project, expression, says):
    directives = [f"%for w in {expression}", "%xfail(known)", "%wait 10m"]
    outcome = gate(case(note("<<w>>"), directives=directives), env={"MANY": "\n" * 100_001})
    assert outcome.code
    assert says in outcome.text
    assert "t.txt:3" in outcome.text
    assert journal(project) == []


def test_no_items_pass_in_setup_and_teardown(cctr, project):
    empty = case("false", "<<x: int>>", name="none", directives=["%for w in []"])
    empty = case("echo 1", "<<x: int>>", name="earlier") + empty
    project.write("s/_setup.txt", empty.rstrip() + "\n---\nwhere\nlet ids[w] = x\n")
    project.write(
        "s/_teardown.txt", case("false", directives=["%for key in keys(ids)"], name="clean")
    )
    project.write("s/t.txt", case("true", where=["ids == {}"]) + case("echo <<x>>", name="lacks"))
    outcome = cctr("s", "-v", "--events", "log")
    assert (outcome.code, verdicts(outcome)["a"], verdicts(outcome)["lacks"]) == (
        0,
        "passed",
        "skipped",
    )
    assert cctr("s", "--verify", "log").code == 0


def test_lets_members_and_captures(gate):
    lets = [
        '%let all = ["a", "b"]',
        "%let once = uuid()",
        "%for w in all",
        "%let each = w + uuid()",
    ]
    first = case("echo <<once>> <<each>>", "<<x: word>> <<y: word>>", directives=lets).rstrip()
    first += "\n---\nwhere\nlet same[w] = x\nlet own[w] = y\n\n"
    rules = ["same.a == same.b", 'own.b startswith "b"', "own.a != own.b", "y == own.b"]
    later = case("echo other", "<<w>>", name="later", where=[*rules, 'w == "other"'])
    outcome = gate(first + later)
    assert verdicts(outcome) == {"a": "passed", "later": "passed"}, outcome.text


def test_each_row_of_a_table_has_its_own_items(run, project):
    table = ["%each", "| name | codes |", "| low | [0, 1] |", "| high | [7] |"]
    directives = [*table, "%for n in codes", "%exit <<n>>", "%env N=<<n>>", "%silent"]
    result = run(
        case(f"{note('<<name>>', '$N')}; exit <<n>>", name="<<name>>", directives=directives)
    )
    assert statuses(result) == [("low", "passed"), ("high", "passed")]
    assert journal(project) == ["low 0", "low 1", "high 7"]


@pytest.mark.parametrize(
    ("again", "status"), [("%wait 30s every 1ms", "passed"), ("%retry 1", "flaky")]
)
def test_each_item_has_its_own_attempts(run, project, again, status):
    command = f"{note('<<w>>')}; test <<w>> = c || test -e <<w>> || ! touch <<w>>"
    assert statuses(run(case(command, directives=[ABC, again]))) == [("a", status)]
    assert journal(project) == ["a", "a", "b", "b", "c"]


def test_each_item_that_began_owes_its_cleanup(gate, project):
    debts = [f"%defer {note('drop', '<<w>>', '<<id>>')}", f"%defer {note('pop')}"]
    outcome = gate(case("echo 7", "<<id: int>>", directives=[ABC, *debts], where=['w != "b"']))
    assert outcome.code == 1
    assert journal(project) == ["drop b 7", "pop", "drop a 7", "pop"]


@pytest.mark.parametrize(
    ("directive", "command", "verdict", "ran"),
    [
        (f"%skip if: {note('if')}; false", "true", "passed", ["if", "a", "b", "c"]),
        ("%skip if: test <<w>> = b", "true", "skipped", ["a", "c"]),
        ("%skip if: test <<w>> = a", "test <<w>> = b", "failed", ["b", "c"]),
        ("%skip if: test <<w>> = c", "test <<w>> = a", "failed", ["a", "b"]),
        ("%timeout 1m", "test <<w>> != a || echo SKIP: no >&2; test <<w>> = b", "failed", [*"abc"]),
        ("%xfail(known)", "test <<w>> != c", "failed as expected", ["a", "b", "c"]),
        ("%xfail(known)", "true", "failed", ["a", "b", "c"]),
        ("%needs $ABSENT", "true", "blocked", []),
    ],
)
def test_it_passes_only_if_every_item_was_checked(gate, project, directive, command, verdict, ran):
    outcome = gate(case(f"{note('<<w>>')}; {command}", directives=[ABC, directive]))
    assert (verdicts(outcome), journal(project)) == ({"a": verdict}, ran)


def test_secret_items_are_hidden(gate, project):
    project.write("s/fixture/words", 'opal7\n{"token": "Zk39fjQ81mxP"}\n')
    cases = case("cat words", "<<text>>", name="read")
    cases += case("echo <<w>>", "no", directives=["%for w in [lines(text)[0]]", "%secret w"])
    cases += case("false", name="b", directives=["%for user in [json(lines(text)[1])]"])
    outcome = gate(cases, "--events", "log")
    assert "failed: w = [secret w]" in outcome.text
    assert 'user = {"token":"[secret token]"}' in outcome.text
    for text in (outcome.text, (project / "log").read_text()):
        assert "opal7" not in text
        assert "Zk39" not in text


def test_items_that_sign_differently_share_no_cookies(run, server):
    directives = ["%http", ABC, "%header X-User: <<w>>"]
    assert statuses(run(case(f"GET {server.url}/login", directives=directives))) == [
        ("a", "passed")
    ]
    assert [headers["Cookie"] for _, headers, *_ in server.requests] == [None] * 3


def test_the_audit_tells_of_a_weak_check_once(gate):
    weak = case("echo <<w>>", "<<x: word>>", directives=[ABC], where=["len(x) >= 0"])
    assert gate(weak, "--audit").text.count("no output makes") == 1
    assert gate(case("echo <<w>>", "<<w>>", directives=[ABC]), "--audit", "--strict").code == 0


@pytest.mark.parametrize("table", [[], ["%each", "| want |", "| old |"]])
def test_no_item_rewrites_what_all_items_share(gate, project, table):
    text = case("echo <<w>>", "<<want>>" if table else "old", directives=[*table, ABC])
    outcome = gate(text, "-u")
    assert outcome.code == 1
    assert "items share one block" in outcome.text
    assert (project / "s/t.txt").read_text() == text


def test_explicit_accepts_an_item_that_is_read(gate):
    lets = ["%let all = [1, 2]", "%for n in all"]
    outcome = gate("%explicit\n\n" + case("echo <<n>>", "<<n>>", directives=lets), "--strict")
    assert outcome.code == 0, outcome.text
    assert gate("%explicit\n\n" + case("echo 1", "1", directives=lets)).code


def test_selecting_it_runs_the_case_that_gives_its_array(gate):
    cases = case("echo [1]", "<<ns>>", name="list") + case(
        "true", name="each", directives=["%for n in ns"]
    )
    assert verdicts(gate(cases, "-p", "each")) == {"list": "passed", "each": "passed"}


def test_recovery_pays_for_the_items_that_began(project):
    project.write("s/_setup.txt", case("echo [1,2]", "<<ns: json array>>"))
    project.write("s/_teardown.txt", case(note("down", "<<n>>"), directives=["%for n in ns"]))
    command = 'test <<w>> = a || { kill -9 "$(cat "$HERE/runner")"; }'
    waits = case('until test -s "$HERE/runner"; do sleep 0.01; done', name="waits")
    project.write(
        "s/t.txt", waits + case(command, directives=[ABC, f"%defer {note('drop', '<<w>>')}"])
    )
    process = project.start("s", "--events", "log")
    project.write("runner", str(process.pid))
    assert finish(process).code == -signal.SIGKILL
    project.run("s", "--recover", "log")
    assert journal(project) == ["drop b", "drop a", "down 1", "down 2"]


def test_an_interrupt_ends_the_loop(project):
    project.write("s/t.txt", case(f"{note('<<w>>')}; {HANG}", directives=[ABC]))
    process = project.start("s", "-v")
    await_file(project / "pid")
    process.send_signal(signal.SIGINT)
    assert verdicts(finish(process)) == {"a": "interrupted"}
    assert journal(project) == ["a"]


def test_the_strings_of_a_secret_array_are_hidden(gate):
    directives = ["%secret pins", '%let pins = ["op" + "al7"]', "%for pin in pins"]
    outcome = gate(case("echo <<pin>>", "no", directives=directives))
    assert "failed: pin = [secret pin]" in outcome.text
    assert "opal7" not in outcome.text
