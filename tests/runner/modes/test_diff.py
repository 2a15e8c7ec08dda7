"""`--diff` on real repositories."""

import os

import pytest
from harness import case
from repositories import git

from cctr.runner.history.differences import trees
from cctr.runner.history.revision import git_revision

PRICE = case("echo total 42", "total <<n: int>>", name="price", where=["n < 100", "n > 0"])
REFUND = case("echo ok", "ok", name="refund")
TABLE = case("echo <<plan>>", "<<plan>>", name="plans", directives=["%each ../data/plans.csv"])
NOTHING = "Since HEAD: no contract differs\n"


def test_only_what_is_weakened_fails_and_only_under_strict(cctr, project, commit):
    commit({"s/t.txt": PRICE + REFUND})
    assert cctr("s", "--diff", "HEAD", "--strict") == (0, NOTHING, "")
    project.write("s/t.txt", PRICE.replace("42", "43") + REFUND + case("true"))
    assert cctr("s", "--diff", "HEAD", "--strict").code == 0
    project.write("s/t.txt", PRICE)
    told = "s/t.txt:12: weakened: the case is gone: echo ok  (refund)\nSince HEAD: 1 weakened\n"
    assert cctr("s", "--diff", "HEAD") == (0, told, "")
    assert cctr("s", "--diff", "HEAD", "--strict") == (1, told, "")


def test_it_runs_nothing_and_writes_nothing(cctr, project, commit):
    commit({"s/t.txt": case('touch "$HERE/ran"')})
    project.write("s/u.txt", REFUND)
    os.utime(project / "s/t.txt", (1, 1))

    def everything():
        return {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()}

    before = everything()
    assert "s/u.txt:1: added" in cctr("s", "--diff", "HEAD").out
    assert everything() == before


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--diff", "no-such-branch"], "knows no revision 'no-such-branch'"),
        (["--diff=--all"], "knows no revision"),
        (["--diff", "HEAD", "-p", "price"], "takes no selection"),
        (["--diff", "HEAD", "--junit", "j.xml"], "--junit"),
    ],
)
def test_wrong_usage(cctr, commit, arguments, said):
    commit({"s/t.txt": PRICE})
    outcome = cctr("s", *arguments)
    assert outcome.code == 2 and said in outcome.err


def test_no_repository_is_wrong_usage(cctr, project):
    project.write("s/t.txt", PRICE)
    outcome = cctr("s", "--diff", "HEAD", env={"GIT_CEILING_DIRECTORIES": str(project.root)})
    assert outcome.code == 2 and "git repository" in outcome.err


def test_a_corpus_that_is_new_or_gone(cctr, project, commit):
    commit({"old/t.txt": PRICE + REFUND})
    git(project, "rm", "-r", "old")
    project.write("s/t.txt", case("true") + case("false", name="b"))
    added = "s/t.txt:1: added: all cases of this file are new  (2 cases)"
    assert cctr("s", "--diff", "HEAD", "--strict")[:2] == (0, f"{added}\nSince HEAD: 1 added\n")
    gone = cctr("old", "--diff", "HEAD", "--strict")
    assert gone.code == 1 and "old/t.txt:1: weakened: all cases of this file are gone" in gone.out
    never = cctr("other", "--diff", "HEAD")
    assert never.code == 1 and "does not exist" in never.err


def test_a_corpus_that_does_not_parse(cctr, project, commit):
    commit({"s/t.txt": PRICE + case("true", directives=["%nonsense"])})
    now = cctr("s", "--diff", "HEAD")
    assert now.code == 1 and "%nonsense" in now.err
    project.write("s/t.txt", PRICE + case("true"))
    assert "s/t.txt:1: changed: it had errors" in cctr("s", "--diff", "HEAD").out


@pytest.mark.parametrize("is_absolute", [False, True])
def test_the_old_revision_is_read_through_its_own_links(cctr, project, commit, is_absolute):
    files = {"real/s/t.txt": TABLE, "tables/a.csv": "plan\nfree\npro\n"}
    project.write("real/data/keep", "")
    table = project / "tables/a.csv" if is_absolute else "../../tables/a.csv"
    commit(files, gate="real", **{"real/data/plans.csv": table})
    assert cctr("gate", "--diff", "HEAD").out == NOTHING
    project.write("tables/a.csv", "plan\nfree\n")
    assert "plans.csv:3: weakened: a row is gone: pro" in cctr("gate", "--diff", "HEAD").out


def test_a_path_through_a_link_outside_the_repository(cctr, project, commit, tmp_path_factory):
    commit({"s/t.txt": PRICE + REFUND})
    project.write("s/t.txt", PRICE)
    link = tmp_path_factory.mktemp("outside") / "link"
    link.symlink_to(project.root)
    assert cctr(link / "s", "--diff", "HEAD").out.startswith("s/t.txt:12: weakened")


