"""The console's text where others read it too, and where nobody does."""

import os

from harness import case


def test_github_obeys_nothing_that_a_command_printed(project):
    printed = "printf '%s\\n' ::notice::hi 'a ##[error]no' b"
    outcome = project.corpus(case(printed, "::notice::hi\nc"), "--github", "-vv")
    lines = outcome.out.splitlines()
    assert outcome.code == 1
    assert " \\::notice::hi" in lines
    assert "+a ##\\[error]no" in lines
    obeyed = [line for line in lines if line.lstrip().startswith("::") or "##[" in line]
    assert [line.partition(" ")[0] for line in obeyed] == ["::error"]


def test_a_run_without_standard_output_keeps_its_verdict(project):
    def close_output():
        os.close(1)

    assert project.corpus(case("true"), preexec_fn=close_output).code == 0
    assert project.corpus(case("false"), preexec_fn=close_output).code == 1


def test_each_finding_of_a_case_has_its_place(project):
    toothless = case("echo 1 ab", "<<k: int>> <<t: word>>", where=["k > 0 or k < 1", "len(t) >= 0"])
    outcome = project.corpus(toothless, "--audit", "--strict")
    assert outcome.code == 1
    assert "  s/t.txt:9\n  s/t.txt:10\n" in outcome.out
