"""`--verify` is green only if the logs prove today's corpus."""

import shutil
import subprocess

import pytest
from harness import ROOT, Project, case, require
from samples import UNMEASURED, junit_is_red, junit_names, records, report_flags, write_all

CORPUS = {
    "c/a/_teardown.txt": case("true", name="down"),
    "c/a/t.txt": "%source ../lib.sh\n%env-file fixture/vars\n\n"
    + case("true", name="one")
    + case("true", name="row <<x>>", directives=["%each t.csv", "%tag slow"]),
    "c/a/u.txt": case("echo '{}'", "<<o>>", name="two", where=['conforms(o, "o.json")']),
    "c/a/t.csv": "x\n1\n2\n",
    "c/a/o.json": "{}",
    "c/a/fixture/data": "data",
    "c/a/fixture/vars": "A=1",
    "c/lib.sh": "true",
    "c/b/t.txt": case('echo >> "$HERE/ran"', name="three")
    + case("false", name="known", directives=["%xfail(a bug)"])
    + case("false", name="skipped", directives=["%skip"]),
}
NAMES = ["down", "known", "one", "row 1", "row 2", "skipped", "three", "two"]


@pytest.fixture
def sharded(project, cctr):
    write_all(project, CORPUS)
    project.write("outside/file", "outside")
    for name, target in {"loop": ".", "nowhere": "gone", "out": "../../../outside"}.items():
        (project / "c/a/fixture" / name).symlink_to(target)
    for number in (1, 2, 3):
        log = f"logs/job-{number}/{number}.jsonl"
        assert cctr("c", "--shard", f"{number}/3", "--events", log).code == 0


def red(outcome, *texts):
    assert outcome.code == 1, outcome.text
    assert all(text in outcome.out for text in texts), outcome.text