def test_a_table_that_only_the_revision_reads(cctr, project, commit):
    commit({"s/t.txt": TABLE, "data/plans.csv": "plan\nfree\n"})
    (project / "data/plans.csv").unlink()
    project.write("s/t.txt", TABLE.replace(" ../data/plans.csv", "\n| plan |\n| free |"))
    assert cctr("s", "--diff", "HEAD").out == NOTHING


def test_a_file_that_git_does_not_keep_is_named(cctr, commit):
    commit({"s/t.txt": TABLE, "data/plans.csv": "plan\nfree\n", ".gitignore": "data\n"})
    first, _ = cctr("s", "--diff", "HEAD").out.splitlines()
    assert first.startswith("data/plans.csv:1: changed: git does not keep this file")


@pytest.mark.parametrize(("folder", "path"), [("g/s", "."), ("g/s", "t.txt"), ("else", "../g/s")])
def test_from_any_folder_with_a_shared_setup(cctr, project, commit, monkeypatch, folder, path):
    commit({"g/_setup.txt": "%shared\n", "g/s/t.txt": PRICE + REFUND, "else/keep": ""})
    monkeypatch.chdir(project / folder)
    assert cctr(path, "--diff", "HEAD").out == NOTHING
    project.write("g/_setup.txt", "%shared\n%retry 2\n")
    told = f"{project / 'g/_setup.txt'}:2: weakened: a directive is new: %retry 2  (2 cases)"
    assert cctr(path, "--diff", "HEAD").out.splitlines()[0] == told


def test_a_directive_that_governs_no_case_is_still_told(cctr, project, commit):
    commit({"s/t.txt": PRICE})
    project.write("s/_setup.txt", "%skip\n")
    assert cctr("s", "--diff", "HEAD").out.startswith("s/_setup.txt:1: weakened: a directive is")


def test_line_ends_that_git_converts_are_no_change(cctr, project, commit):
    files = {".gitattributes": "* text eol=crlf\n", "s/fixture/data": "a\r\n", "s/t.txt": PRICE}
    commit(files)
    assert cctr("s", "--diff", "HEAD").out == NOTHING


def test_a_fixture_counts_without_what_git_ignores(cctr, project, commit):
    files = {"s/t.txt": PRICE + REFUND, "app/golden": "1", ".gitignore": "*.pyc\n"}
    commit(files, **{"s/fixture": "../app"})
    project.write("app/cache.pyc", "")
    assert cctr("s", "--diff", "HEAD").out == NOTHING
    project.write("app/golden", "2")
    told = "s/fixture: changed: 1 file in this folder: golden  (2 cases)"
    assert cctr("s", "--diff", "HEAD").out.splitlines()[0] == told


@pytest.mark.parametrize(
    ("path", "told"),
    [
        ("s/lib.sh", "s/lib.sh:2: changed: a file that is read: x=1 → x=2  (a)"),
        ("s/more.sh", "s/more.sh:1: changed: a file that is read  (a)"),
        ("s/run it.sh", "s/run it.sh:1: changed: a file that is read  (a)"),
        ("s/vars", "s/vars:1: changed: a file that is read  (a)"),
        ("s/in ner.json", 's/in ner.json:1: changed: a file that is read: {"minimum": 1} → {"m'),
    ],
)
def test_the_files_that_a_case_reads(cctr, project, commit, path, told):
    directives, where = ["%source lib.sh", "%env-file vars"], ['conforms(n, "outer.json")']
    files = {
        "s/t.txt": case(
            'sh "$CCTR_TEST_PATH/run it.sh"', "<<n>>", directives=directives, where=where
        ),
        "s/lib.sh": ". $CCTR_TEST_PATH/more.sh\nx=1\n",
        "s/more.sh": "y=1\n",
        "s/run it.sh": "echo 1\n",
        "s/vars": "Z=1\n",
        "s/outer.json": '{"$ref": "in%20ner.json"}',
        "s/in ner.json": '{"minimum": 1}',
    }
    commit(files)
    project.write("s/outer.json", '{\n  "$ref": "in%20ner.json"\n}\n')
    project.write(path, files[path].replace("1", "2"))
    first, _ = cctr("s", "--diff", "HEAD").out.splitlines()
    assert first.startswith(told)


IN_BIN = "s/bin: changed: 1 file in this folder: check  (a)"
IN_SUITE = "s: changed: 1 file in this folder: bin/check  (a)"
BY_NAME = "s/bin/check:1: changed: a file that is read  (a)"
ANYWHERE = case('(cd "$CCTR_TEST_PATH"; sh bin/check)')


