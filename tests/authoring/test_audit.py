"""--audit as a gate: what it says, and how the run ends."""

import re

from harness import case

TOOTHLESS = case('echo >> "$HERE/ran"; echo 42', "{{ out }}", name="loose")
ALWAYS = case("echo price 42", "price {{ n: number }}", name="price", where=["n > 0 or n < 1"])


def test_findings_say_where_what_would_pass_and_what_to_write(project):
    outcome = project.corpus(TOOTHLESS + ALWAYS, "--audit")
    assert outcome.code == 0
    assert (project / "ran").read_text() == "\n"
    for words in (
        "s/t.txt:6:1: 'loose' would pass if its output were 'error: something went wrong'",
        "spell out the fixed parts of '42'",
        "s/t.txt:16:3: in 'price', no output makes 'n > 0 or n < 1' false",
        "the wrong output 'price -43'",
        "* n == 42",
    ):
        assert words in outcome.out


def test_warnings_fail_a_strict_audit_and_notes_do_not(project):
    assert project.corpus(TOOTHLESS, "--audit", "--strict").code == 1
    assert project.corpus(ALWAYS, "--audit", "--strict").code == 1
    assert project.corpus(TOOTHLESS + ALWAYS, "--strict").code == 0
    text = case("echo a 1 2", "a <<used: int>> <<idle: int>>") + case("echo <<used>>", name="b")
    outcome = project.corpus(text, "--audit", "--strict")
    assert outcome.code == 0
    assert outcome.out.count("nothing checks or uses") == 1
    assert "uses <<idle: int>>" in outcome.out


def test_no_part_of_a_secret_shows_however_it_is_altered_or_cut(project):
    secret = "sk_" + "Zq7" * 40
    text = "".join(
        case(command, block, name=f"case {number}", where=where)
        for number, (command, block, where) in enumerate(
            [
                ('echo "$MY_TOKEN"', "<<all>>", []),
                ('echo "is $MY_TOKEN"', "is <<w: /sk_.*/>>", ["len(w) >= 0"]),
                ('echo "is $MY_TOKEN"', "is <<head: /.{9}/>><<_tail>>", ["len(head) >= 0"]),
                ('echo "$MY_TOKEN 5"', "<<_key: word>> <<n: int>>", ["n == n"]),
            ]
        )
    )
    outcome = project.corpus(text, "--audit", "-v", env={"MY_TOKEN": secret})
    assert outcome.out.count("no output makes") == 3
    assert "'[secret MY_TOKEN] -6'" in outcome.out
    assert "Zq7" not in outcome.text


def test_what_is_most_likely_to_hide_a_bug_comes_first(project):
    idle = case("echo 3 seats", "<<n: int>> seats")
    greedy = case("echo made x", "made <<_what>>", name="b")
    empty = case("echo []", "<<all: json array>>", name="c", where=["i > 0 forall i in all"])
    out = project.corpus(idle + greedy + empty + ALWAYS + TOOTHLESS, "--audit").out
    words = ["would pass if", "no output makes", "a forall", "would also swallow", "nothing checks"]
    assert sorted(words, key=out.index) == words


def test_the_streams_and_the_time_are_the_output_too(project):
    sound = ['stderr == "note"', 'stdout not contains "panic"', "exit_status == 0", "seconds < 60"]
    where = [*sound, "seconds >= 0", "len(stderr) >= 0"]
    text = case("echo a; echo note >&2", "a", directives=["%output stdout"], where=where)
    out = project.corpus(text, "--audit").out
    assert re.findall("no output makes '(.*)' false", out) == where[-2:]