def test_whole_logs_are_green_and_give_one_report(project, cctr, sharded):
    project.write("c/a/fixture/vars", "A=2")
    project.write("c/a/fixture/__pycache__/x.pyc", "")
    outcome = cctr(
        "c", "--verify", "logs", "--verify", "logs/job-1/1.jsonl", *report_flags("logs/r")
    )
    assert outcome.code == 0, outcome.text
    assert (junit_names(project / "logs/r.xml"), junit_is_red(project / "logs/r.xml")) == (
        NAMES,
        False,
    )
    assert (project / "ran").read_text() == "\n"


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        ("c/a/t.txt", CORPUS["c/a/t.txt"] + "\n", "c/a/t.txt: stale: this file has changed"),
        ("c/a/t.csv", "x\n1\n3\n", "c/a/t.csv: stale"),
        ("c/a/o.json", "true", "c/a/o.json: stale"),
        ("c/lib.sh", "false", "c/lib.sh: stale"),
        ("outside/file", "other", "c/a/fixture/out/file: stale"),
        ("c/a/fixture/data", None, "c/a/fixture/data: stale: this file was removed"),
        ("c/a/fixture/new", "", "c/a/fixture/new: stale: this file was added"),
        ("c/b/fixture/new", "", "c/b/fixture/new: stale: this file was added"),
        ("c/a/_teardown.txt", None, "c/a/_teardown.txt: stale: this file was removed"),
        ("c/b/_setup.txt", "%exit 0\n", "c/b/_setup.txt: stale: this file was added"),
        ("c/b/new.txt", case("true", name="new"), "c/b/new.txt: missing: 1 case in no log"),
        ("c/z/t.txt", case("true") * 7, "… and 2 more"),
        ("c/z/t.txt", "===\nhalf\n", "Parse Errors"),
        ("logs/job-2/2.jsonl", None, "c/b/t.txt: missing: 3 cases in no log\n  line 1: three"),
        ("logs/job-3/3.jsonl", "", "3.jsonl: the log is empty"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_any_change_is_named(project, cctr, sharded, path, text, message):
    (project / path).unlink() if text is None else project.write(path, text)
    red(cctr("c", "--verify", "logs", "--junit", "r.xml"), message)
    assert junit_is_red(project / "r.xml")


def test_a_doubled_case_is_named(project, cctr, sharded):
    cctr("c", "-p", "two", "--events", "more.jsonl")
    outcome = cctr("c", "--verify", "logs", "--verify", "more.jsonl")
    red(outcome, "c/a/u.txt: doubled: 1 case in logs/job-1/1.jsonl and more.jsonl")
    assert "_teardown.txt" not in outcome.out


def test_no_logs_are_not_green(project, cctr):
    project.write("s/t.txt", case("true"))
    red(cctr("s", "--verify", "tmp"), "tmp: there is no .jsonl file")
    red(cctr("s", "--verify", "none"), "none: cannot read the log")


def test_a_red_run_is_red_even_for_its_green_cases(project, cctr):
    project.write("s/t.txt", case("true", name="good") + case("echo x", "y", name="bad"))
    cctr("s", "--events", "r.jsonl")
    red(cctr("s", "--verify", "r.jsonl"), "✗ s/t: bad")
    red(
        cctr("s", "-p", "good", "--verify", "r.jsonl"),
        "r.jsonl: red: the run of this log exited with 1",
    )


def test_the_selection_says_what_must_be_covered(project, cctr):
    write_all(project, CORPUS)
    cctr("c", "--skip-tag", "slow", "--events", "logs/quick.jsonl")
    red(cctr("c", "--verify", "logs"), "missing: 2 cases")
    for selection in (["c", "--skip-tag", "slow"], ["c", "-p", "one|three"], ["c/a/u.txt", "c/b"]):
        assert cctr(*selection, "--verify", "logs").code == 0
    cctr("c", "--tag", "slow", "--events", "logs/slow.jsonl")
    assert cctr("c", "--verify", "logs").code == 0


def test_a_case_left_out_by_its_tag_does_not_count_as_skipped(project, cctr):
    slow = case("false", name="slow", directives=["%require", "%tag slow"])
    project.write("s/t.txt", slow + case("true"))
    assert cctr("s", "--skip-tag", "slow", "--events", "r.jsonl").code == 0
    assert cctr("s", "--skip-tag", "slow", "--verify", "r.jsonl").code == 0
    red(cctr("s", "--verify", "r.jsonl"), "missing: 1 case")


@pytest.mark.parametrize(
    "text",
    [
        case("true", directives=["%skip"]),
        case("echo x; exit 3", "x"),
        case("echo >> n; wc -l < n", "2", directives=["%retry 1"]),
    ],
    ids=["all skipped", "warning", "flaky"],
)
def test_strict_holds_for_logs_of_a_run_that_was_not(project, cctr, text):
    project.write("s/t.txt", text)
    cctr("s", "--events", "r.jsonl")
    assert cctr("s", "--verify", "r.jsonl").code == 0
    red(cctr("s", "--verify", "r.jsonl", "--strict", "--junit", "r.xml"))
    assert junit_is_red(project / "r.xml")


def test_a_twin_suite_is_not_proved_by_the_other_ones_log(project, cctr):
    write_all(project, {f"{stage}/api/t.txt": case("true") for stage in ("staging", "live")})
    cctr("staging", "--events", "r.jsonl")
    red(cctr("live", "--verify", "r.jsonl"), "missing")


def test_logs_hold_from_another_place(project, cctr, sharded, monkeypatch):
    for name in ("c", "outside"):
        shutil.move(project / name, project / "far/away" / name)
    for directory, path in {"far/away": "c", "far/away/c": ".", "tmp": "../far/away/c"}.items():
        monkeypatch.chdir(project / directory)
        outcome = cctr(path, "--verify", project / "logs")
        assert outcome.code == 0, outcome.text
    project.write("far/away/c/lib.sh", "false")
    red(cctr("../far/away/c", "--verify", project / "logs"), "far/away/c/lib.sh: stale")


def test_a_file_outside_the_clone_holds_at_any_depth(project, cctr, monkeypatch):
    library = project.write("lib.sh", "true")
    for clone in ("one", "deeper/two"):
        project.write(f"{clone}/t.txt", f"%source {library}\n\n" + case("true"))
    monkeypatch.chdir(project / "one")
    cctr("--events", project / "r.jsonl")
    monkeypatch.chdir(project / "deeper/two")
    assert cctr("--verify", project / "r.jsonl").code == 0
    library.write_text("false")
    red(cctr("--verify", project / "r.jsonl"), "lib.sh: stale")


@pytest.mark.usefixtures("unmeasured")
def test_the_real_corpus_as_three_shards_in_separate_clones_is_verified_in_a_fourth(tmp_path):
    require("git")

    def git(*args):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(["git", *identity, *args], cwd=tmp_path, text=True).strip()

    for name in ("corpus", "fixture"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, tmp_path / "origin" / name, symlinks=True, ignore=ignore)
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "corpus"]):
        git("-C", "origin", *step)
    clones = []
    for name in ("one", "two/deeper", "three", "somewhere/else/four"):
        git("clone", "-q", "origin", name)
        clones.append(Project(tmp_path / name))
    logs, last = tmp_path / "logs", clones.pop()
    for number, clone in enumerate(clones, 1):
        outcome = clone.run(
            "corpus/",
            "--shard",
            f"{number}/3",
            "--events",
            logs / f"{number}.jsonl",
            env=UNMEASURED,
        )
        assert outcome.code == 0, outcome.text
    commit = git("-C", "origin", "rev-parse", "HEAD")
    assert records(logs / "1.jsonl")[0]["inputs"]["git_commit"] == commit
    outcome = last.run("corpus/", "--verify", logs, "--strict", "--junit", "all.xml")
    assert outcome.code == 0, outcome.text
    assert len(junit_names(last / "all.xml")) > 200
    with open(last / "fixture/billing/rules/pricing.py", "a") as file:
        file.write("# changed\n")
    git("-C", last.root, "commit", "-qam", "change")
    red(
        last.run("corpus/", "--verify", logs),
        "fixture/billing/rules/pricing.py: stale",
        commit[:12],
    )