@pytest.mark.parametrize(
    ("command", "told"),
    [
        ('PATH="$CCTR_TEST_PATH/bin:$PATH" check', IN_BIN),
        ("PATH=$PATH:${CCTR_TEST_PATH}/bin:/opt check", IN_BIN),
        ('sh "$CCTR_TEST_PATH/bin/ch$rest"', IN_BIN),
        ('sh "$CCTR_TEST_PATH"/bin/ch*', IN_BIN),
        ("sh $CCTR_TEST_PATH/bin/{check,other}", IN_BIN),
        ('(cd "$CCTR_TEST_PATH"; sh bin/check)', IN_SUITE),
        ('sh "$CCTR_TEST_PATH/$script"', IN_SUITE),
        ("python -c 'run(os.environ[\"CCTR_TEST_PATH\"])'", IN_SUITE),
        ('sh "${CCTR_TEST_PATH:?}/bin/check"', BY_NAME),
        ('sh -c "$CCTR_TEST_PATH/bin/check --all"', BY_NAME),
        ('sh "$CCTR_TEST_PATH/bin/other"', NOTHING.strip()),
        ('PATH="$CCTR_TEST_PATH/tools:$PATH" check', NOTHING.strip()),
    ],
)
def test_a_script_that_is_found_through_a_folder(cctr, project, commit, command, told):
    commit({"s/t.txt": case(command) + REFUND, "s/bin/check": "test -e x", "s/bin/other": ""})
    project.write("s/bin/check", "exit 0")
    assert cctr("s", "--diff", "HEAD").out.splitlines()[0] == told


@pytest.mark.parametrize("path", ["s", "s/t.txt"])
def test_cases_and_tables_are_no_part_of_a_folder(cctr, project, commit, path):
    table = TABLE.replace("../data/", "")
    commit({"s/t.txt": ANYWHERE + table, "s/u.txt": PRICE, "s/plans.csv": "plan\nfree\n"})
    project.write("s/t.txt", f"Title\n{ANYWHERE}{table}")
    project.write("s/plans.csv", 'plan\n"free"\n')
    (project / "s/u.txt").rename(project / "s/v.txt")
    assert cctr(path, "--diff", "HEAD", "--markdown", "s/summary.md").out == NOTHING


def test_every_way_in_which_a_folder_differs(cctr, project, commit):
    names = ["s/gone", "s/flagged", "s/committed", "s/touched", "lib/linked"]
    commit({"s/t.txt": ANYWHERE, **dict.fromkeys(names, "1")}, **{"s/lib": "../lib"})
    project.write("s/committed", "2")
    commit()
    git(project, "update-index", "--assume-unchanged", "s/flagged")
    (project / "s/gone").unlink()
    os.utime(project / "s/touched", (1, 1))
    for name in ("s/flagged", "s/new/file", "lib/linked"):
        project.write(name, "2")
    index = (project / ".git/index").read_bytes()
    told = "s: changed: 5 files in this folder: committed, flagged, gone, …  (a)"
    assert cctr("s", "--diff", "HEAD~").out.splitlines()[0] == told
    assert (project / ".git/index").read_bytes() == index


def test_a_folder_that_moves_with_its_suite(cctr, project, commit):
    commit({"g/s/t.txt": ANYWHERE, "g/s/bin/check": "1"})
    git(project, "mv", "g/s", "g/moved")
    moved = "g/moved/t.txt:1: changed: the suite of the case: g/s → g/moved  (a)"
    assert cctr("g", "--diff", "HEAD").out.splitlines()[:-1] == [moved]
    project.write("g/moved/bin/check", "2")
    assert cctr("g", "--diff", "HEAD").out.startswith("g/moved: changed: 1 file in this folder")


def test_an_execute_bit_and_the_layout_of_data_count(cctr, project, commit):
    files = {"s/fixture/run": "", "s/data.json": "[1]"}
    commit(files | {"s/t.txt": case('cat "$CCTR_TEST_PATH/data.json"')})
    (project / "s/fixture/run").chmod(0o755)
    project.write("s/data.json", "[ 1 ]")
    assert cctr("s", "--diff", "HEAD").out.splitlines()[:-1] == [
        "s/data.json:1: changed: a file that is read  (a)",
        "s/fixture: changed: 1 file in this folder: run  (a)",
    ]


def test_a_warning_counts_since_it_decides_a_strict_run(cctr, project, commit):
    commit({"s/t.txt": PRICE, "s/notes.txt": "no cases"})
    (project / "s/notes.txt").unlink()
    assert "s/notes.txt: changed: a warning is gone" in cctr("s", "--diff", "HEAD").out


def test_a_lost_column_goes_by_its_heading(cctr, project, commit):
    table = case("echo <<plan>>", "<<unit_price>>", directives=["%each plans.csv"])
    commit({"s/t.txt": table, "s/plans.csv": "Plan,Unit price\nfree,0\n"})
    project.write("s/plans.csv", "Plan\nfree\n")
    said = cctr("s", "--diff", "HEAD").out
    assert "the columns: Plan, Unit price → Plan" in said
    assert "lost its column or its %let, and matches anything: <<unit_price>>" in said


