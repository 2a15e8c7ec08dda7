"""`--against`: the contracts of a revision, run on today's program."""

import json
import shutil
import sys

import pytest
from harness import case
from repositories import git
from running import journal, note

PRICE = case('cat "$HERE/price"', "<<n: int>>", name="price", where=["n < 10"])
AGAINST = ("--against", "HEAD")


def finished(project, log="log.jsonl"):
    events = map(json.loads, (project / log).read_text().splitlines())
    return [event["result"] for event in events if event["event"] == "case_finished"]


def priced(directives=(), command='cat "$HERE/price"', where=("n < most",)):
    return case(command, "<<n: int>>", directives=directives, where=where)


@pytest.mark.parametrize(
    ("files", "edited"),
    [
        ({"s/t.txt": PRICE}, "s/t.txt"),
        ({"s/_setup.txt": "%let most = 10\n", "s/t.txt": priced()}, "s/_setup.txt"),
        ({"_setup.txt": "%shared\n%let most = 10\n", "s/t.txt": priced()}, "_setup.txt"),
        ({"s/_teardown.txt": PRICE, "s/t.txt": case("true")}, "s/_teardown.txt"),
        ({"d/m.csv": "most\n10\n", "s/t.txt": priced(["%each ../d/m.csv"])}, "d/m.csv"),
        (
            {
                "s/lib.sh": "most=10\n",
                "s/t.txt": case(
                    'test "$(cat "$HERE/price")" -lt $most', directives=["%source lib.sh"]
                ),
            },
            "s/lib.sh",
        ),
        (
            {
                "d/lib.sh": "most=10\n",
                "s/t.txt": case("echo ../d", "<<d: word>>")
                + case(
                    'test "$(cat "$HERE/price")" -lt $most', directives=["%source <<d>>/lib.sh"]
                ),
            },
            "d/lib.sh",
        ),
        (
            {
                "d/in.json": '{"maximum": 10}',
                "s/out.json": '{"$ref": "../d/in.json"}',
                "s/t.txt": priced(where=['conforms(n, "out.json")']),
            },
            "d/in.json",
        ),
    ],
    ids=["case", "setup", "shared setup", "teardown", "table", "source", "late source", "schema"],
)
def test_each_part_of_a_contract_comes_from_the_revision(cctr, project, commit, files, edited):
    commit(files | {"price": "5"})
    project.write(edited, files[edited].replace("10", "1000"))
    assert cctr("s", *AGAINST, "--strict").code == 0
    project.write("price", "50")
    assert [cctr("s").code, cctr("s", *AGAINST).code] == [0, 1]
    assert not [*project.tmp.glob("cctr-against-*"), *project.tmp.glob("cctr-revision-*")]


def test_a_description_and_its_parts_come_from_the_revision(cctr, project, commit):
    answer = {
        "description": "",
        "content": {"application/json": {"schema": {"$ref": "../d/n.json"}}},
    }
    api = {
        "openapi": "3.1.0",
        "info": {"title": "", "version": "1"},
        "paths": {"/n": {"get": {"responses": {"200": answer}}}},
    }
    mock = case(
        'GET /n -> 200\nContent-Type: application/json\n\n{"n": 50}', directives=["%mock m"]
    )
    request = case("GET <<m.url>>/n", "200", directives=["%http", "%openapi api.json"])
    schema = '{"properties": {"n": {"maximum": 10}}}'
    commit({"s/api.json": json.dumps(api), "d/n.json": schema, "s/t.txt": mock + request})
    project.write("d/n.json", "{}")
    assert [cctr("s").code, cctr("s", *AGAINST).code] == [0, 1]


def test_the_fixture_env_files_and_the_program_beside_a_sourced_file_are_todays(
    cctr, project, commit
):
    command = 'cat version "$CCTR_TEST_PATH/version"; echo $VERSION; program'
    files = {
        "s/t.txt": case(command, "2\n2\n2\n2", directives=["%env-file vars", "%source lib.sh"]),
        "s/lib.sh": 'program() { cat "$(dirname "$BASH_SOURCE")/../bin/version"; }\n',
        "s/vars": "VERSION=1\n",
    } | dict.fromkeys(["s/fixture/version", "s/version", "bin/version"], "1\n")
    commit(files)
    for path in files.keys() - {"s/t.txt"}:
        project.write(path, files[path].replace("1", "2").replace("program", "other"))
    assert cctr("s", *AGAINST).code == 0
    assert (project / "bin/version").exists()