CREATE = case("echo id7", "<<id: word>>", name="create", directives=["%tag slow"])


def split_by_tag(cctr):
    assert cctr("s", "--skip-tag", "slow", "--events", "logs/1.jsonl").code == 0
    assert cctr("s", "--tag", "slow", "--events", "logs/2.jsonl").code == 0
    return cctr("s", "--verify", "logs")


@pytest.mark.parametrize(
    "files",
    [
        {"s/t.txt": CREATE + case("echo <<id>>; false") + case("true")},
        {"s/t.txt": CREATE + case(": <<id>>", directives=["%require"]) + case("false")},
        {
            "s/t.txt": CREATE + case("echo id8", "<<other: word>>"),
            "s/_teardown.txt": case(": <<id>> <<other>>; false"),
        },
        {"s/t.txt": "%one-shell\n" + case("x=1", directives=["%tag slow"]) + case('test -z "$x"')},
    ],
    ids=["capture", "cascade", "teardown", "one shell"],
)
def test_a_case_that_the_split_kept_from_its_true_turn_is_missing(project, cctr, files):
    write_all(project, files)
    assert cctr("s").code == 1
    red(split_by_tag(cctr), "missing")


def test_a_case_that_a_whole_run_skips_too_is_not_missing(project, cctr):
    never = case("echo 1", "<<n>>", directives=["%skip"])
    wanting = case(": <<n>>", directives=["%require"])
    project.write("s/t.txt", CREATE + never + wanting + case("false"))
    project.write("s/_teardown.txt", case(": <<n>>; false") + case(": <<id>>"))
    outcome = split_by_tag(cctr)
    assert outcome.code == 0, outcome.text
    assert "no one log has all the cases" in outcome.out


@pytest.mark.parametrize("other", ["s/t.txt", "s/u.txt"])
@pytest.mark.parametrize(
    ("top", "code"), [("", 1), ("%independent cases\n", 0)], ids=["shared", "independent"]
)
def test_under_strict_cases_that_could_disturb_each_other_need_one_log(
    project, cctr, other, top, code
):
    write_all(
        project,
        {
            "s/_setup.txt": "%timeout 1m\n" + top,
            "s/t.txt": case("touch f", directives=["%tag slow"]),
        },
    )
    with (project / other).open("a") as file:
        file.write(case("test ! -e f", name="b"))
    split_by_tag(cctr)
    assert (cctr("s").code, cctr("s", "--verify", "logs", "--strict").code) == (code, code)


def test_one_shard_cannot_be_verified(project, cctr, sharded):
    outcome = cctr("c", "--verify", "logs/job-1", "--shard", "1/3")
    assert (outcome.code, "--shard does not go with --verify" in outcome.err) == (2, True)
