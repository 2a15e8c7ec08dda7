"""--record, with real commands."""

import signal

import pytest
from harness import case, eventually

OLD = case("echo hi", "hi")


def test_a_new_file_is_made_and_its_case_passes_again(project):
    command = 'echo run >> "$HERE/runs"; date; date +%s; pwd; echo "pid=$$ ok"'
    outcome = project.run("--record", command, "deep/s/t.txt")
    assert outcome.code == 0, outcome.text
    assert (project / "runs").read_text() == "run\nrun\n"
    text = (project / "deep/s/t.txt").read_text()
    assert text.endswith("{{ n: number }}\n<<=$CCTR_WORK_DIR>>\npid={{ pid: number }} ok\n")
    assert outcome.out == f"Recorded at deep/s/t.txt:1\n\n{text}"
    assert project.run("deep", "--strict", "--audit").code == 0
    assert list(project.tmp.iterdir()) == []


def test_the_command_runs_as_the_last_case_of_its_file(project):
    project.write("s/fixture/data", "from the fixture\n")
    project.write("s/_setup.txt", "%exit 0\n" + case("echo acme", "<<client>>"))
    project.write("s/_teardown.txt", case('echo "<<client>> <<n>>" >> "$HERE/torn"'))
    project.write("s/t.txt", "%env MODE=test\n" + case("echo made > state"))
    command = "mkdir once; cat data state; echo <<client>> $MODE; echo $$; exit 3"
    assert project.run("--record", command, "s/t.txt").code == 0
    block = "from the fixture\nmade\nacme test\n{{ n_2: number }}\n"
    assert (project / "s/t.txt").read_text().endswith(f"%exit 3\n===\n{command}\n---\n{block}")
    assert (project / "torn").read_text() == "acme <<n>>\n" * 2
    # The one warning is of the name that teardown uses, and that the new case must not take.
    outcome = project.run("s")
    assert (outcome.code, outcome.out.count(".txt:")) == (0, 1)
    assert "nothing defines 'n'" in outcome.out


def test_the_file_keeps_its_bytes_and_its_manner(project):
    old = b"\xef\xbb\xbf=====\r\ntrue\r\n=====\r\necho hi\r\n-----\r\nhi"
    project.write("real", old).chmod(0o640)
    (project / "s").mkdir()
    (project / "s/t.txt").symlink_to("../real")
    assert project.run("--record", "true", "s/t.txt").code == 0
    added = b"\r\n\r\n=====\r\ntrue (2)\r\n%silent\r\n=====\r\ntrue\r\n-----\r\n"
    assert (project / "real").read_bytes() == old + added
    assert (project / "real").stat().st_mode & 0o777 == 0o640


def test_text_that_looks_like_markup_stays_text(project):
    command = "# note\ncat <<'END'\n---\n====\n{{ a }} <<b>>\nwhere\n* c\nEND"
    assert project.run("--record", command, "s/t.txt").code == 0
    assert project.run("s", "--strict", "--audit").code == 0
    path = project / "s/t.txt"
    path.write_text(path.read_text().replace("{{ a }}", "other", 2).replace("other", "{{ a }}", 1))
    assert project.run("s").code == 1


def test_a_request_is_recorded_with_its_status(project):
    serve = case(
        "exec python -m http.server --bind 127.0.0.1 <<port>>",
        directives=["%service web", "%port port", "%ready tcp <<port>>"],
    )
    project.write("s/_setup.txt", serve)
    project.write("s/fixture/page", "hello\n")
    project.write("s/t.txt", "%http\n")
    outcome = project.run("--record", "GET http://127.0.0.1:<<port>>/page", "s/t.txt")
    assert outcome.out.endswith("/page\n---\n200\nhello\n"), outcome.text


def test_a_case_that_would_accept_anything_comes_with_a_warning(project):
    command = 'if mkdir "$HERE/seen" 2> /dev/null; then echo a b; else echo c; fi'
    outcome = project.run("--record", command, "s/t.txt")
    assert outcome.code == 0
    assert "Warning: s/t.txt:6:1: " in outcome.out