def test_a_failure_says_who_promised_it_and_what_has_become_of_the_case(cctr, project, commit):
    secret = case("API_TOKEN=Zk39fjQ81mxPq7Lw true; false", name="secret")
    commit(
        {
            "s/t.txt": PRICE + case("false", name="same") + case("exit 3", name="gone") + secret,
            "price": "50",
        }
    )
    project.write(
        "s/t.txt",
        PRICE.replace("10", "99") + case("false", name="same") + secret.replace("Zk39", "Aa11"),
    )
    outcome = cctr("s", *AGAINST, "--events", "log.jsonl")
    exhibits = [result["last_attempt"]["exhibits"][-1] for result in finished(project)]
    assert {exhibit["title"] for exhibit in exhibits} == {"HEAD promised this. In the working tree"}
    assert [exhibit["text"] for exhibit in exhibits[:3]] == [
        "s/t.txt:9: weakened: a constraint is looser: n < 10 → n < 99",
        "the case is unchanged",
        "s/t.txt:17: weakened: the case is gone",
    ]
    assert "n < 10 → n < 99" in outcome.out and "Aa11" not in outcome.out


def test_a_suite_that_is_gone_runs_and_nothing_is_written(cctr, project, commit):
    commit({"g/old/t.txt": PRICE + case("true"), "g/old/fixture/data": "", "price": "50"})
    git(project, "rm", "-r", "g")
    before = {path: path.is_file() and path.read_bytes() for path in project.root.rglob("*")}
    outcome = cctr("g", *AGAINST)
    assert outcome.code == 1 and "its fixture is gone" in outcome.out
    assert cctr("g/old/t.txt:11", *AGAINST).code == 0
    assert before == {
        path: path.is_file() and path.read_bytes() for path in project.root.rglob("*")
    }


def test_a_suite_that_is_gone_still_finds_todays_program_from_its_folder(cctr, project, commit):
    text = case(
        'sh "$CCTR_TEST_PATH/../../program"; greet',
        "2\nhello",
        directives=["%source <<$CCTR_TEST_PATH>>/lib.sh"],
    )
    commit({"g/s/t.txt": text, "g/s/lib.sh": "greet() { echo hello; }", "program": "echo 1"})
    shutil.rmtree(project / "g")
    project.write("program", "echo 2")
    assert cctr("g", *AGAINST).code == 0
    assert (project / "program").exists() and not list(project.tmp.iterdir())


def test_selection_and_shards_are_of_the_revisions_cases(cctr, project, commit):
    commit(
        {"g/a/t.txt": PRICE + case("true", name="fine"), "g/b/t.txt": case("true"), "price": "50"}
    )
    shutil.rmtree(project / "g/a")
    assert [cctr("g", *AGAINST, "-p", name).code for name in ("fine", "price")] == [0, 1]
    assert "price" in cctr("g", *AGAINST, "-l").out
    assert cctr("g", "--last-failed").code == 1
    project.write("price", "5")
    assert cctr("g", *AGAINST, "--last-failed", "--events", "log.jsonl").code == 0
    assert [result["case"]["name"] for result in finished(project)] == ["price"]
    for number in (1, 2):
        assert cctr("g", *AGAINST, "--verify", "logs").code != 0
        assert (
            cctr("g", *AGAINST, "--shard", f"{number}/2", "--events", f"logs/{number}.jsonl").code
            == 0
        )
    assert cctr("g", *AGAINST, "--verify", "logs", "--strict").code == 0


def test_its_log_does_not_verify_as_a_run_of_todays_contracts(cctr, project, commit):
    commit({"s/t.txt": priced(["%each m.csv"]), "s/m.csv": "most\n10\n", "price": "5"})
    assert cctr("s", *AGAINST, "--events", "log.jsonl").code == 0
    refused = cctr("s", "--verify", "log.jsonl")
    assert refused.code == 1 and "--against HEAD" in refused.out
    project.write("s/m.csv", "most\n99\n")
    assert cctr("s", *AGAINST, "--verify", "log.jsonl").code == 0
    assert cctr("s", "--events", "log.jsonl").code == 0
    assert cctr("s", *AGAINST, "--verify", "log.jsonl").code == 1