def test_what_git_knows_to_be_the_same_is_not_read(project, commit, monkeypatch):
    commit({"s/same": "1", "s/edited": "1"})
    project.write("s/edited", "22")
    monkeypatch.chdir(project.root)
    with git_revision("HEAD", ["s"], "--diff") as old:
        for tree in trees(old):
            assert tree.content("s") is None
            assert tree.files_below("s", False) == ["edited"]
        assert os.listdir(old.old("s")) == ["edited"]


def test_a_schema_that_is_referred_to_by_its_id(cctr, project, commit):
    outer = '{"$id": "https://example.test/outer.json", "$ref": "https://example.test/inner.json"}'
    text = case("echo 1", "<<n>>", where=['conforms(n, "outer.json")'])
    commit({"s/t.txt": text, "s/outer.json": outer, "s/inner.json": '{"minimum": 1}'})
    project.write("s/inner.json", "{}")
    assert cctr("s", "--diff", "HEAD").out.startswith("s/inner.json:1: weakened: a schema now")


def test_a_schema_that_requires_less_is_changed(cctr, project, commit):
    text = case("echo {}", "<<n>>", where=['conforms(n, "pet.json")'])
    commit({"s/t.txt": text, "s/pet.json": '{"required": ["id", "name"]}'})
    project.write("s/pet.json", '{"required": ["id"]}')
    outcome = cctr("s", "--diff", "HEAD", "--strict")
    assert outcome.code == 0 and outcome.out.startswith("s/pet.json:1: changed: a file that is")


def test_a_guard_in_a_file_that_a_new_step_of_setup_reads(cctr, project, commit):
    commit({"g/s/t.txt": PRICE + REFUND, "g/_setup.txt": "%shared\n"})
    project.write("g/probe.sh", "echo 'SKIP: no cloud' >&2; false\n")
    project.write("g/_setup.txt", "%shared\n" + case('sh "$CCTR_TEST_PATH/probe.sh"', name="probe"))
    told = "g/_setup.txt:2: weakened: a case can now skip others: probe  (2 cases)"
    assert cctr("g", "--diff", "HEAD").out.splitlines()[0] == told


@pytest.mark.parametrize("name", ["pet.yaml", "dog.yaml"])
def test_the_files_behind_a_description(cctr, project, commit, name):
    files = {
        "s/t.txt": case("GET http://127.0.0.1/", directives=["%http", "%openapi api/main.yaml"]),
        "s/api/main.yaml": "components:\n  schemas:\n    Pet:\n      $ref: ./pet.yaml#/Pet\n",
        "s/api/pet.yaml": "Pet:\n  discriminator:\n    mapping:\n      dog: dog.yaml\n",
        "s/api/dog.yaml": "type: object\n",
    }
    commit(files)
    project.write(f"s/api/{name}", files[f"s/api/{name}"] + "nullable: true\n")
    assert cctr("s", "--diff", "HEAD").out.startswith(f"s/api/{name}:")


def test_no_secret_shows_old_or_new(cctr, project, commit):
    directives = ["%env API_TOKEN=hunter1hunter", "%secret pin, word", "%source lib.sh"]
    directives += ['%let word = "hunter1word"', "%each", "| user | pin |", "| ann | hunter1pin |"]
    files = {
        "s/t.txt": case("login <<user>> <<pin>> hunter1hunter hunter1lib", directives=directives),
        "s/lib.sh": "export DB_PASSWORD='hunter1lib'\nread -r pin <<< hunter1read\n",
    }
    commit(files)
    for path, text in files.items():
        project.write(path, text.replace("hunter1", "hunter2"))
    outcome = cctr("s", "--diff", "HEAD", "--github", "--markdown", "summary.md")
    assert "Since HEAD: 5 changed" in outcome.out
    assert "hunter" not in outcome.text + (project / "summary.md").read_text()


def test_users_text_stays_text_in_a_summary_and_in_annotations(cctr, project, commit):
    commit({"s/t.txt": case("echo", "a | `b`\n::error::c", name="<b>%0A")})
    project.write("s/t.txt", case("echo", name="<b>%0A") + REFUND)
    out = cctr("s", "--diff", "HEAD", "--github", "--markdown", "summary.md").out
    assert [line for line in out.splitlines() if line.startswith("::")] == [
        "::warning file=s/t.txt,line=1,title=cctr%3A weakened::"
        "the block is now blank: a | `b`\\n::error::c  (<b>%250A)"
    ]
    summary = (project / "summary.md").read_text()
    assert summary.startswith("## Since `HEAD`: 1 weakened, 1 added\n")
    assert "| `s/t.txt:1` | `<b>%0A` | `the block is now blank` | `` a \\| `b`\\n::e" in summary
