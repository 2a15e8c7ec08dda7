"""Secrets that are known late, shown as numbers, or declared under a wrong name."""

from harness import case


def test_update_refuses_a_secret_that_a_later_case_captures(project):
    say = "echo k$((6*7))zebra"
    corpus = "%secret key\n" + case(say, "old", name="early") + case(say, "<<key>>")
    outcome = project.corpus(corpus, "-u")
    assert outcome.code == 1
    assert "not updated: the output holds a secret" in outcome.out
    assert (project / "s/t.txt").read_text() == corpus


def test_a_pin_is_hidden_where_it_is_a_number(project):
    corpus = case("echo $PIN", "<<n>>", directives=["%secret PIN"], where=["n == 1"])
    outcome = project.corpus(corpus, env={"PIN": "00123456"})
    assert "where n = [secret PIN]" in outcome.out
    assert "123456" not in outcome.text


def test_check_doubts_a_secret_that_is_nearly_a_capture(project):
    outcome = project.corpus("%secret tokn\n" + case("echo a", "<<token>>"), "--check", "--strict")
    assert outcome.code == 1
    assert "did you mean 'token'?" in outcome.out
