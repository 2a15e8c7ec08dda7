"""`--review` writes what was accepted, and nothing else."""

import re
import signal
import subprocess

import pytest
from harness import case


def corpus(*updated):
    return "".join(
        case(f"echo new {n}", f"{'new' if n in updated else 'old'} {n}", name=f"case {n}")
        for n in (1, 2, 3)
    )


@pytest.mark.parametrize(
    ("answers", "updated"),
    [
        ("y\nn\ny\n", (1, 3)),
        ("n\nall\n", (2, 3)),
        ("y\nq\ny\n", (1,)),
        ("\ufeff No \r\n\nyesterday\nY", (2,)),
        ("", ()),
    ],
)
def test_piped_answers(project, answers, updated):
    outcome = project.corpus(corpus(), "--review", stdin=answers)
    assert outcome.code == 1
    assert (project / "s/t.txt").read_text() == corpus(*updated)
    assert re.search(r"(?s)^UUU\n↺ s/t: case 1\n.*-old 1\n\+new 1\n\nUpdate 1 of 3\?", outcome.out)


def test_nothing_is_asked_when_all_pass(project):
    outcome = project.corpus(corpus(1, 2, 3), "--review")
    assert outcome.code == 0
    assert outcome.out.startswith("...\n\n✓ s: 3/3")


def test_secrets_stay_hidden(project):
    text = case("echo kept; echo new", "kept\nhunter2hunter2")
    outcome = project.corpus(text, "--review", stdin="n\n", env={"A_TOKEN": "hunter2hunter2"})
    assert "Update 1 of 1?" in outcome.out
    assert "hunter2" not in outcome.text


@pytest.mark.parametrize(("key", "code", "updated"), [("d", 1, (1,)), ("c", 130, ())])
def test_leaving_the_prompt_on_a_terminal(project, terminal, key, code, updated):
    path = project.write("s/t.txt", corpus())
    shown = terminal("s", "--review")
    shown.shows(r"  -old 1\n  \+new 1\n\nUpdate 1 of 3\? \[y\]es")
    assert shown.lines[0] == "↺ s/t: case 1"
    shown.child.sendline("y")
    shown.shows("Update 2 of 3")
    shown.child.sendcontrol(key)
    assert shown.finish() == code
    assert path.read_text() == corpus(*updated)
    assert shown.text.count("+new 1") == (1 if updated else 2)


def test_sigterm_ends_a_prompt_that_nobody_answers(project):
    path = project.write("s/t.txt", corpus())
    with project.start("s", "--review", stdin=subprocess.PIPE) as process:
        process.stdin.write("y\n")
        process.stdin.flush()
        next(line for line in process.stdout if line == "+new 2\n")
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 143
    assert path.read_text() == corpus()