@pytest.mark.parametrize("how", [["log.jsonl"], []], ids=["log", "journal"])
def test_a_killed_run_is_recovered_with_the_revisions_teardown(project, commit, how):
    down = case("down", directives=["%source lib.sh"])
    files = {"s/_teardown.txt": down, "s/lib.sh": f"down() {{ {note('old')}; }}"}
    commit(files | {"s/t.txt": case("kill -KILL $PPID")})
    project.write("s/lib.sh", f"down() {{ {note('new')}; }}")
    (project / "s/_teardown.txt").unlink()
    assert project.run("s", *AGAINST, *["--events", "log.jsonl"] * bool(how)).code == -9
    git(project, "commit", "-am", "HEAD moves on")
    assert project.run("s", "--recover", *how).code == 0
    assert journal(project) == ["old"]
    assert not list(project.tmp.iterdir())


@pytest.mark.parametrize("paths", [["new"], ["s", "new"], ["s", "empty"], ["s/u.txt"]])
def test_a_path_without_contracts_at_the_revision_is_an_error(cctr, project, commit, paths):
    commit({"s/t.txt": case("true"), "empty/notes": ""})
    for path in ("new/t.txt", "empty/t.txt", "s/u.txt"):
        project.write(path, case("true"))
    outcome = cctr(*paths, *AGAINST)
    assert outcome.code == 1 and f"{paths[-1]}: there were no contracts here at HEAD" in outcome.out


def test_a_path_from_elsewhere_is_shown_as_todays(cctr, project, commit, monkeypatch):
    commit({"s/t.txt": case("false"), "else/keep": ""})
    monkeypatch.chdir(project / "else")
    assert f"  {project.root}/s/t.txt:1\n" in cctr("../s", *AGAINST).out


@pytest.mark.parametrize(
    "words", [["-u"], ["--review"], ["--hold", "1m"], ["--diff", "HEAD"], ["-"]]
)
def test_it_refuses_what_would_write_or_has_no_revision(cctr, commit, words):
    commit({"s/t.txt": case("true")})
    assert cctr("s", *AGAINST, *words).code == 2


def test_a_revision_that_is_not_there_is_wrong_usage_and_says_how_to_fetch_it(
    cctr, project, commit
):
    project.write("s/t.txt", case("true"))
    outside = cctr("s", *AGAINST, env={"GIT_CEILING_DIRECTORIES": str(project.root)})
    assert outside.code == 2 and "git clone" in outside.err
    commit()
    commit()
    unknown = cctr("s", "--against", "release")
    assert unknown.code == 2 and "git fetch origin" in unknown.err
    git(project, "clone", "--depth", "1", project.root.as_uri(), "shallow")
    shallow = cctr("shallow/s", "--against", "HEAD^1")
    assert shallow.code == 2 and "git fetch --unshallow" in shallow.err


def test_both_flags_work_from_a_hook_in_a_linked_worktree(project, commit):
    commit({"s/t.txt": case("echo 1", "1"), "other/t.txt": case("echo 2", "2")})
    command = f"{sys.executable} -m cctr s --strict"
    hook = f"#!/bin/sh\nset -e\n{command} --diff HEAD\n{command} --against HEAD\n{note('ran')}\n"
    project.write(".git/hooks/pre-commit", hook.replace("$HERE", str(project.root))).chmod(0o755)
    git(project, "worktree", "add", "w")
    git(project, "-C", "w", "commit", "-a", "--allow-empty", "-m", "two")
    assert journal(project) == ["ran"]


def test_submodules_new_and_old(cctr, project, commit):
    project.write("origin/t.txt", PRICE)
    for words in (["init"], ["add", "."], ["commit", "-m", "one"]):
        git(project, "-C", "origin", *words)
    commit({".gitignore": "origin\n", "g/s/t.txt": case("true"), "price": "50"})
    for place in ("g/more", "g/s/fixture"):
        git(project, "-c", "protocol.file.allow=always", "submodule", "add", "./origin", place)
    assert [cctr("g", flag, "HEAD", "--strict").code for flag in ("--diff", "--against")] == [0, 0]
    commit()
    project.write("g/more/t.txt", PRICE.replace("10", "99"))
    assert [cctr("g", flag, "HEAD", "--strict").code for flag in ("--diff", "--against")] == [1, 1]
    git(project, "submodule", "deinit", "--all", "-f")
    unrun = cctr("g", *AGAINST, "--strict")
    assert unrun.code == 1 and "g/more: any contracts" in unrun.out