@pytest.mark.parametrize(
    ("old", "command", "says"),
    [
        (OLD, "no-such-command", "exit status 127"),
        (OLD, "kill -9 $$", "killed by SIGKILL"),
        ("%timeout 200ms\n" + OLD.replace("echo hi", "true"), "sleep 30", "timed out"),
        (OLD, "echo SKIP: not here >&2; exit 1", "skipped itself"),
        (OLD, "printf %s $MY_TOKEN | base64", "the output holds a secret"),
        (OLD, "true hunter2hunter2", "the command holds a secret"),
        (OLD, 'mkdir "$HERE/seen"', "0 the first time, and 1 the second"),
        (OLD, "echo 'a\n---\nb'", "would be read as a delimiter"),
        (OLD, "seq 200000", "past the limit of 1 MiB"),
        ("%skip(not today)\n" + OLD, "true", "skipped: not today"),
        ("%xfail(a bug)\n" + OLD, "true", "%xfail"),
        ("%json\n", "echo hi", "not JSON"),
        ("%require\n" + case("echo hi", "bye"), "true", "-bye\n+hi"),
        ("%requier\n" + OLD, "true", "did you mean '%require'?"),
        ("===\nunfinished\n", "true", "has errors"),
        ("click>=8\n", "true", "may not be a corpus"),
    ],
)
def test_what_no_case_should_expect_is_refused(project, old, command, says):
    project.write("s/t.txt", old)
    outcome = project.run("--record", command, "s/t.txt", env={"MY_TOKEN": "hunter2hunter2"})
    assert (outcome.code, outcome.out) == (1, "")
    assert says in outcome.err
    assert "hunter2" not in outcome.err
    assert (project / "s/t.txt").read_text() == old


def test_an_interrupt_tears_down_and_writes_nothing(project):
    project.write("s/_teardown.txt", case('echo down >> "$HERE/torn"'))
    with project.start("--record", 'touch "$HERE/up"; sleep 30', "s/t.txt") as process:
        eventually((project / "up").exists)
        process.send_signal(signal.SIGTERM)
        assert process.wait(20) == 143
    assert (project / "torn").read_text() == "down\n"
    assert not (project / "s/t.txt").exists()


def test_a_file_that_is_edited_meanwhile_is_left_alone(project):
    project.write("s/t.txt", OLD)
    outcome = project.run("--record", 'echo >> "$HERE/s/t.txt"', "s/t.txt")
    assert outcome.code == 1
    assert (project / "s/t.txt").read_text() == OLD + "\n\n"


@pytest.mark.parametrize("arguments", [("true",), (" ", "s/t.txt"), ("true", "s/_setup.txt")])
def test_wrong_usage(project, arguments):
    assert project.run("--record", *arguments).code == 2


def test_the_work_directory_is_written_as_its_variable(project, cctr):
    assert cctr("--record", 'echo "wrote $PWD/out"', "s/t.txt").code == 0
    assert (project / "s/t.txt").read_text().endswith("---\nwrote <<=$CCTR_WORK_DIR>>/out\n")
    assert cctr("s", "--strict").code == 0


def test_a_closed_pipe_is_not_pinned(project, cctr):
    outcome = cctr("--record", "yes | head -n 1", "s/t.txt")
    assert (outcome.code, "exited 141" in outcome.err) == (1, True)
    assert not (project / "s/t.txt").exists()


@pytest.mark.parametrize(
    ("top", "tail", "ending"),
    [
        ("", "", "---\na\nb\n"),
        ("%unordered\n", "; echo pid $$", "---\na\nb\npid {{ pid: number }}\n"),
    ],
)
def test_lines_that_come_in_another_order(project, cctr, top, tail, ending):
    path = project.write("s/t.txt", top)
    command = f'mkdir "$HERE/once" 2> /dev/null && printf "a\\nb\\n" || printf "b\\na\\n"{tail}'
    assert cctr("--record", command, "s/t.txt").code == 0
    text = path.read_text()
    assert (text.count("%unordered"), text[-len(ending) :]) == (1, ending)


@pytest.mark.parametrize(
    "old", [None, "# Title\n\nWords.", "```console\n$ echo hi\nhi\n```\r\n", OLD], ids=repr
)
def test_a_document_gets_a_fence_unless_it_is_a_plain_corpus(project, cctr, old):
    if old:
        project.write("doc.md", old)
    outcome = cctr("--record", "echo '```'", "doc.md")
    assert outcome.code == 0, outcome.text
    text = (project / "doc.md").read_bytes().decode()
    assert text.startswith(old or "")
    assert text.endswith("---\n```\n" if old == OLD else "---\n```\n````\n")
    assert cctr("doc.md", "--strict").code == 0


def test_what_is_recorded_under_explicit_is_accepted_by_it(project, cctr):
    project.write("s/_setup.txt", "%explicit\n%exit 1\n")
    command = "cat <<EOF\npid=$$ <b>\nEOF\nfalse"
    assert cctr("--record", command, "s/t.txt").code == 0
    assert (project / "s/t.txt").read_text().endswith("pid={{ _pid: number }} <b>\n")
    assert cctr("s", "--strict").code == 0
    refused = cctr("--record", "echo '<<typo>>'", "s/t.txt")
    assert (refused.code, "nothing defines 'typo'" in refused.err) == (1, True)
