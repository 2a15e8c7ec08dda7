"""`%artifact` and `--artifacts`."""

from harness import case


def kept(project):
    files = (path for path in (project / "out").rglob("*") if path.is_file())
    return {str(path.relative_to(project / "out/s")): path.read_bytes() for path in files}


def test_each_version_of_a_file_is_kept_once_whatever_the_verdict(project):
    service = ["%service api", "%ready log /up/"]
    outcome = project.corpus(
        "%artifact *.log, shots\n"
        + case("echo 1 > a.log; touch -t 202001010000 a.log other; mkfifo pipe.log")
        + case("echo up; sleep 600", directives=service)
        + case("echo 2 > a.log; touch -t 202001010000 a.log; false")
        + case("mkdir -p shots/deep; printf '\\377\\0\\r\\n' > shots/deep/b.png"),
        *("--artifacts", "out"),
    )
    assert outcome.code == 1
    assert kept(project) == {
        "t-1/a.log": b"1\n",
        "t-3/a.log": b"2\n",
        "t-4/shots/deep/b.png": b"\xff\0\r\n",
        "api.log": b"up\n",
    }


def test_an_artifact_that_cannot_be_kept_fails_the_run(project):
    command = 'touch a.log; mkdir -p "$HERE/out"; touch "$HERE/out/s"'
    outcome = project.corpus(case(command, directives=["%artifact a.log"]), "--artifacts", "out")
    assert outcome.code == 1
    assert "the artifact could not be kept" in outcome.out


def test_a_file_loses_a_secret_that_is_captured_only_later(project):
    keep = case('echo "key=k$((6*7))zebra" > a.log', directives=["%artifact a.log"])
    outcome = project.corpus(
        f"%secret key\n{keep}{case('cat a.log', 'key=<<key>>')}", "--artifacts", "out"
    )
    assert outcome.code == 0
    assert (project / "out/s/t-1/a.log").read_text() == "key=[secret key]\n"
